package expr

import "github.com/chef-symex/chef/chef/input"

type cachedValue struct {
	value uint64
	epoch uint32
}

// SetModel sets the input under which Eval evaluates. Call it again after modifying model.
func (p *Pool) SetModel(model input.Input) {
	p.model = model
	p.epoch++
	if p.epoch == 0 {
		clear(p.values)
		p.epoch = 1
	}
}

// Model returns the input under which Eval evaluates.
func (p *Pool) Model() input.Input { return p.model }

// Eval returns the value of id under the model.
func (p *Pool) Eval(id ID) uint64 {
	n := &p.nodes[id]
	switch n.Op {
	case Const:
		return n.K
	case Var:
		return p.model[n.Index()]
	}
	cached := &p.values[id]
	if cached.epoch == p.epoch {
		return cached.value
	}
	switch n.Op {
	case Lookup:
		cached.value = p.tables[n.K].At(p.Eval(n.A))
	case Ite, Guard:
		if p.Eval(n.A) != 0 {
			cached.value = p.Eval(n.B)
		} else {
			cached.value = p.Eval(n.C)
		}
	default:
		cached.value = Fold(n.Op, n.Width, p.Eval(n.A), p.Eval(n.B))
	}
	cached.epoch = p.epoch
	return cached.value
}

// Walk visits each node below the roots once, parents first. It skips the operands of a node
// for which visit returns false.
func (p *Pool) Walk(visit func(ID, *Node) bool, roots ...ID) {
	seen := map[ID]bool{0: true}
	var walk func(ID)
	walk = func(id ID) {
		if seen[id] {
			return
		}
		seen[id] = true
		if n := &p.nodes[id]; visit(id, n) {
			walk(n.A)
			walk(n.B)
			walk(n.C)
		}
	}
	for _, id := range roots {
		walk(id)
	}
}
