package chef

import (
	"context"
	"slices"
	"strconv"

	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/hltree"
)

// identifyLoop tells apart the loops of the function in which a case hangs. It returns the first of the lines that the
// function runs after firstSample steps: each iteration starts there, whichever branches it then takes. If the function
// runs none, that is the line of its call that hangs. It returns "" if the engine cannot locate the file.
func (r *Runner) identifyLoop(ctx context.Context, snapshot *native.Snapshot, c Case, location Frame, firstSample int64) string {
	pcs := r.traceSteps(ctx, snapshot, c, firstSample, 2*firstSample)
	sources := r.locateFile(ctx, snapshot, c, location.File, firstSample)
	if sources == nil {
		return ""
	}
	linesByFunction := map[*function][]int{}
	for pc := range pcs {
		if f, line := sources.findLine(pc); line != 0 && f.file.Name == location.File {
			linesByFunction[f] = append(linesByFunction[f], max(line, -line))
		}
	}
	firstLine := location.Line
	for _, lines := range linesByFunction {
		if slices.Contains(lines, location.Line) {
			firstLine = min(firstLine, slices.Min(lines))
		}
	}
	return strconv.Itoa(firstLine)
}

// locateFile returns a map that has a file, or nil. Only a guest that is stopped in mid-run has a file that the case
// imports. It may have been stopped in a state that cannot serve the request, so several points are tried.
func (r *Runner) locateFile(ctx context.Context, snapshot *native.Snapshot, c Case, name string, firstStep int64) *sourceMap {
	const attemptCount, stride = 5, 1009
	r.instance.Restore(snapshot)
	for attempt := range int64(attemptCount) {
		if attempt > 0 {
			_, _ = r.sendCase(ctx, snapshot, c, "call", firstStep+attempt*stride) // the same call has already timed out
		}
		sources := &sourceMap{suite: r.suite}
		hasName := func(file *result.SourceFile) bool { return file.Name == name }
		if sources.addLoadedFiles(ctx, r.instance) == nil && slices.ContainsFunc(sources.files, hasName) {
			return sources
		}
	}
	return nil
}

// traceSteps returns the instructions that a case runs between two counts of steps.
func (r *Runner) traceSteps(ctx context.Context, snapshot *native.Snapshot, c Case, firstStep, lastStep int64) map[hltree.PC]bool {
	defer r.pauseTrace()()
	skippedCount, pcs := 0, map[hltree.PC]bool{}
	r.instance.OnTrace = func(events []uint64) { skippedCount += len(events) }
	_, _ = r.sendCase(ctx, snapshot, c, "call", firstStep) // the same call has already timed out
	r.instance.OnTrace = func(events []uint64) {
		for _, event := range events[min(skippedCount, len(events)):] {
			pcs[hltree.PC(event)] = true
		}
		skippedCount = max(0, skippedCount-len(events))
	}
	_, _ = r.sendCase(ctx, snapshot, c, "call", lastStep)
	return pcs
}
