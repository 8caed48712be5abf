package coverage

import (
	"slices"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/hltree"
)

// Tracer follows the log of concrete runs. The zero value keeps only where each run ended.
type Tracer struct {
	// Features, if set, gets the log.
	Features *Features
	// Filter, if set, selects the edges that go into NewEdges.
	Filter   *hltree.Filter
	NewEdges []hltree.Edge
	// LastPC is the last instruction of the run.
	LastPC hltree.PC

	// loopKey is the lowest instruction of the last full batch, and tail the last batch if none was full.
	loopKey uint64
	tail    []uint64
}

// StartRun must be called before each run.
func (t *Tracer) StartRun() { t.NewEdges, t.LastPC, t.loopKey, t.tail = t.NewEdges[:0], 0, 0, nil }

// Log takes the next events of the run.
func (t *Tracer) Log(events []uint64) {
	const fullBatch = guest.TraceBytes/8 - 1
	if len(events) == 0 {
		return
	}
	if t.Features != nil {
		t.Features.Log(events)
	}
	if t.Filter != nil {
		t.NewEdges = t.Filter.Append(t.NewEdges, t.LastPC, events)
	}
	t.LastPC, t.tail = hltree.PC(events[len(events)-1]), events
	if len(events) >= fullBatch {
		t.loopKey = slices.Min(events)
	}
}

// GetLoopKey identifies the loop of a run that has just been stopped: by the lowest of its instructions, or else by
// the instruction that the loop is inside. It must be called before the guest is restored or runs again.
func (t *Tracer) GetLoopKey() uint64 {
	const minLoopEvents = 256
	switch {
	case t.loopKey != 0:
		return t.loopKey
	case len(t.tail) >= minLoopEvents:
		return slices.Min(t.tail[len(t.tail)/2:])
	}
	return uint64(t.LastPC)
}
