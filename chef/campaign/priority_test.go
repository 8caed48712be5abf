package campaign

import (
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/cost"
)

func TestSelectEntry_FavoursGainsAndStarvesNoTest(t *testing.T) {
	gaining, plateaued := &entry{usage: Usage{GainCount: 5}}, &entry{}
	c := campaign{entries: []*entry{plateaued, gaining}}
	for range 1000 {
		c.selectEntry().usage.Cost += cost.Second
	}
	if gaining.usage.Cost < 10*plateaued.usage.Cost || plateaued.usage.Cost < 50*cost.Second {
		t.Errorf("the gaining test got the cost %d, and the other %d", gaining.usage.Cost, plateaued.usage.Cost)
	}
}

func TestSelectEntry_SharesTimeByWeightAndByEdgesThatNoOtherTestHas(t *testing.T) {
	main, trivial := &entry{usage: Usage{Weight: 100}}, &entry{usage: Usage{Weight: 1}}
	repeating, gaining := &entry{usage: Usage{Weight: 10, GainCount: 64}}, &entry{usage: Usage{Weight: 10, GainCount: 64, FirstGainCount: 64}}
	c := campaign{entries: []*entry{trivial, repeating, gaining, main}}
	for range 100 {
		c.selectEntry().usage.Elapsed += time.Second
	}
	if trivial.usage.Elapsed > time.Second || main.usage.Elapsed < 40*time.Second || gaining.usage.Elapsed < 3*repeating.usage.Elapsed {
		t.Errorf("got the times: main %v, trivial %v, gaining %v, repeating %v",
			main.usage.Elapsed, trivial.usage.Elapsed, gaining.usage.Elapsed, repeating.usage.Elapsed)
	}
}
