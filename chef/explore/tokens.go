package explore

import (
	"math/bits"
	"slices"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/expr"
	"github.com/chef-symex/chef/hltree"
)

// maxTokenKeys bounds the number of distinct conditions that tokens are extracted from.
const maxTokenKeys = 1 << 16

func (h branchHandler) extractTokens(cond expr.ID, predicateHash uint64) {
	if len(h.tokenPredicates) < maxTokenKeys && !h.tokenPredicates[predicateHash] {
		h.tokenPredicates[predicateHash] = true
		if indices, values := h.ExtractToken(cond); values != nil {
			h.addToken(corpus.Token{Start: indices[0], End: indices[len(indices)-1] + 1, Values: values})
		}
	}
}

// Simplify also extracts tokens from a string comparison that is false on this path, as it may be feasible on another.
func (h branchHandler) Simplify(id expr.ID) expr.ID {
	simple := h.Solver.Simplify(id)
	if simple <= expr.True && len(h.route) == 0 && h.pool.Node(id).Var == expr.ManyVars {
		positive := id
		if n := h.pool.Node(id); h.pool.IsNot(n) {
			positive = n.A
		}
		if h.pool.Node(positive).Op == expr.And {
			h.extractTokens(id, h.HashPredicate(id))
		}
	}
	return simple
}

// isComparisonDue counts a comparison, and reports whether it is due as a token. One may not apply to the first input, so
// it is reported again with exponential backoff, and within Pending.ExtraTokenCount.
func (e *Executor) isComparisonDue(start int, constant []byte) bool {
	const maxExtraTokensPerInstruction = 16 // so that a large table leaves some for the others
	if e.comparedAt != e.position.Path {
		e.comparedAt, e.comparedCount = e.position.Path, 0
	}
	e.comparedCount++
	if e.extraTokenCount > 0 && e.comparedCount <= maxExtraTokensPerInstruction {
		e.extraTokenCount--
		return true
	}
	// In a long input the same comparison comes at any index.
	key := hltree.Mix(uint64(e.position.PC), uint64(start)*expr.Bit(e.longSequenceEnd == 0))
	for _, b := range constant {
		key = hltree.Mix(key, uint64(b))
	}
	count := &e.comparisonCounts[key%uint64(len(e.comparisonCounts))]
	*count++
	return *count != 2 && bits.OnesCount16(*count) == 1
}

func (e *Executor) onCompared(start, end int, constant []byte) (known bool) {
	if len(e.route) > 0 || !e.isComparisonDue(start, constant) {
		return true
	}
	token := corpus.Token{Start: start, End: end}
	for _, b := range constant {
		token.Values = append(token.Values, uint64(b))
	}
	e.addToken(token)
	return false
}

func (e *Executor) addToken(token corpus.Token) {
	token.Site = uint64(e.position.PC)
	e.run.Tokens = append(e.run.Tokens, token)
}

// GetLiteral returns the run of characters of one class that the last path has fixed, around the one that its state
// was solved for. It returns nil if there are fewer than two.
func (e *Executor) GetLiteral(pending Pending) []uint64 {
	if pending.goal == nil || pending.goal.generation != e.generation {
		return nil
	}
	variable := e.pool.Node(pending.goal.cond).Var
	if variable == 0 || variable == expr.ManyVars {
		return nil
	}
	index := e.pool.Node(variable).Index()
	isPart := func(i int) bool {
		return e.solver.IsFixed(i) && corpus.Classify(e.model[i]) == corpus.Classify(e.model[index])
	}
	start, end := index, index
	for isPart(end) {
		end++
	}
	for start > 0 && isPart(start-1) && !slices.Contains(e.lengthIndices, start-1) {
		start--
	}
	if end == index || end-start < 2 || corpus.Classify(e.model[index]) == corpus.Unprintable {
		return nil
	}
	return slices.Clone(e.model[start:end])
}
