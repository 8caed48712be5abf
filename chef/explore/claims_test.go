package explore

import (
	"math/rand/v2"
	"slices"

	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/chef/internal/smt"
)

// The kinds of claim.
const (
	satisfiable = "sat"
	infeasible  = "unsat"
	decided     = "decided branch"
	simplified  = "simplification"
	bounded     = "bounds"
	concretized = "concretization"
	rewritten   = "rewrite"
)

// claim is a formula that the engine treats as valid on a path, or else a model of the path.
type claim struct {
	// path holds the conditions as the machine made them, and not as the solver keeps them.
	path    []expr.ID
	subject expr.ID
	formula func(*smt.Script) string
	model   input.Input
}

// claimLog wraps the branch handler, and keeps a uniform sample of each kind of claim.
type claimLog struct {
	branchHandler
	random  *rand.Rand
	size    int
	seen    map[string]map[[3]uint64]bool
	samples map[string][]claim
}

// add records a claim on the path that ends at last, unless one with the same subject and result came before.
func (l *claimLog) add(kind string, last *decision, result [2]uint64, c claim) {
	key := [3]uint64{uint64(c.subject), result[0], result[1]}
	if l.seen[kind][key] {
		return
	} else if l.seen[kind] == nil {
		l.seen[kind] = map[[3]uint64]bool{}
	}
	l.seen[kind][key] = true
	index := l.random.IntN(len(l.seen[kind]))
	if len(l.samples[kind]) < l.size {
		index, l.samples[kind] = len(l.samples[kind]), append(l.samples[kind], claim{})
	}
	if index < l.size {
		for d := last; d.kind != start; d = d.parent {
			c.path = append(c.path, d.cond)
		}
		l.samples[kind][index] = c
	}
}

func (l *claimLog) recordEquality(kind string, last *decision, id, to expr.ID) expr.ID {
	if id != to {
		l.add(kind, last, [2]uint64{uint64(to)}, claim{subject: id, formula: func(s *smt.Script) string {
			return "(= " + s.DefineTerm(id) + " " + s.DefineTerm(to) + ")"
		}})
	}
	return to
}

func (l *claimLog) Simplify(id expr.ID) expr.ID {
	return l.recordEquality(simplified, l.last, id, l.branchHandler.Simplify(id))
}

func (l *claimLog) Refine(id expr.ID) expr.ID {
	l.recordRewrite(id)
	return l.recordEquality(simplified, l.last, id, l.branchHandler.Refine(id))
}

func (l *claimLog) Bounds(id expr.ID) expr.Span {
	span := l.branchHandler.Bounds(id)
	if span == l.pool.Node(id).Span && l.pool.Node(id).Depth <= 1 {
		return span // trivial claims would dominate the sample
	}
	l.add(bounded, l.last, [2]uint64{span.Low, span.High}, claim{subject: id, formula: func(s *smt.Script) string {
		return smt.FormatInSpans(s.DefineTerm(id), span)
	}})
	return span
}

func (l *claimLog) Concretize(id expr.ID) uint64 {
	v := l.branchHandler.Concretize(id)
	l.recordEquality(concretized, l.last, id, l.pool.Const(v))
	return v
}

func (l *claimLog) Branch(cond expr.ID) bool { return l.recordBranch(cond, l.branchHandler.Branch) }
func (l *claimLog) Prefer(cond expr.ID) bool { return l.recordBranch(cond, l.branchHandler.Prefer) }
func (l *claimLog) Assume(cond expr.ID) bool { return l.recordBranch(cond, l.branchHandler.Assume) }

// recordBranch records a branch that was decided without a fork, and an assumption that cannot hold.
func (l *claimLog) recordBranch(cond expr.ID, take func(expr.ID) bool) bool {
	before := l.last
	holds := take(cond)
	if l.last == before || l.last.kind == assumption && !holds {
		l.recordEquality(decided, before, cond, l.pool.Const(expr.Bit(holds)))
	}
	// What was just compared has the newest bounds.
	if n := l.pool.Node(cond); l.pool.IsNot(n) {
		cond = n.A
	}
	if n := *l.pool.Node(cond); n.Op == expr.Ult {
		l.Bounds(n.A)
		l.Bounds(n.B)
	}
	return holds
}

