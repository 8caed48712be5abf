package chef

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
)

func TestAConstantOfAnotherLengthIsATokenOnEitherSide(t *testing.T) {
	engine, err := Open(t.Context(), "cpython", os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	suite, err := engine.Load(t.Context(), Source{File: "tokens_test.py", Dir: "testdata/search"})
	if err != nil {
		t.Fatal(err)
	}
	const cacheBytes, maxSteps = 64 << 20, 100_000_000
	executor, err := explore.New(explore.Target{Call: suite.GetTarget(0).GetCall(suite.clean, guest.Optimize, true)}, rand.New(rand.NewPCG(1, 0)), cacheBytes)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, token := range executor.Resume(t.Context(), explore.NewRootState(), maxSteps).Tokens {
		got = append(got, toText(token.Values))
	}
	for _, expected := range []string{"right", "left", "member", "right bytes", "left bytes"} {
		if !slices.Contains(got, expected) {
			t.Errorf("%q is not among %q", expected, got)
		}
	}
}

func toText(values []uint64) (s string) {
	for _, v := range values {
		s += string(rune(v))
	}
	return s
}
