package chef_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/internal/seeded"
)

func generateInput(random *rand.Rand) input.Input {
	in := make(input.Input, random.IntN(600))
	for i := range in {
		in[i] = random.Uint64() >> seeded.Pick(random, 0, 0, 44, 56, 62)
	}
	return in
}

func TestEncode_InvertsDescribe(t *testing.T) {
	for _, c := range []struct{ engine, file string }{
		{"cpython", "common_test.py"}, {"cpython", "cpython_test.py"}, {"gpython", "common_test.py"},
		{"lua5.4", "encode_test.lua"}, {"lua5.1", "encode_test.lua"}, {"gopher-lua", "encode_test.lua"},
	} {
		t.Run(c.engine+"/"+c.file, func(t *testing.T) {
			suite := loadSuite(t, c.engine, chef.Source{Dir: "testdata/encode", File: c.file})
			for index, test := range suite.Tests {
				runner, err := suite.Runner(t.Context(), index, 0)
				requireNoError(t, err)
				seeded.Run(t, 25, func(random *rand.Rand) {
					expected, err := runner.Describe(t.Context(), generateInput(random))
					requireNoError(t, err)
					in, err := runner.Encode(t.Context(), expected)
					requireNoError(t, err)
					actual, err := runner.Describe(t.Context(), in)
					requireNoError(t, err)
					if in == nil || len(expected) != len(test.Parameters) || !slices.Equal(actual, expected) {
						t.Errorf("%s: %q was encoded as %v, which gives %q", test.Name, expected, in, actual)
					}
				})
				requireNoError(t, runner.Close())
			}
		})
	}
}

// Each test fails on its example alone.
func TestEncode_InvertsComposites(t *testing.T) {
	suite := loadSuite(t, "cpython", chef.Source{Dir: "testdata/encode", File: "composites_test.py"})
	for index, test := range suite.Tests {
		runner, err := suite.Runner(t.Context(), index, 0)
		requireNoError(t, err)
		in, err := runner.Encode(t.Context(), test.Examples[0])
		requireNoError(t, err)
		args, err := runner.Describe(t.Context(), in)
		requireNoError(t, err)
		if f, err := runner.Replay(t.Context(), chef.Case{Args: args}); f == nil || f.Type != "AssertionError" {
			t.Errorf("%s: the example was encoded as %v, which gives %q and the error %v", test.Name, in, args, err)
		}
		requireNoError(t, runner.Close())
	}
}

func TestEncode_RefusesValuesOutsideBounds(t *testing.T) {
	pythonArgs := [][]string{
		{"''", "'a'", "True", "0"}, {"''", "'ac'", "True", "0"}, {"''", "'aaaaaa'", "True", "0"},
		{"''", "'aa'", "1", "0"}, {"0", "'aa'", "True", "0"}, {"''", "'aa'", "True", "2**200"},
	}
	luaArgs := [][]string{
		{`""`, `"a"`, "true", "0", "2^40"}, {`""`, `"ac"`, "true", "0", "2^40"}, {`""`, `"aa"`, "1", "0", "2^40"},
		{`""`, `"aa"`, "true", "0.5", "2^40"}, {`""`, `"aa"`, "true", "0", "0"}, {"{}", `"aa"`, "true", "0", "2^40"},
	}
	for _, c := range []struct {
		engine, file string
		calls        [][]string
	}{{"cpython", "common_test.py", pythonArgs}, {"gpython", "common_test.py", pythonArgs}, {"lua5.4", "encode_test.lua", luaArgs}} {
		t.Run(c.engine, func(t *testing.T) {
			runner, err := loadSuite(t, c.engine, chef.Source{Dir: "testdata/encode", File: c.file}).Runner(t.Context(), 0, 0)
			requireNoError(t, err)
			defer runner.Close() //nolint:errcheck // it only unmaps memory
			for _, args := range c.calls {
				if in, err := runner.Encode(t.Context(), args); in != nil || err != nil {
					t.Errorf("%q gave the input %v and the error %v", args, in, err)
				}
			}
		})
	}
}

func TestEncodeSamples_ConvertsLargestSampleUnderLowStepLimit(t *testing.T) {
	const maxSteps = 100_000
	suite := loadSuite(t, "lua5.4", chef.Source{Dir: "testdata/encode", File: "long_test.lua"})
	expected := bytes.Repeat([]byte("sample\n\xff"), chef.MaxSampleSize/8)
	encoded, err := suite.EncodeSamples(t.Context(), 0, [][]byte{expected})
	requireNoError(t, err)
	if encoded[0].Input == nil {
		t.Fatalf("the sample was left out: %s", encoded[0].Mismatch)
	}
	runner, err := suite.Runner(t.Context(), 0, maxSteps)
	requireNoError(t, err)
	defer runner.Close() //nolint:errcheck // it only unmaps memory
	args, err := runner.Describe(t.Context(), encoded[0].Input.Unpack())
	requireNoError(t, err)
	if args == nil {
		t.Fatal("Describe returned no arguments")
	}
	actual, err := runner.ExtractSample(t.Context(), args)
	requireNoError(t, err)
	if !bytes.Equal(actual, expected) {
		t.Errorf("the extracted sample of %d bytes differs from the original of %d", len(actual), len(expected))
	}
}
