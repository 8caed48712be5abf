package cost

// Scheduler divides cost among up to 64 tasks in proportion to their weights, by stride scheduling. Each element is a
// task's pass: the cost that it has been charged, divided by its weight.
type Scheduler []float64

// Pick returns the task with the lowest pass of those that are ready, or -1. It calls isReady in that order, until
// one is. A task that is not ready saves up no time.
func (passes Scheduler) Pick(isReady func(task int) bool) int {
	var skipped uint64
	for range passes {
		lowest := -1
		for task, pass := range passes {
			if skipped>>task&1 == 0 && (lowest < 0 || pass < passes[lowest]) {
				lowest = task
			}
		}
		if !isReady(lowest) {
			skipped |= 1 << lowest
			continue
		}
		for task := range passes {
			passes[task] = max(passes[task], passes[lowest])
		}
		return lowest
	}
	return -1
}

// Charge adds to a task's pass. weight must be above zero.
func (passes Scheduler) Charge(task int, spent Cost, weight float64) {
	passes[task] += float64(spent) / weight
}
