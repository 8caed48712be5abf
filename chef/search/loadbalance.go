package search

import (
	"math"
	"sync/atomic"

	"github.com/chef-symex/chef/chef/explore"
)

// mailbox is where a worker publishes what its new paths cost, and receives the states of others.
type mailbox struct {
	// costPerPath is idleCost if the worker has no state.
	costPerPath atomic.Int64
	inbox       chan *explore.State
	_           [48]byte // one cache line for each worker
}

const idleCost = math.MaxInt64

func newMailboxes(count int) []mailbox {
	mailboxes := make([]mailbox, count)
	for i := range mailboxes {
		mailboxes[i].inbox = make(chan *explore.State, 1)
		mailboxes[i].costPerPath.Store(idleCost)
	}
	return mailboxes
}

// receiveState takes a donated state, if there is one, and publishes the worker's cost for a path.
func (e *explorer) receiveState() {
	own := &e.round.mailboxes[e.workerIndex]
	if len(own.inbox) > 0 {
		e.selector.Add(<-own.inbox)
	}
	if e.hasStates() {
		own.costPerPath.Store(int64(e.selector.GetRecentCostPerPath()))
	} else {
		own.costPerPath.Store(idleCost)
	}
}

// donateState sends the cheapest pending state to a worker that is idle, or now and then to one whose costPerPath is
// Params.DonationMargin times this worker's.
func (e *explorer) donateState() {
	const interval = 4
	if len(e.round.mailboxes) == 1 || e.selector.Len() < 2 {
		return
	}
	index := e.random.IntN(len(e.round.mailboxes))
	other := &e.round.mailboxes[index]
	otherCost := other.costPerPath.Load()
	isBehind := e.params.DonateStates && e.random.IntN(interval) == 0 && float64(otherCost) > e.params.DonationMargin*e.selector.GetRecentCostPerPath()
	if index == e.workerIndex || len(other.inbox) > 0 || otherCost != idleCost && !isBehind {
		return
	}
	state := e.selector.NextCheapest()
	if state == nil {
		state = e.selector.Next()
	}
	state = explore.Detach(state)
	select {
	case other.inbox <- state:
	default:
		e.selector.Add(state)
	}
}
