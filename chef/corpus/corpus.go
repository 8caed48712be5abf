// Package corpus stores the inputs of a search and selects among them.
//
// The workers of a search share one [Corpus], an append-only log of plain data. Each has its own [Pool], which it fills
// from that log and from its own runs, and from which its mutator takes parents, fragments and tokens.
package corpus

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
)

// Event is one entry of the log. Exactly one of Case, Fragment and Token is set.
type Event struct {
	// Case has added coverage. It has Args only if it was given to the search.
	Case *result.Case
	// Owner is the index of the worker that is to minimize Case, or NoOwner if that has been done.
	Owner int
	// Fragment is a case, minimized to the part that takes its new edges.
	Fragment *input.Sample
	Token    *Token
}

// NoOwner is an [Event].Owner.
const NoOwner = -1

// NoIndex is the Start of a [Token] from the user's dictionary.
const NoIndex = -1

// Token is a run of values that the guest has compared the input from Start to End with.
type Token struct {
	Start, End int
	Values     []uint64
	// Site identifies the instruction that has compared with the values.
	Site uint64
	// IsLiteral marks a word that the guest has matched character by character, and which may be incomplete.
	IsLiteral bool
}

// HashComparison returns a hash of the site and the values.
func (t Token) HashComparison() uint64 { return hltree.MixAll(t.Site, t.Values) }

// Corpus is the log. Goroutines may share it, and reading takes no lock. The zero value is empty.
type Corpus struct {
	appendLock     sync.Mutex
	events         atomic.Pointer[[]Event]
	tokens         sync.Map
	longInputBytes atomic.Int64
}

// Append adds an event, unless it is a token that the log has already.
func (c *Corpus) Append(event Event) {
	if event.Token != nil {
		if _, isKnown := c.tokens.LoadOrStore(fmt.Sprint(event.Token.Start, event.Token.Values), nil); isKnown {
			return
		}
	}
	if event.Case != nil && event.Case.Input.IsLong() {
		c.longInputBytes.Add(int64(event.Case.Input.GetByteCount()))
	}
	c.appendLock.Lock()
	defer c.appendLock.Unlock()
	c.events.Store(new(append(c.GetEvents(), event)))
}

// GetLongInputBytes returns the memory that the draws of the long cases take.
func (c *Corpus) GetLongInputBytes() int { return int(c.longInputBytes.Load()) }

// GetEvents returns the log, which the caller must not change.
func (c *Corpus) GetEvents() []Event {
	if events := c.events.Load(); events != nil {
		return *events
	}
	return nil
}

// GetInputs returns the draws of each case that has them, oldest first.
func (c *Corpus) GetInputs() (inputs []input.Input) {
	for _, event := range c.GetEvents() {
		if event.Case != nil && event.Case.Input != nil {
			inputs = append(inputs, event.Case.Input)
		}
	}
	return inputs
}
