package search

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/chef-symex/chef/chef/result"
)

// notifier makes the callbacks of a search on one goroutine, so that none runs under a lock or delays a worker.
type notifier struct {
	options     *Options
	getProgress func() Progress
	findings    chan result.Finding
}

// start makes callbacks until stop is called, which waits for those that are due.
func (n *notifier) start() (stop func()) {
	const progressInterval, backlog = 200 * time.Millisecond, 64
	n.findings = make(chan result.Finding, backlog)
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case f, isOpen := <-n.findings:
				if !isOpen {
					return
				}
				if n.options.OnFinding != nil {
					n.options.OnFinding(f)
				}
			case <-ticks:
				if n.options.OnProgress != nil {
					n.options.OnProgress(n.getProgress().Progress)
				}
			}
		}
	})
	return func() {
		close(n.findings)
		running.Wait()
	}
}

func (n *notifier) sendFinding(f result.Finding) { n.findings <- f }

// stopwatch measures the time for which a search has been running. Goroutines may read it. The zero value is stopped.
type stopwatch struct {
	// origin is nil while it is stopped, and else when it would have started had it never been.
	origin  atomic.Pointer[time.Time]
	elapsed atomic.Int64
}

func (s *stopwatch) startTiming() (stop func()) {
	origin := time.Now().Add(-time.Duration(s.elapsed.Load()))
	s.origin.Store(&origin)
	return func() {
		s.elapsed.Store(int64(time.Since(origin)))
		s.origin.Store(nil)
	}
}

func (s *stopwatch) getSeconds() float64 {
	elapsed := time.Duration(s.elapsed.Load())
	if origin := s.origin.Load(); origin != nil {
		elapsed = time.Since(*origin)
	}
	return elapsed.Round(time.Millisecond).Seconds()
}
