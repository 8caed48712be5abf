package chef

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/triage"
	"github.com/chef-symex/chef/hltree"
)

// Cover runs options.Saved on the test at an index of Tests, each from the clean snapshot, and follows their logs.
// Of the other options it uses MaxSteps and Jobs.
func (s *Suite) Cover(ctx context.Context, test int, options Options) (*result.Coverage, error) {
	s, err := s.SetUp(ctx, test)
	if err != nil {
		return nil, err
	}
	runner, err := s.Runner(ctx, test, options.MaxSteps)
	if err != nil {
		return nil, err
	}
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	c := &coverer{
		Coverage: &result.Coverage{Failures: make([]*Finding, len(options.Saved))}, sources: &sourceMap{suite: s},
		runner: runner, cases: options.Saved, lines: map[hltree.PC]*result.Line{},
	}
	// The cases are assigned round-robin, and collected in the same order.
	const casesPerJob, queueLength = 64, 16
	group, groupCtx := errgroup.WithContext(ctx)
	start := func(job func() error) { group.Go(func() error { return result.CatchPanic(job) }) }
	queues := make([]chan *trace, min(options.WithDefaults().Jobs, 1+len(c.cases)/casesPerJob))
	for job := range queues {
		queues[job] = make(chan *trace, queueLength)
		start(func() error { return s.traceCases(groupCtx, test, options, job, len(queues), queues[job]) })
	}
	start(func() error { return c.collectTraces(groupCtx, queues) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := c.traceInOneProcess(ctx); err != nil {
		return nil, err
	}
	c.Files, c.Locate = c.sources.files, c.sources.locate
	for _, f := range c.distinctFailures {
		if f.Limit == "" {
			c.Findings = append(c.Findings, f)
		} else {
			c.Limits = append(c.Limits, f)
		}
	}
	return c.Coverage, nil
}

// coverer collects the traces of a test's cases.
type coverer struct {
	*result.Coverage
	sources *sourceMap
	runner  *Runner
	cases   []Case
	// lines has every instruction that was looked up, with nil for one that has no line.
	lines            map[hltree.PC]*result.Line
	failures         triage.Set
	distinctFailures []*Finding
}

func (c *coverer) collectTraces(ctx context.Context, queues []chan *trace) error {
	if err := c.sources.addLoadedFiles(ctx, c.runner.instance); err != nil {
		return err
	}
	// A guest that was stopped cannot tell what it had loaded, but a later case may load the same.
	var stopped []*trace
	for i := range c.cases {
		var t *trace
		select {
		case t = <-queues[i%len(queues)]:
		case <-ctx.Done():
			return ctx.Err()
		}
		if t.usageError != "" {
			c.Error = cmp.Or(c.Error, t.usageError)
			continue
		}
		c.Tree.Add(t.path, t.index)
		c.addFailure(t)
		t.path = nil
		if t.stopped {
			stopped = append(stopped, t)
			continue
		}
		if err := c.locateNewCode(ctx, t); err != nil {
			return err
		}
		c.countLines(t)
	}
	for _, t := range stopped {
		c.countLines(t)
	}
	return nil
}

// traceInOneProcess runs the cases one after another, as a test runner does. It counts the lines that no case has
// reached alone, such as those of a hit in a cache.
func (c *coverer) traceInOneProcess(ctx context.Context) error {
	const maxCases = 256
	r := c.runner
	if r.suite.isScript {
		return nil
	}
	startTrace := r.recordTraces()
	r.instance.Restore(r.suite.clean)
	for i, saved := range c.cases[:min(len(c.cases), maxCases)] {
		if c.Failures[i] != nil || len(saved.EarlierCalls) > 0 || saved.GetHashSeed() != 0 {
			continue
		}
		t, in, request := startTrace(i), saved.Input, []string{"run"}
		if !r.isDrawn(saved) {
			in, request = nil, append([]string{"call"}, saved.Args...)
		}
		if answer, _ := r.sendRequest(ctx, in, r.maxSteps, request[0], request[1:]...); !answer.hasPassed() {
			return ctx.Err()
		}
		t.reached = slices.DeleteFunc(t.reached, func(pc hltree.PC) bool { line := c.findLine(pc); return line == nil || line.Cases > 0 })
		c.countLines(t)
	}
	return nil
}

func (c *coverer) addFailure(t *trace) {
	if t.failure == nil {
		return
	}
	kept, isNew := c.failures.Add(*t.failure)
	if isNew && !slices.Contains(c.distinctFailures, kept) {
		c.distinctFailures = append(c.distinctFailures, kept)
	}
	c.Failures[t.index] = kept
}

// locateNewCode runs a case again if it reached unknown code, to ask the guest what it loaded on the way.
func (c *coverer) locateNewCode(ctx context.Context, t *trace) error {
	isUnknown := func(pc hltree.PC) bool {
		if _, seen := c.lines[pc]; seen {
			return false
		}
		f, _ := c.sources.findLine(pc)
		return f == nil
	}
	if !slices.ContainsFunc(t.reached, isUnknown) {
		return nil
	}
	r := c.runner
	if _, err := r.rerunCase(ctx, c.cases[t.index]); err != nil || r.instance.Interrupted() {
		return err
	}
	known := len(c.sources.files)
	err := c.sources.addLoadedFiles(ctx, r.instance)
	if len(c.sources.files) > known {
		clear(c.lines)
	}
	return err
}

func (c *coverer) countLines(t *trace) {
	for _, pc := range t.reached {
		if line := c.findLine(pc); line != nil {
			line.AddCase(t.index, c.cases[t.index].Seconds)
		}
	}
}

// findLine returns the line of an instruction that has run, or nil.
func (c *coverer) findLine(pc hltree.PC) *result.Line {
	line, seen := c.lines[pc]
	if seen {
		return line
	}
	if f, number := c.sources.findLine(pc); f != nil {
		if !f.hasRun {
			f.hasRun = true
			f.listLines()
		}
		line = f.file.Lines[number]
	}
	c.lines[pc] = line
	return line
}