// recordRewrite applies a random operation to a real operand, as the pool keeps no record of the forms that it rewrote.
func (l *claimLog) recordRewrite(a expr.ID) {
	n := *l.pool.Node(a)
	if l.seen[rewritten][[3]uint64{uint64(a)}] || n.Op == expr.Const {
		return
	}
	op := seeded.Pick(l.random, expr.Add, expr.Sub, expr.Mul, expr.UDiv, expr.URem, expr.SDiv, expr.SRem, expr.And, expr.Or, expr.Xor,
		expr.Shl, expr.LShr, expr.AShr, expr.Rotl, expr.Rotr, expr.Clz, expr.Ctz, expr.Popcnt, expr.Eq, expr.Ult, expr.Slt)
	b := l.pool.Const(seeded.Pick(l.random, 1, 8, 10, 255, n.Low, n.High, l.pool.Eval(a)))
	if n.B != 0 && op != expr.Clz && op != expr.Ctz && op != expr.Popcnt {
		b = seeded.Pick(l.random, b, n.A, n.B)
	}
	w := uint8(64)
	if max(n.High, l.pool.Node(b).High) <= expr.Mask(32) {
		w = seeded.Pick(l.random, 32, w)
	}
	result := l.pool.Apply(op, w, a, b)
	l.add(rewritten, l.root, [2]uint64{}, claim{subject: a, formula: func(s *smt.Script) string {
		return "(= " + s.Apply(op, w, a, b) + " " + s.DefineTerm(result) + ")"
	}})
}

// recordVerdict records the solver's result for a state.
func (l *claimLog) recordVerdict(goal *decision, run *Run) {
	switch {
	case goal == nil:
	case run.Verdict == Infeasible:
		l.recordEquality(infeasible, goal.parent, goal.cond, expr.False)
	case run.Verdict == Ran:
		l.add(satisfiable, goal, [2]uint64{}, claim{subject: goal.cond, model: slices.Clone(run.Input)})
	}
}

// buildQuery returns an SMT-LIB script, and its result if the claim is true.
func (c claim) buildQuery(pool *expr.Pool) (script, expected string) {
	s, path := smt.NewScript(pool), c.path
	if c.model == nil {
		path, expected = findRelated(pool, c.subject, path), "unsat"
		s.Assert("(not %s)", c.formula(s))
	} else {
		expected = "sat"
		for _, v := range getVariables(pool, path...) {
			s.Assert("(= %s %s)", s.DefineTerm(v), smt.FormatNumber(c.model[pool.Node(v).Index()]))
		}
	}
	for _, cond := range path {
		s.Assert("(= %s %s)", s.DefineTerm(cond), smt.FormatNumber(1))
	}
	return s.String(), expected
}

// findRelated returns the conditions that a chain of variables links to the subject. Leaving one out can only make a
// claim harder to prove.
func findRelated(pool *expr.Pool, subject expr.ID, conditions []expr.ID) (linked []expr.ID) {
	users, taken := map[expr.ID][]expr.ID{}, map[expr.ID]bool{}
	for _, cond := range conditions {
		for _, v := range getVariables(pool, cond) {
			users[v] = append(users[v], cond)
		}
	}
	for queue := []expr.ID{subject}; len(queue) > 0; queue = queue[1:] {
		for _, v := range getVariables(pool, queue[0]) {
			for _, cond := range users[v] {
				if !taken[cond] {
					taken[cond], queue, linked = true, append(queue, cond), append(linked, cond)
				}
			}
			delete(users, v)
		}
	}
	return linked
}

func getVariables(pool *expr.Pool, roots ...expr.ID) (variables []expr.ID) {
	pool.Walk(func(id expr.ID, n *expr.Node) bool {
		if n.Op == expr.Var {
			variables = append(variables, id)
		}
		return true
	}, roots...)
	return variables
}
