package vm

import (
	"iter"
	"slices"

	"github.com/chef-symex/chef/chef/internal/bitset"
	"github.com/chef-symex/chef/chef/vm/internal/form"
)

// Kind classifies an instruction for data-flow analysis.
type Kind uint8

// The kinds.
const (
	Computes     Kind = iota
	ReadsPointer      // reads the first global, where compilers keep the pointer to the shadow stack
	Branches
	Loads  // from the address in Reads[0]
	Stores // Reads[1], to the address in Reads[0]
	Calls  // and may write every slot from Write up
	Returns
)

// Instruction describes one instruction of the register code.
type Instruction struct {
	Kind  Kind
	Reads []int // slots
	Write int   // a slot, or -1
	Next  []int // the instructions that may follow, each once
	// Callee is the function of a direct call.
	Callee Address
	// Offset is what an access adds to its address.
	Offset, Size uint32
}

// Flow describes a function.
type Flow struct {
	Code  []Instruction
	Slots int
	// Leaf is set if the function makes no call.
	Leaf bool

	live        bitset.Table
	hasLiveness bool
}

// GetFlow returns the control-flow graph of a function, which it compiles if necessary. It is empty if that fails.
func (m *Machine) GetFlow(address Address) *Flow {
	if m.flows == nil {
		m.flows = make([]*Flow, len(m.functions))
	}
	if m.flows[address] == nil {
		m.flows[address] = m.buildFlow(address)
	}
	return m.flows[address]
}

func (m *Machine) buildFlow(address Address) (flow *Flow) {
	flow = &Flow{Leaf: true}
	defer func() {
		if cause := recover(); cause != nil {
			if _, trapped := cause.(abort); !trapped {
				panic(cause)
			}
		}
	}()
	f := &m.functions[address]
	if f.entry == 0 {
		m.compile(uint32(address))
	}
	code := m.code[f.entry:]
	if next := slices.Index(m.compiled, uint32(address)) + 1; next < len(m.compiled) {
		code = m.code[f.entry:m.functions[m.compiled[next]].entry]
	}
	flow.Code, flow.Slots = make([]Instruction, len(code)), int(f.frame)+1
	for pc := range code {
		flow.Code[pc] = describeInstruction(code, pc)
		flow.Leaf = flow.Leaf && flow.Code[pc].Kind != Calls
	}
	return flow
}

func describeInstruction(code []instr, pc int) Instruction {
	in := &code[pc]
	a, b, d := int(in.a), int(in.b), int(in.d)
	i := Instruction{Write: -1, Next: []int{pc + 1}}
	switch in.op {
	case opMove, opIsSymbolic, opConcretize:
		i.Reads, i.Write = []int{a}, d
	case opConst, opBoxedConst:
		i.Write = d
	case opSelect:
		i.Reads, i.Write = []int{a, b, int(in.imm)}, d
	case opGlobalGet:
		i.Write = d
		if in.imm == 0 {
			i.Kind = ReadsPointer
		}
	case opGlobalSet:
		i.Reads = []int{a}
	case opJump:
		i.Next[0] = in.getJumpTarget(pc)
	case opSwitch:
		i.Kind, i.Reads, i.Next = Branches, []int{a}, nil
		for jump := pc + 1; jump <= pc+1+int(in.imm); jump++ {
			i.Next = append(i.Next, code[jump].getJumpTarget(jump))
		}
		slices.Sort(i.Next)
		i.Next = slices.Compact(i.Next)
	case opCall, opCallIndirect, opHost, opStorage:
		i.Kind, i.Write = Calls, a
		for slot := a; slot < a+d; slot++ {
			i.Reads = append(i.Reads, slot)
		}
		switch in.op {
		case opCall:
			i.Callee = Address(in.imm)
		case opCallIndirect:
			i.Reads = append(i.Reads, b)
		case opStorage: // it has one result at most, and needs no frame
			i.Kind = Computes
		}
	case opReturn:
		i.Kind, i.Next = Returns, nil
		if d > 0 {
			i.Reads = []int{a}
		}
	case opLog:
		i.Reads = []int{a, b}
	case opHalt, opUnreachable:
		i.Next = nil
	case opEndTry:
		i.Write = a
	case opJoin, opTry, opUseMemory:
	default:
		describeData(&i, in, pc)
	}
	return i
}

func describeData(i *Instruction, in *instr, pc int) {
	i.Reads, i.Write = []int{int(in.a), int(in.b)}, int(in.d)
	f, numeric := in.getNumericForm()
	if !numeric {
		access := form.Accesses[in.op-opAccess]
		i.Offset, i.Size = uint32(getEffectiveAddress(0, in.imm)), uint32(access.Size)
		if access.Store {
			i.Kind, i.Write = Stores, -1
		} else {
			i.Kind, i.Reads = Loads, i.Reads[:1]
		}
		return
	}
	if f.Immediate {
		i.Reads = i.Reads[:1]
	}
	if f.Use >= form.JumpIf {
		i.Kind, i.Write, i.Next = Branches, -1, slices.Compact(append(i.Next, in.getJumpTarget(pc)))
	}
}

// IterateLiveSlots yields the slots that are live before the instruction at pc, or, if calling is set, across its call.
func (f *Flow) IterateLiveSlots(pc int, calling bool) iter.Seq[int] {
	if !f.hasLiveness {
		f.computeLiveness()
	}
	if calling {
		return f.live.At(pc + 1).IterateBelow(f.Code[pc].Write)
	}
	return f.live.At(pc).IterateBelow(f.Slots)
}

func (f *Flow) computeLiveness() {
	f.live, f.hasLiveness = bitset.NewTable(len(f.Code), f.Slots), true
	live := bitset.New(f.Slots)
	for grew := true; grew; {
		grew = false
		for pc := len(f.Code) - 1; pc >= 0; pc-- {
			in := &f.Code[pc]
			clear(live)
			for _, next := range in.Next {
				live.Union(f.live.At(next))
			}
			if in.Kind == Calls {
				live.RemoveFrom(in.Write)
			} else if in.Write >= 0 {
				live.Put(in.Write, false)
			}
			for _, slot := range in.Reads {
				live.Put(slot, true)
			}
			grew = f.live.At(pc).Union(live) || grew
		}
	}
}
