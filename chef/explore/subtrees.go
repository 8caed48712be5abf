package explore

import (
	"fmt"
	"slices"

	"github.com/chef-symex/chef/chef/input"
)

// Subtrees holds pending states that are not seeded, with no pointers, for an executor of the same target on any machine.
// They share the prefixes of their paths and their models, as in memory.
type Subtrees struct {
	Decisions []PackedDecision
	Models    []input.Packed
	States    []PackedState
}

// PackedDecision is a node of the tree. Parent is one more than the index of an earlier one, or zero below the root.
type PackedDecision struct {
	Parent int
	Value  uint64
	Site   uint32
	Kind   kind
}

// PackedState is a state whose goal is given as a [PackedDecision].Parent is, and whose model by its index.
type PackedState struct {
	State       State
	Goal, Model int
	NeedsEdges  bool
}

// PackSubtrees is the inverse of [Subtrees.Unpack].
func PackSubtrees(states []*State) (packed Subtrees) {
	decisionIDs, modelIndexes := map[*decision]int{}, map[*input.Input]int{}
	var unpacked []*decision
	for _, state := range states {
		pending := state.Value
		unpacked = unpacked[:0]
		for d := pending.goal; d != nil && d.kind != start && decisionIDs[d] == 0; d = d.parent {
			unpacked = append(unpacked, d)
		}
		for _, d := range slices.Backward(unpacked) {
			packed.Decisions = append(packed.Decisions, PackedDecision{decisionIDs[d.parent], d.value, d.site, d.kind})
			decisionIDs[d] = len(packed.Decisions)
		}
		if _, isPacked := modelIndexes[pending.model]; !isPacked {
			modelIndexes[pending.model], packed.Models = len(packed.Models), append(packed.Models, pending.model.Pack())
		}
		plain := *state
		plain.Value = Pending{Steps: pending.Steps}
		packed.States = append(packed.States, PackedState{plain, decisionIDs[pending.goal], modelIndexes[pending.model], pending.needsEdges})
	}
	return packed
}

// Unpack returns new states, or an error if an index is out of range.
func (s Subtrees) Unpack() (states []*State, _ error) {
	decisions := []*decision{nil}
	for _, d := range s.Decisions {
		if uint(d.Parent) >= uint(len(decisions)) {
			return nil, fmt.Errorf("decision %d has the parent %d", len(decisions), d.Parent)
		}
		decisions = append(decisions, &decision{parent: decisions[d.Parent], value: d.Value, site: d.Site, kind: d.Kind})
	}
	var models []*input.Input
	for _, model := range s.Models {
		models = append(models, new(model.Unpack()))
	}
	for i, packed := range s.States {
		if uint(packed.Goal) >= uint(len(decisions)) || uint(packed.Model) >= uint(len(models)) {
			return nil, fmt.Errorf("state %d has the goal %d and the model %d", i, packed.Goal, packed.Model)
		}
		state := packed.State
		state.Value = Pending{goal: decisions[packed.Goal], model: models[packed.Model], Steps: state.Value.Steps, needsEdges: packed.NeedsEdges}
		states = append(states, &state)
	}
	return states, nil
}
