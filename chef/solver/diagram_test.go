package solver

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
)

func TestDiagrams_DistinguishVariablesAtOneIndex(t *testing.T) {
	pool := expr.NewPool()
	s := New(pool, rand.New(rand.NewPCG(1, 1)))
	s.Diagrams = true
	y := pool.Var(1, input.NewIntegerChoice(0, 1))
	for _, other := range []uint64{3, 9} {
		x := pool.Var(0, input.NewElementChoice([]input.Range{{Low: other, High: other}, {Low: 5 + other*2, High: 5 + other*2}, {Low: 30, High: 30}}))
		s.Load(Condition{})
		s.Assert(pool.Apply(expr.Xor, 64, pool.ApplyConst(expr.Eq, 64, x, 30), y))
		s.Assert(y)
		model, result := s.Solve(input.Input{30, 0}, largeLimit)
		if result != Sat || model[1] != 1 || !slices.Contains([]uint64{other, 5 + other*2}, model[0]) {
			t.Errorf("with %d: got %v, %v", other, model, result)
		}
	}
}
