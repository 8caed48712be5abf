package triage

import (
	"maps"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
)

// Failure is a run that may become a finding. It is plain data.
type Failure struct {
	// Calls holds the input of each call since the clean state. The last one failed, or timed out.
	Calls   []input.Input
	Outcome guest.Outcome
	// Key is that of [GetKey], or for a timeout the key of its loop.
	Key      uint64
	HashSeed uint32
	// Round numbers the exploration that found it. Each has its own attempts at a key. It is negated for a proof.
	Round int
	// IsInProof reports that a proof depends on accounting for the failure.
	IsInProof bool
	// Seconds is when the search found it.
	Seconds float64
	// explained describes the failure once an attempt has reproduced it.
	explained *result.Finding
}

// Kind tells apart the failures that wait in a queue.
type Kind int

// The kinds. A hang candidate takes far longer to confirm, so it must not delay the others.
const (
	Error Kind = iota
	HangCandidate
	kindCount
)

func (f *Failure) getKind() Kind {
	if f.Outcome.Status == guest.OutOfSteps {
		return HangCandidate
	}
	return Error
}

// GetKey returns a hash that is equal for two runs only if they fail with the same identity, or zero for a run that did
// not fail. lastPC is the run's last instruction.
func GetKey(outcome guest.Outcome, lastPC hltree.PC) uint64 {
	location := outcome.Key
	switch outcome.Status {
	case guest.Failed, guest.Unsupported:
	case guest.Exited, guest.Trapped, guest.Oversized:
		location = uint64(lastPC)
	case guest.Passed, guest.Rejected:
		if outcome.Limit != guest.MemoryLimit {
			return 0
		}
		location = 0
	default:
		return 0
	}
	return hltree.Mix(hltree.Mix(location, uint64(outcome.Status)), uint64(len(outcome.Limit)<<1|min(len(outcome.Unmodeled), 1))) | 1
}

// LoopStatus is what is known of a loop in which runs time out.
type LoopStatus int

// The statuses of a loop.
const (
	LoopUnknown LoopStatus = iota
	LoopPending            // a hang candidate in it is waiting, or being confirmed
	LoopHangs
)

// Queue holds the failures of a search that wait for triage, and what has come of the others. Goroutines may share it.
type Queue struct {
	params *Params
	// onFinding gets each finding that is to be shown at once.
	onFinding func(result.Finding)
	// Wake gets a value when a failure is added.
	Wake chan struct{}
	// IsAccepted, if set, reports whether a finding is known, so that it does not count for HasNewFinding.
	IsAccepted func(result.Finding) bool

	waitingCounts, activeCounts [kindCount]atomic.Int32
	summary                     atomic.Pointer[Summary]
	lazyWork                    atomic.Pointer[LazyWork]

	lock     sync.RWMutex
	waiting  [kindCount][]Failure
	attempts map[attemptKey]int
	// limitCounts counts the attempts that gave only a limit, which do not use up MaxAttempts.
	limitCounts map[attemptKey]int
	// spares has the failures of a proof that came after its attempts, as nothing would submit them again.
	spares map[attemptKey][]Failure
	// confirmedCalls has, by key, the length of the shortest sequence of calls that has been confirmed.
	confirmedCalls map[uint64]int
	// pendingLoops has the keys of the hang candidates that have been submitted and not finished.
	pendingLoops map[uint64]bool
	set          Set
	// shown has the findings that onFinding has been given.
	shown map[*result.Finding]bool
}

// attemptKey counts the inputs of one failure. A short sequence gets attempts of its own, as it may replace a longer one.
type attemptKey struct {
	key              uint64
	round, callCount int
	// sizeClass is set for a hang candidate, as a longer input may hang where short ones were only slow.
	sizeClass int
}

func getAttemptKey(key uint64, round, callCount int) attemptKey {
	const longSequence = 4
	return attemptKey{key: key, round: round, callCount: min(callCount, longSequence)}
}

// Summary counts what triage has confirmed.
type Summary struct {
	FindingCount, LimitCount            int
	HasSequence, HasHang, HasNewFinding bool
}

