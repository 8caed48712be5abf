package cpython_test

import (
	"math/rand/v2"
	"testing"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/input"
)

// The exit status is a digest of the order of each set. Its elements are has_reported apart by identity, so they stay symbolic.
const orderSource = `import os
@chef.given(chef.lists(chef.integers(-2**40, 2**40), min_size=12, max_size=12))
def test(numbers):
    items = [(n, 1) if i % 4 == 0 else n for i, n in enumerate(numbers)]
    first, second = set(items[:4]), {0, 8, 16}
    first.discard(items[1])
    first.add(items[4])
    second.update(items[3:])
    second.remove(8)
    second.add(items[1])
    digest = 0
    for result in first, second, first | second, second - first, first ^ second, second & {*items[:7]}, second.copy():
        for element in [result.pop(), *result]:
            digest = (digest * 31 + next((i for i, item in enumerate(items) if item is element), -1)) % 1_000_003
    os._exit(digest)
`

// A concrete run is the oracle, and TestHashesEqualStock compares that with stock CPython.
func TestExactOrderEqualsConcreteRun(t *testing.T) {
	d := loadSource(t, orderSource)
	clean, random := d.Snapshot(), rand.New(rand.NewPCG(5, 6))
	runOnVM := func(flags uint64, in input.Input) guest.Outcome {
		call := explore.Call{
			Module: must(compiledImage()).Module, Memory: clean.GetMemory(), Globals: clean.Globals, Host: clean.Host,
			Export: guest.ExportRun, Args: []uint64{0, flags},
		}
		return must(explore.New(explore.Target{Call: call}, random, 64<<20)).Resume(t.Context(), explore.NewSeedState(in), 1e8).Outcome
	}
	inexactCount := 0
	for range 6 {
		in := input.Input{0}
		for range 12 {
			in = append(in, random.Uint64N(1<<41))
		}
		d.Restore(clean)
		expected := d.Run(t.Context(), 0, in, 0)
		exact, inexact := runOnVM(guest.Optimize|guest.ExactOrder, in), runOnVM(guest.Optimize, in)
		expect(t, "statuses", []guest.Status{expected.Status, exact.Status}, []guest.Status{guest.Exited, guest.Exited})
		expect(t, "digest", exact.Key, expected.Key)
		expect(t, "orders", []guest.Order{expected.Orders, exact.Orders, inexact.Orders}, []guest.Order{0, 0, guest.SymbolicOrder})
		if inexact.Key != expected.Key {
			inexactCount++
		}
	}
	if inexactCount == 0 {
		t.Error("the order is exact without the flag too, so no key was symbolic")
	}
}
