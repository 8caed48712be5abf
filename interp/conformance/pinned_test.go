package conformance_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/internal/command"
	"github.com/chef-symex/chef/internal/fetch"
)

// TestPinned runs a sample of each suite on the VM, with the optimizations on and with symbolic literals.
//
// A harness adds a+b to each literal, where a and b are draws that the input sets to zero. No branch can narrow the
// domain of either draw, so the value stays symbolic to the end.
func TestPinned(t *testing.T) {
	for _, s := range suites {
		t.Run(s.recipe.Name, func(t *testing.T) {
			original, files := s.fetch(t)
			files = slices.DeleteFunc(files, func(file string) bool { return !matchesAny(s.sample, file) })
			dir := pinLiterals(t, s, original, selectFiles(files, s.quickSample))
			e, r, forks := compileEngine(t, s.recipe), newResultChecker(t, s.recipe.Name+"-pinned"), map[string]int{}
			r.runFiles(t, files, s.quickSample, func(t *testing.T, file string) {
				l := e.load(t, s.harness, dir, file, true)
				runSymbolically := l.newSymbolicRunner(t, forks)
				for i, name := range l.cases {
					if r.isSlow(name) {
						continue
					}
					// The rewrite breaks a case that depends on a literal's identity or source location, so wazero is
					// the oracle.
					concrete := l.run(t, i, 100*s.pinnedSteps)
					if concrete.Status == guest.Rejected || concrete.Status == guest.OutOfSteps || concrete.Status == guest.Trapped && concrete.Limit != "" {
						r.counts["skipped"]++
						continue
					}
					switch result := runSymbolically(i, s.pinnedSteps); {
					case result.Status == guest.OutOfSteps:
						r.counts["truncated"]++
					case (concrete.Status == guest.Exited || concrete.Status == guest.Oversized) && result.description == concrete.description:
						r.counts["failed as on wazero"]++
					default:
						result.description += ", and on wazero " + concrete.description
						r.check(t, name, result)
					}
				}
			})
			for function := range strings.FieldsSeq(s.patched) {
				matchesFunction := func(name string) bool { return strings.HasSuffix(name, function) }
				if r.unfiltered && !slices.ContainsFunc(slices.Collect(maps.Keys(forks)), matchesFunction) {
					t.Errorf("%s did not fork on symbolic data; the functions that forked are: %v", function, forks)
				}
			}
		})
	}
}

// pinLiterals returns a copy of a suite in which, for these files, each literal goes through the harness.
func pinLiterals(t *testing.T, s suite, original string, files []string) (dir string) {
	dir = t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(original)))
	program, script := fetch.Python, "pin.py"
	if s.recipe.Language == "lua" {
		program, script = fetch.Lua54, "pin.lua"
	}
	stock, err := fetch.Tool(t.Context(), program, os.Stderr)
	must(t, err)
	args := []string{filepath.Join("testdata", script)}
	if s.sources != nil {
		files = s.sources(files)
	}
	for _, file := range files {
		args = append(args, filepath.Join(dir, file))
	}
	_, err = command.Output(t.Context(), "", nil, stock, args...)
	must(t, err)
	return dir
}