// NewQueue returns an empty queue.
func NewQueue(params *Params, onFinding func(result.Finding)) *Queue {
	q := &Queue{
		params: params, onFinding: onFinding, Wake: make(chan struct{}, 1), attempts: map[attemptKey]int{},
		limitCounts: map[attemptKey]int{}, spares: map[attemptKey][]Failure{},
		confirmedCalls: map[uint64]int{}, pendingLoops: map[uint64]bool{}, shown: map[*result.Finding]bool{},
	}
	q.summary.Store(&Summary{})
	return q
}

// GetSummary takes no lock.
func (q *Queue) GetSummary() Summary { return *q.summary.Load() }

// HasWaiting reports whether Take would return a failure. It takes no lock.
func (q *Queue) HasWaiting(kind Kind) bool { return q.waitingCounts[kind].Load() > 0 }

// HasPending reports whether a failure of a kind is waiting, or has been taken and not finished. It takes no lock.
func (q *Queue) HasPending(kind Kind) bool {
	return q.HasWaiting(kind) || q.activeCounts[kind].Load() > 0
}

// IsNeeded reports whether a failure with this key, after callCount calls in all, would be accepted.
func (q *Queue) IsNeeded(key uint64, round, callCount int) bool {
	q.lock.RLock()
	defer q.lock.RUnlock()
	attemptKey := getAttemptKey(key, round, callCount)
	return !q.isConfirmed(key, callCount) && (q.hasAttemptsLeft(attemptKey) || round < 0 && q.needsSpare(attemptKey))
}

func (q *Queue) hasAttemptsLeft(key attemptKey) bool {
	return q.attempts[key] < q.params.MaxAttempts+q.limitCounts[key]
}

func (q *Queue) needsSpare(key attemptKey) bool {
	return len(q.spares[key])+q.limitCounts[key] < q.params.MaxLimitAttempts
}

func (q *Queue) isConfirmed(key uint64, callCount int) bool {
	return q.confirmedCalls[key] != 0 && q.confirmedCalls[key] <= callCount
}

// GetLoopStatus returns the status of a loop, by its key.
func (q *Queue) GetLoopStatus(key uint64) LoopStatus {
	q.lock.RLock()
	defer q.lock.RUnlock()
	switch {
	case q.isConfirmed(key, 1):
		return LoopHangs
	case q.pendingLoops[key]:
		return LoopPending
	}
	return LoopUnknown
}

// Submit adds a failure, unless enough with its key have been tried. A loop has one hang candidate at a time, and gets
// ever fewer of those submitted, as most are only slow.
func (q *Queue) Submit(f Failure) {
	q.lock.Lock()
	defer q.lock.Unlock()
	kind, attemptKey := f.getKind(), getAttemptKey(f.Key, f.Round, len(f.Calls))
	if kind == HangCandidate {
		attemptKey.sizeClass = bits.Len(uint(len(f.Calls[len(f.Calls)-1])))
	}
	if q.isConfirmed(f.Key, len(f.Calls)) || q.pendingLoops[f.Key] {
		return
	}
	if kind == Error && !q.hasAttemptsLeft(attemptKey) {
		if f.IsInProof && q.needsSpare(attemptKey) {
			q.spares[attemptKey] = append(q.spares[attemptKey], f)
		}
		return
	}
	q.attempts[attemptKey]++
	if kind == HangCandidate && bits.OnesCount(uint(q.attempts[attemptKey])) != 1 {
		return
	}
	if kind == HangCandidate {
		q.pendingLoops[f.Key] = true
	}
	q.enqueue(f)
}

// refundAttempt follows a failure that was only a limit, and queues a spare one.
func (q *Queue) refundAttempt(f Failure) {
	q.lock.Lock()
	defer q.lock.Unlock()
	key := getAttemptKey(f.Key, f.Round, len(f.Calls))
	if q.limitCounts[key] == q.params.MaxLimitAttempts {
		return
	}
	q.limitCounts[key]++
	if spares := q.spares[key]; len(spares) > 0 {
		q.spares[key] = spares[1:]
		q.attempts[key]++
		q.enqueue(spares[0])
	}
}

// hasOnlyLimits reports whether inputs that fail as f does have been tried, and were limits.
func (q *Queue) hasOnlyLimits(f Failure) bool {
	q.lock.RLock()
	defer q.lock.RUnlock()
	return q.limitCounts[getAttemptKey(f.Key, f.Round, len(f.Calls))] > 0
}

