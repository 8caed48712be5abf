package explore

import "github.com/chef-symex/chef/cupa"

// The reasons why a search is incomplete.
const (
	// DivergenceReason indicates a bug in Chef.
	DivergenceReason = "an input left its predicted path"
	UnsolvedReason   = "the solver gave up on a query"
)

// stateBytes is what a pending state takes with its decisions and its entries in the searchers.
const stateBytes = 400

// EstimateStateBytes returns the memory that a pending state takes, with its share of an input of inputLength values.
func EstimateStateBytes(inputLength int) int {
	const forksPerInput, valueBytes = 4, 8
	return stateBytes + valueBytes*inputLength/forksPerInput
}

// Release frees a state that has been resumed, and returns its successors. If the query exceeded its limit, they
// include the same state in the next tier, if there is one. incompleteReason is set if inputs remain unexplored.
func Release(state *State, run *Run) (successors []*State, incompleteReason string) {
	pending := state.Value
	state.Value = Pending{} // other searchers may hold the state for long
	switch run.Verdict {
	case Declined:
		return nil, ""
	case Diverged:
		return run.Forks, DivergenceReason
	case TooHard, TimedOut:
		if state.Tier == cupa.Hardest {
			return run.Forks, UnsolvedReason
		}
		retry := *state
		retry.Value, retry.Tier = pending, max(state.Tier+1, cupa.Hard)
		return append(run.Forks, &retry), ""
	}
	return run.Forks, ""
}
