// Package seeded runs random tests that can be replayed.
//
// A test runs a fixed list of seeds. CHEF_LONG=1 runs a hundred times as many, all new, and CHEF_SEED=N only that one.
package seeded

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

const longFactor = 100

// Run calls round for each seed, until one fails.
func Run(t *testing.T, rounds int, round func(*rand.Rand)) {
	t.Helper()
	seed := uint64(1)
	if os.Getenv("CHEF_LONG") == "1" {
		seed, rounds = rand.Uint64N(1<<40), rounds*longFactor
	}
	if text := os.Getenv("CHEF_SEED"); text != "" {
		var err error
		seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatal("CHEF_SEED:", err)
		}
		rounds = 1
	}
	t.Logf("%d seeds from %d", rounds, seed)
	// Deferred, so that a panic or a fatal error names its seed too.
	defer func() {
		if rounds > 0 {
			t.Logf("replay with CHEF_SEED=%d", seed)
		}
	}()
	for ; rounds > 0; rounds, seed = rounds-1, seed+1 {
		round(rand.New(rand.NewPCG(seed, 0)))
		if t.Failed() {
			return
		}
	}
}

// Pick returns one of the values.
func Pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }
