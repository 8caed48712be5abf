package corpus_test

import (
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/chef-symex/chef/chef/corpus"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
)

func TestOnlyAnEqualInputIsADuplicate(t *testing.T) {
	var recent corpus.RecentSet
	for n := range uint64(10_000) {
		if in := (input.Input{n % 10, n / 10 % 10, n / 100}); !recent.Add(in) || recent.Add(in) {
			t.Fatalf("%v is taken for another input", in)
		}
	}
}

func TestConcurrentAppendsKeepEachCaseAndOneOfEachToken(t *testing.T) {
	const writerCount, eventCount = 8, 200
	var log corpus.Corpus
	var writers sync.WaitGroup
	for range writerCount {
		writers.Go(func() {
			for n := range uint64(eventCount) {
				log.Append(corpus.Event{Case: &result.Case{Input: input.Input{n}}})
				log.Append(corpus.Event{Token: &corpus.Token{Values: []uint64{n}}})
			}
		})
	}
	writers.Wait()
	if inputCount, total := len(log.GetInputs()), len(log.GetEvents()); inputCount != writerCount*eventCount || total != inputCount+eventCount {
		t.Errorf("the log has %d inputs in %d events", inputCount, total)
	}
}

func TestPreferNewInputs_PicksTheNewestFragmentsMoreOften(t *testing.T) {
	const fragmentCount, newCount, pickCount = 1000, 32, 3000
	pool := corpus.NewPool(new(corpus.DefaultParams()), rand.New(rand.NewPCG(1, 0)))
	for index := range uint64(fragmentCount) {
		pool.AddFragment(input.Sample{Input: input.Input{index}, Fields: []input.Field{{}}})
	}
	hitCount := 0
	for range pickCount {
		if pool.PickFragment().Input[0] >= fragmentCount-newCount {
			hitCount++
		}
	}
	if hitCount < pickCount/4 {
		t.Errorf("%d of %d picks are among the newest %d", hitCount, pickCount, newCount)
	}
}

func TestWeighTokensBySite_KeepsALargeTableFromDisplacingOtherTokens(t *testing.T) {
	const keyCount, pickCount = 1000, 10_000
	pool := corpus.NewPool(new(corpus.DefaultParams()), rand.New(rand.NewPCG(1, 0)))
	for value := range uint64(keyCount + 1) {
		pool.AddToken(corpus.Token{Values: []uint64{value}, Site: value / keyCount})
	}
	hitCount := 0
	for range pickCount {
		hitCount += int(pool.PickToken()[0] / keyCount)
	}
	if hitCount < 10*pickCount/keyCount {
		t.Errorf("%d of %d picks are the one token of another site", hitCount, pickCount)
	}
}

func TestKeepSmallestInputs_ReplacesTheParentOfAnEdgeByASmallerOne(t *testing.T) {
	const pickCount = 1000
	pool := corpus.NewPool(new(corpus.DefaultParams()), rand.New(rand.NewPCG(1, 0)))
	var tape input.Tape
	for index, length := range []uint64{60, 58, 10, 40} {
		tape.Reset(input.Input{length})
		tape.DrawSequence(0, 60, []input.Range{{High: 255}})
		pool.RecordRun(&tape, []uint16{7}, 1)
		if index == 0 {
			pool.AddParent(tape.CopySample(), 1)
		}
	}
	counts := map[uint64]int{}
	for range pickCount {
		counts[pool.PickParent().Input[0]]++
	}
	if len(counts) != 2 || counts[10] < pickCount/3 {
		t.Errorf("the picks by length are %v, expected the first parent and the smallest input", counts)
	}
}
