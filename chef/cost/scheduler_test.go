package cost_test

import (
	"math"
	"testing"

	"github.com/chef-symex/chef/chef/cost"
)

func TestScheduler_DividesCostByWeightWhateverTheTurnsCost(t *testing.T) {
	weights, turnCosts := []float64{0.6, 0.3, 0.1}, []cost.Cost{7, 1000, 90}
	scheduler, spent, total := make(cost.Scheduler, len(weights)), make([]float64, len(weights)), 0.0
	for total < 1e6 {
		task := scheduler.Pick(func(int) bool { return true })
		scheduler.Charge(task, turnCosts[task], weights[task])
		spent[task], total = spent[task]+float64(turnCosts[task]), total+float64(turnCosts[task])
	}
	for task, weight := range weights {
		if math.Abs(spent[task]/total-weight) > 0.01 {
			t.Errorf("task %d has the share %.3f, expected %.1f", task, spent[task]/total, weight)
		}
	}
}

func TestScheduler_GivesAnIdleTaskNoCredit(t *testing.T) {
	scheduler := make(cost.Scheduler, 2)
	if task := scheduler.Pick(func(int) bool { return false }); task != -1 {
		t.Fatalf("it picked task %d, which is not ready", task)
	}
	var turnCounts [2]int
	for turn := range 1100 {
		task := scheduler.Pick(func(task int) bool { return task == 0 || turn >= 1000 })
		scheduler.Charge(task, 1, 1)
		turnCounts[task]++
	}
	if turnCounts[1] < 49 || turnCounts[1] > 51 {
		t.Errorf("the task had %d of the 100 turns for which it was ready", turnCounts[1])
	}
}
