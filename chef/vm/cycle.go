package vm

import (
	"bytes"
	"context"
	"slices"

	"github.com/chef-symex/chef/chef/guest"
)

// FindCycle runs a concrete call for up to maxSteps in all, and reports whether the machine returns to an earlier
// state, which proves that the call never ends. It is Brent's algorithm, with a bound on the period.
func (m *Machine) FindCycle(ctx context.Context, maxSteps int64) bool {
	const firstCheckpoint, maxPeriod, maxInterval = 1 << 12, 1 << 15, 1 << 24
	for start := int64(firstCheckpoint); m.Steps() < maxSteps && ctx.Err() == nil; start += min(start, maxInterval) {
		stepCount := min(start/2, maxPeriod)
		// The first steps bring the machine to the points at which single steps stop.
		if !m.runToStep(max(min(start, maxSteps), m.Steps()+1)) || !m.stepUntil(stepCount, func() bool { return false }) {
			return false
		}
		earlier, hasCycle := m.Checkpoint(), false
		isRunning := m.stepUntil(stepCount, func() bool {
			hasCycle = m.hasStateOf(earlier)
			return hasCycle
		})
		if hasCycle || !isRunning {
			return hasCycle
		}
	}
	return false
}

// stepUntil runs up to maxCount single steps, and calls isDone after each. It reports whether the call can continue.
func (m *Machine) stepUntil(maxCount int64, isDone func() bool) bool {
	for range maxCount {
		if !m.runToStep(m.Steps() + 1) {
			return false
		}
		if isDone() {
			break
		}
	}
	return true
}

// runToStep runs the call up to steps, and reports whether it got there and can continue. A call that exceeds maxGrowth
// is out of steps too, but makes no progress.
func (m *Machine) runToStep(steps int64) bool {
	outcome := m.Run(steps)
	return outcome.Status == guest.OutOfSteps && outcome.Steps >= steps
}

// hasStateOf reports whether the machine is in the state of its last checkpoint.
func (m *Machine) hasStateOf(c *Checkpoint) bool {
	hasChanged := func(line uint32) bool {
		saved, _ := m.memory.getCurrentContent(line)
		return !bytes.Equal(saved, m.memory.data[line*lineBytes:][:lineBytes])
	}
	return m.pc == c.pc && m.fp == c.fp && m.drawn == c.drawn && m.memory.size == c.size &&
		slices.Equal(m.stack[:len(c.stack)], c.stack) && slices.Equal(m.globals, c.globals) &&
		slices.Equal(m.handlers, c.handlers) && !slices.ContainsFunc(m.memory.dirty, hasChanged) && m.host.IsEquivalent(c.host)
}
