package qce

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/vm"
)

const slots = 4

// generateFlow returns forward branches and assignments, perhaps inside one loop. Each test reads one slot.
func generateFlow(random *rand.Rand, loops bool) *vm.Flow {
	size := 4 + random.IntN(6)
	flow := &vm.Flow{Slots: slots}
	for pc := range size {
		in := vm.Instruction{Reads: []int{random.IntN(slots)}, Write: random.IntN(slots), Next: []int{pc + 1}}
		if random.IntN(2) == 0 {
			in.Kind, in.Write, in.Next = vm.Branches, -1, append(in.Next, pc+2+random.IntN(size-pc))
		}
		flow.Code = append(flow.Code, in)
	}
	latch := vm.Instruction{Write: -1, Next: []int{size + 1}}
	if loops {
		latch.Next[0] = 0
	}
	flow.Code = append(flow.Code, latch, vm.Instruction{Kind: vm.Returns, Write: -1})
	return flow
}

// evaluateRecurrence is the definition, along every path: counts holds the branches whose c is 1.
func evaluateRecurrence(flow *vm.Flow, p Parameters, pc, iterations int, counts map[int]bool) (q float64) {
	in := flow.Code[pc]
	for _, next := range in.Next {
		if next > pc {
			q += evaluateRecurrence(flow, p, next, iterations, counts)
		} else if iterations > 1 {
			q += evaluateRecurrence(flow, p, next, iterations-1, counts)
		}
	}
	if in.Kind == vm.Branches {
		q *= p.Beta
		if counts[pc] {
			q++
		}
	}
	return q
}

// markReached marks the branches that read a value of a slot, on any path.
func markReached(flow *vm.Flow, pc, slot int, seen map[[2]int]bool, branches map[int]bool) {
	if seen[[2]int{pc, slot}] {
		return
	}
	seen[[2]int{pc, slot}] = true
	in := flow.Code[pc]
	reads := len(in.Reads) > 0 && in.Reads[0] == slot
	branches[pc] = branches[pc] || reads && in.Kind == vm.Branches
	for _, next := range in.Next {
		if in.Write != slot {
			markReached(flow, next, slot, seen, branches)
		}
		if reads && in.Write >= 0 {
			markReached(flow, next, in.Write, seen, branches)
		}
	}
}

func TestEstimator_MatchesRecurrence(t *testing.T) {
	seeded.Run(t, 300, func(random *rand.Rand) {
		p := Parameters{Beta: seeded.Pick(random, 0.5, 0.8), Kappa: 1 + random.IntN(3)}
		flow, e := generateFlow(random, random.IntN(2) == 0), New(p)
		e.functions[1] = e.analyze(flow)
		actual, allBranches := e.getVariableCounts(location{function: 1}), map[int]bool{}
		for pc := range flow.Code {
			allBranches[pc] = true
		}
		added := map[int]float64{}
		for _, v := range actual.variables {
			added[v.Slot] = v.added
		}
		expect := func(what any, actual float64, counts map[int]bool) {
			if expected := evaluateRecurrence(flow, p, 0, p.Kappa, counts); math.Abs(actual-expected) > 1e-9*expected {
				t.Fatalf("%v counts %g, expected %g, with %+v in %+v", what, actual, expected, p, flow.Code)
			}
		}
		expect("Qt", actual.total, allBranches)
		for slot := range slots {
			branches := map[int]bool{}
			markReached(flow, 0, slot, map[[2]int]bool{}, branches)
			expect(slot, added[slot], branches)
		}
	})
}
