package search

import (
	"context"
	"iter"

	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/triage"
)

// triageStage shrinks and confirms the failures of one kind. A job can take seconds, so it runs as a coroutine, a slice
// at a time. Only the first worker has such stages.
type triageStage struct {
	*shared
	kind  triage.Kind
	meter *meter
	// other is the stage of the other kind. Only one at a time may have a large interpreter, and errors come first.
	other *triageStage

	triager *triage.Triager // nil until the first job
	spent   cost.Cost
	// resumeJob is nil unless a job is in progress. It returns false once the job has ended, with jobError.
	resumeJob func() (struct{}, bool)
	cancelJob context.CancelCauseFunc
	jobError  error
	yield     func(struct{}) bool
	sliceEnd  cost.Cost
}

func (s *triageStage) isLarge() bool {
	return s.resumeJob != nil && s.triager.GetMemorySize() > s.clean.GetSize()+s.memory.guestGrowth
}

func (s *triageStage) HasWork() bool {
	return (s.resumeJob != nil || s.queue.HasWaiting(s.kind)) && (s.kind == triage.Error || !s.other.isLarge())
}

// GetWeight lets the stage catch up on the share that it has not used, as failures come in bursts.
func (s *triageStage) GetWeight() float64 {
	const idleShare = 0.001 // which leaves the stage only the turns that no other takes
	share, allowance := s.params.FailureShare, s.params.PromptTriageCost
	if s.kind == triage.HangCandidate {
		share, allowance = s.params.HangShare, 0
	}
	if s.kind == triage.HangCandidate && s.options.DefersHangs {
		share = idleShare
	} else if !s.hasPassed.Load() && s.kind == triage.HangCandidate || s.spent < allowance+cost.Cost(share*float64(s.clock.getTotal())) {
		share = 1
	}
	return getSoloWeight(share, s.memory.jobs)
}

// Run ignores its context, as a job outlives the round and the time limit. Only stopJob ends one early.
func (s *triageStage) Run(context.Context) error {
	if s.kind == triage.Error && s.other.isLarge() {
		_ = s.other.stopJob(triage.ErrSuspended) // it recurs when the job runs again
	}
	if s.resumeJob == nil {
		if err := s.startJob(); s.resumeJob == nil {
			return err
		}
	}
	s.sliceEnd = s.meter.cost + s.params.SliceCost
	if _, isRunning := s.resumeJob(); isRunning {
		return nil
	}
	s.cancelJob(nil)
	s.resumeJob = nil
	return s.jobError
}

func (s *triageStage) startJob() (err error) {
	ctx, cancel := context.WithCancelCause(s.triageContext)
	s.cancelJob = cancel
	if s.triager == nil {
		s.triager, err = triage.NewTriager(context.WithoutCancel(ctx), triage.Config{
			Target: s.target, Queue: s.queue, MaxSteps: s.options.MaxSteps, GetWarmSnapshot: s.warmSnapshot.Load,
			ShouldSkipShrinking: s.skipsShrinking.Load, OnCost: s.charge,
		})
		if err != nil {
			s.triager = nil
			return err
		}
	}
	failure, ok := s.queue.Take(s.kind)
	if !ok {
		cancel(nil)
		return nil
	}
	s.resumeJob, _ = iter.Pull(func(yield func(struct{}) bool) {
		s.yield = yield
		s.jobError = s.triager.Process(ctx, failure)
	})
	return nil
}

func (s *triageStage) charge(spent cost.Cost) {
	s.meter.cost, s.spent = s.meter.cost+spent, s.spent+spent
	if s.meter.cost > s.sliceEnd {
		s.yield(struct{}{})
	}
}

// stopJob ends the job in progress, if there is one.
func (s *triageStage) stopJob(cause error) (err error) {
	for s.resumeJob != nil {
		s.cancelJob(cause)
		err = s.Run(s.triageContext)
	}
	return err
}

// close puts the job in progress back in the queue, and frees the runner.
func (s *triageStage) close() {
	_ = s.stopJob(triage.ErrSuspended) // it recurs when the job runs again
	if s.triager != nil {
		_ = s.triager.Close()
		s.triager = nil
	}
}
