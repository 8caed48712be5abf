package chef_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

// The stock interpreter's line hook says which lines each case runs. The sources mark those that none does.
func TestCoverageIsThatOfTheStockInterpreter(t *testing.T) {
	const dir = "testdata/cover"
	inputs := []string{"0", "7", "2", "5"}
	for _, c := range []struct {
		engine, extension string
		stock             fetch.Program
	}{
		{"cpython", ".py", fetch.Python}, {"gpython", ".py", fetch.Python},
		{"lua5.4", ".lua", fetch.Lua54}, {"lua5.1", ".lua", fetch.Lua51}, {"gopher-lua", ".lua", fetch.Lua51},
	} {
		t.Run(c.engine, func(t *testing.T) {
			check := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			stock, err := fetch.Tool(t.Context(), c.stock, nil)
			check(err)
			type reach struct{ cases, first int }
			expected, options := map[string]reach{}, chef.Options{}
			for i, input := range slices.Backward(inputs) {
				out, err := command.Output(t.Context(), dir, []string{"PYTHONDONTWRITEBYTECODE=1"}, stock, "stock"+c.extension, input)
				check(err)
				for _, location := range slices.Compact(slices.Sorted(strings.FieldsSeq(out))) {
					expected[location] = reach{expected[location].cases + 1, i}
				}
				options.Saved = slices.Insert(options.Saved, 0, chef.Case{Args: []string{input}})
			}

			engine, err := chef.Open(t.Context(), c.engine, nil)
			check(err)
			defer func() { check(engine.Close()) }()
			suite, err := engine.Load(t.Context(), chef.Source{File: "cover_test" + c.extension, Dir: dir, Roots: []string{"."}})
			check(err)
			coverage, err := suite.Cover(t.Context(), 0, options)
			check(err)
			if coverage.Error != "" || len(coverage.Findings) > 0 || coverage.Tree.Root.Paths != len(inputs) {
				t.Fatalf("%+v", coverage)
			}
			got := map[string]reach{}
			for _, file := range coverage.Files {
				for number, line := range file.Lines {
					if !file.Standard && file.Name != "cover_test"+c.extension {
						got[fmt.Sprint(file.Name, ":", number)] = reach{line.Cases, line.First}
					}
				}
			}

			for _, name := range []string{"subject" + c.extension, "lazy" + c.extension} {
				source, err := os.ReadFile(filepath.Join(dir, name))
				check(err)
				for i, line := range strings.Split(string(source), "\n") {
					if location := fmt.Sprint(name, ":", i+1); strings.HasSuffix(line, " never") {
						expected[location] = reach{}
					} else if line == "end" {
						// The hook sees the return that ends a function, and the compilers position a closure differently.
						delete(expected, location)
						if got[location].cases > 0 {
							delete(got, location)
						}
					}
				}
			}
			if !maps.Equal(got, expected) {
				t.Errorf("lines, with their number of cases and the first:\n got %v\nwant %v", got, expected)
			}
		})
	}
}