func (q *Queue) enqueue(f Failure) {
	kind := f.getKind()
	q.waiting[kind] = append(q.waiting[kind], f)
	q.waitingCounts[kind].Add(1)
	select {
	case q.Wake <- struct{}{}:
	default:
	}
}

// Take removes the oldest failure of a kind. Pass it to [Triager.Process].
func (q *Queue) Take(kind Kind) (f Failure, ok bool) {
	q.lock.Lock()
	defer q.lock.Unlock()
	for len(q.waiting[kind]) > 0 && !ok {
		f, q.waiting[kind] = q.waiting[kind][0], q.waiting[kind][1:]
		q.waitingCounts[kind].Add(-1)
		ok = !q.isConfirmed(f.Key, len(f.Calls))
		if !ok {
			delete(q.pendingLoops, f.Key)
		}
	}
	return f, ok
}

// putBack returns a failure whose triage was suspended to the front of the queue.
func (q *Queue) putBack(f Failure) {
	q.lock.Lock()
	defer q.lock.Unlock()
	q.waiting[f.getKind()] = slices.Insert(q.waiting[f.getKind()], 0, f)
	q.waitingCounts[f.getKind()].Add(1)
}

// MarkConfirmed records that callCount calls have shown the failure or the hang of a key, and ends its triage. A
// callCount of zero only ends it.
func (q *Queue) MarkConfirmed(key uint64, callCount int) {
	q.lock.Lock()
	defer q.lock.Unlock()
	delete(q.pendingLoops, key)
	if callCount > 0 && !q.isConfirmed(key, callCount) {
		q.confirmedCalls[key] = callCount
	}
}

// countConfirmedCalls returns the number of calls in the finding with an identity, or zero if there is none.
func (q *Queue) countConfirmedCalls(identity string) int {
	q.lock.RLock()
	defer q.lock.RUnlock()
	if f := q.set.byIdentity[identity]; f != nil && f.Limit == "" {
		return len(f.EarlierCalls) + 1
	}
	return 0
}

// Report records a finding or a limit. A finding is shown at once unless isFinal is false, as a shorter sequence of
// calls may yet replace it.
func (q *Queue) Report(f result.Finding, isFinal bool) {
	q.lock.Lock()
	kept, isNew := q.set.Add(f)
	findings, limits := q.set.Split()
	summary := q.GetSummary()
	summary.FindingCount, summary.LimitCount = len(findings), len(limits)
	summary.HasSequence = summary.HasSequence || len(f.EarlierCalls) > 0
	summary.HasHang = summary.HasHang || f.Kind == result.KindHang
	summary.HasNewFinding = summary.HasNewFinding || isNew && f.Limit == "" && (q.IsAccepted == nil || !q.IsAccepted(f))
	q.summary.Store(&summary)
	isShown := isNew && isFinal && f.Limit == ""
	if isNew {
		q.shown[kept] = isShown
	}
	q.lock.Unlock()
	if isShown {
		q.onFinding(f)
	}
}

// ListConfirmed returns the findings and limits so far, and for each confirmed key the arguments of MarkConfirmed.
func (q *Queue) ListConfirmed() (failures []result.Finding, callCounts map[uint64]int) {
	q.lock.RLock()
	defer q.lock.RUnlock()
	findings, limits := q.set.Split()
	return append(findings, limits...), maps.Clone(q.confirmedCalls)
}

// Finish shows the findings that were held back, and returns all findings and limits. Nothing may be reported afterwards.
func (q *Queue) Finish() (findings, limits []result.Finding) {
	for _, f := range q.set.failures {
		if f.Limit == "" && !q.shown[f] {
			q.onFinding(*f)
		}
	}
	findings, limits = q.set.Split()
	// A suspected hang with no stack has no identity. It most likely repeats another hang, and else a later run finds it.
	isLocatedHang := func(f result.Finding) bool { return f.Kind == result.KindHang && len(f.Stack) > 0 }
	hasLocatedHang := slices.ContainsFunc(slices.Concat(findings, limits), isLocatedHang)
	return findings, slices.DeleteFunc(limits, func(f result.Finding) bool {
		return hasLocatedHang && f.Message == suspectedHangMessage && len(f.Stack) == 0
	})
}
