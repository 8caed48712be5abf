package chef_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/internal/seeded"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/internal/fetch"
)

// language holds the formats that write a module of subjects, a test of each, and their inputs.
type language struct {
	extension                    string
	function, step, footer       string
	testHeader, test             string
	text, bytes, integers, lists string
	list                         string
	// characters splits an alphabet, and quote writes a string.
	characters func(string) []string
	quote      func(string) string
}

var python = language{
	extension: ".py", function: "def %s(s):\n%s\n", step: "    s = %s(s)\n",
	testHeader: "import chef\nimport subjects\n", test: "@chef.given(%[2]s)\ndef test_%[1]s(s):\n    subjects.%[1]s(s)\n",
	text: "chef.text(alphabet=%s, max_size=%d)", bytes: "chef.binary(max_size=1)", integers: "chef.integers(%d, %d)",
	lists: "chef.lists(%s, max_size=%d)", list: "[%s]",
	characters: func(s string) []string { return strings.Split(s, "") },
	quote:      strconv.Quote,
}

var lua = language{
	extension: ".lua", function: "function M.%s(s)\n%send\n", step: "  s = M.%s(s)\n", footer: "return M\n",
	testHeader: "local chef, subjects = require 'chef', require 'subjects'\n", test: "chef.test('%[1]s', %[2]s, subjects.%[1]s)\n",
	text: "chef.string{alphabet = %s, max_size = %d}", bytes: "chef.string{max_size = 1}", integers: "chef.integer{%d, %d}",
	lists: "chef.list(%s, {max_size = %d})", list: "{%s}",
	characters: func(s string) (all []string) {
		for i := range len(s) {
			all = append(all, s[i:i+1])
		}
		return all
	},
	quote: func(s string) (escaped string) {
		for _, b := range []byte(s) {
			escaped += fmt.Sprintf(`\%03d`, b)
		}
		return `"` + escaped + `"`
	},
}

// target is an engine, its files of subjects in testdata/paths, and the stock interpreter that it must agree with.
// The Go interpreters cannot trace, so their subjects keep to what they share with the C ones.
type target struct {
	engine string
	language
	stock    fetch.Program
	files    []string
	composed int
}

var targets = []target{
	{"cpython", python, fetch.Python, []string{"python", "cpython"}, 12},
	{"gpython", python, fetch.Python, []string{"python"}, 2},
	{"lua5.1", lua, fetch.Lua51, []string{"lua", "puc"}, 8},
	{"lua5.4", lua, fetch.Lua54, []string{"lua", "puc", "lua54"}, 8},
	{"gopher-lua", lua, fetch.Lua51, []string{"lua"}, 3},
}

// subject is a function of one argument, s, on a small domain. One that takes a text returns a text.
type subject struct {
	name, body string
	kind       string
	alphabet   string
	low, high  int64
	size       int
}

var subjectHeader = regexp.MustCompile(`(?m)^== `)

// read gives the subjects, and the code before them. Each starts with one of these lines:
//
//	== NAME text "ALPHABET" SIZE
//	== NAME bytes
//	== NAME integers LOW HIGH
//	== NAME lists LOW HIGH SIZE
func (e target) read(t *testing.T) (prelude string, subjects []subject) {
	for _, file := range e.files {
		data, err := os.ReadFile(filepath.Join("testdata", "paths", file+".txt"))
		requireNoError(t, err)
		sections := subjectHeader.Split(string(data), -1)
		prelude += sections[0]
		for _, section := range sections[1:] {
			var s subject
			header, body, _ := strings.Cut(section, "\n")
			switch s.body = body; strings.Fields(header)[1] {
			case "text":
				_, err = fmt.Sscanf(header, "%s %s %q %d", &s.name, &s.kind, &s.alphabet, &s.size)
			case "bytes":
				_, err = fmt.Sscan(header, &s.name, &s.kind)
			case "integers":
				_, err = fmt.Sscan(header, &s.name, &s.kind, &s.low, &s.high)
			default:
				_, err = fmt.Sscan(header, &s.name, &s.kind, &s.low, &s.high, &s.size)
			}
			requireNoError(t, err)
			subjects = append(subjects, s)
		}
	}
	return prelude, subjects
}

// listSequences returns every list of the elements, up to a size.
func listSequences(elements []string, size int) [][]string {
	all := [][]string{nil}
	for i := 0; i < len(all) && len(all[i]) < size; i++ {
		for _, element := range elements {
			all = append(all, append(slices.Clone(all[i]), element))
		}
	}
	return all
}

// domain gives the source of a subject's input, and a literal for each of its values.
func (l language) domain(s subject) (input string, literals []string) {
	switch s.kind {
	case "text":
		for _, word := range listSequences(l.characters(s.alphabet), s.size) {
			literals = append(literals, l.quote(strings.Join(word, "")))
		}
		return fmt.Sprintf(l.text, l.quote(s.alphabet), s.size), literals
	case "bytes":
		prefix := map[string]string{".py": "b"}[l.extension]
		for b := range 256 {
			literals = append(literals, prefix+l.quote(string([]byte{byte(b)})))
		}
		return l.bytes, append(literals, prefix+`""`)
	}
	var numbers []string
	for n := s.low; n <= s.high; n++ {
		numbers = append(numbers, fmt.Sprint(n))
	}
	input = fmt.Sprintf(l.integers, s.low, s.high)
	if s.kind == "integers" {
		return input, numbers
	}
	for _, list := range listSequences(numbers, s.size) {
		literals = append(literals, fmt.Sprintf(l.list, strings.Join(list, ", ")))
	}
	return fmt.Sprintf(l.lists, input, s.size), literals
}

// compose chains some subjects that take a text, on characters from their alphabets.
func (l language) compose(random *rand.Rand, name string, subjects []subject) subject {
	const characters, size = 4, 3
	// The real hash of a longer text is too hard for the solver.
	subjects = slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return s.kind != "text" || strings.Contains(s.name, "hash") })
	var pool []string
	s := subject{name: name, kind: "text", size: size}
	for range 2 + random.IntN(2) {
		piece := seeded.Pick(random, subjects...)
		s.body, pool = s.body+fmt.Sprintf(l.step, piece.name), append(pool, l.characters(piece.alphabet)...)
	}
	slices.Sort(pool)
	pool = slices.Compact(pool)
	random.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	s.alphabet = strings.Join(pool[:min(characters, len(pool))], "")
	return s
}

// project is a directory with some subjects and their tests, loaded.
type project struct {
	target
	dir   string
	suite *chef.Suite
}

func (e target) write(t *testing.T, prelude string, subjects []subject) project {
	module, tests, dir := prelude, e.testHeader, t.TempDir()
	for _, s := range subjects {
		input, _ := e.domain(s)
		module, tests = module+fmt.Sprintf(e.function, s.name, s.body), tests+fmt.Sprintf(e.test, s.name, input)
	}
	requireNoError(t, os.WriteFile(filepath.Join(dir, "subjects"+e.extension), []byte(module+e.footer), 0o644))
	requireNoError(t, os.WriteFile(filepath.Join(dir, "paths_test"+e.extension), []byte(tests), 0o644))
	return project{e, dir, loadSuite(t, e.engine, chef.Source{File: "paths_test" + e.extension, Dir: dir, Roots: []string{dir}})}
}

// check compares an exhausted search with a run of every input on the stock interpreter, and returns the paths.
func (p project) check(t *testing.T, s subject, options chef.Options) int {
	t.Helper()
	options.KeepPaths = true
	result := explore(t, p.suite, s.name, options)
	input, domain := p.domain(s)
	cases, findings := listFirstArguments(result)
	runs := runOnStock(t, p.stock, "stock"+p.extension, p.dir, "subjects", s.name, slices.Concat(domain, cases, findings))
	all, covered, found := runs[:len(domain)], runs[len(domain):][:len(cases)], runs[len(domain)+len(cases):]

	var faults []string
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	traces, failures := map[string]bool{}, map[string]bool{"": true}
	for i, run := range found {
		failures[run.failure] = true
		if run.failure == "" || p.extension == ".py" && run.failure != result.Findings[i].Type {
			fault("%s is reported as %s, and gives %q on stock", findings[i], result.Findings[i].Type, run.failure)
		}
	}
	for i, run := range all {
		if !traces[run.trace] && !slices.ContainsFunc(covered, func(c stockRun) bool { return c.trace == run.trace }) {
			fault("no case takes the path of %s", domain[i])
		}
		if !failures[run.failure] {
			fault("no finding shows the %s of %s", run.failure, domain[i])
		}
		traces[run.trace], failures[run.failure] = true, true
	}
	for i, run := range covered {
		if !traces[run.trace] {
			fault("the case %s is outside the domain", cases[i])
		}
	}
	// A feature that Chef adds to an interpreter is explored in full, and proves nothing about the stock one.
	isComplete := result.Exhausted || len(result.Gaps) == 1 && strings.HasSuffix(result.Gaps[0], "str.rfind, which stock gpython lacks")
	if !isComplete || result.HLPaths != len(traces) || len(faults) > 0 {
		t.Errorf("%s on %s has %d paths, and the search gave %d, %s %q, with the options %+v\n%s\n%s", s.name, input, len(traces),
			result.HLPaths, result.Reason, result.Gaps, options, strings.Join(faults[:min(len(faults), 5)], "\n"), s.body)
	}
	return len(traces)
}

var mergings = []chef.Merging{{Merge: chef.MergeStatic}, {Merge: chef.MergeDynamic}}

// listVariants lists ways to search, which must all give the same paths.
func listVariants() []chef.Options {
	all := []chef.Options{{NoMutate: true, Jobs: 2}, {}, {Jobs: 2}, {NoMutate: true, Jobs: 4, Strategy: "dfs"}}
	for _, merging := range mergings {
		all = append(all, chef.Options{NoMutate: true, Jobs: 2, Merging: merging})
	}
	for _, strategy := range cupa.Names {
		all = append(all, chef.Options{NoMutate: true, Strategy: strategy})
	}
	return all
}

func runOnEachTarget(t *testing.T, test func(t *testing.T, e target, prelude string, subjects []subject)) {
	for _, e := range targets {
		t.Run(e.engine, func(t *testing.T) {
			prelude, subjects := e.read(t)
			test(t, e, prelude, subjects)
		})
	}
}

func TestPathsEqualBruteForce(t *testing.T) {
	runOnEachTarget(t, func(t *testing.T, e target, prelude string, subjects []subject) {
		p := e.write(t, prelude, subjects)
		for _, s := range subjects {
			t.Run(s.name, func(t *testing.T) {
				if p.check(t, s, chef.Options{NoMutate: true}) < 2 {
					t.Error("a subject with one path shows nothing")
				}
				p.check(t, s, chef.Options{NoMutate: true, Merging: mergings[0]})
			})
		}
	})
}

func TestPathsDoNotDependOnTheOptions(t *testing.T) {
	runOnEachTarget(t, func(t *testing.T, e target, prelude string, subjects []subject) {
		// Without the patches, each symbolic string goes to the solver through its hash. So those domains are smaller.
		search, table := subjects[0], subjects[1]
		shortSearch := search
		shortSearch.name, shortSearch.size, table.size = "short_search", 2, 1
		p := e.write(t, prelude, []subject{search, shortSearch, table})
		for _, options := range listVariants() {
			p.check(t, search, options)
		}
		p.check(t, shortSearch, chef.Options{NoMutate: true, NoOptimize: true})
		p.check(t, table, chef.Options{NoMutate: true, NoOptimize: true})
	})
}

func TestPathsOfComposedFunctionsEqualBruteForce(t *testing.T) {
	runOnEachTarget(t, func(t *testing.T, e target, prelude string, subjects []subject) {
		seeded.Run(t, 1, func(random *rand.Rand) {
			var composed []subject
			for i := range e.composed {
				composed = append(composed, e.compose(random, fmt.Sprint("composed", i), subjects))
			}
			p := e.write(t, prelude, slices.Concat(subjects, composed))
			for _, s := range composed {
				options := seeded.Pick(random, listVariants()...)
				options.Seed = random.Uint64()
				p.check(t, s, options)
			}
		})
	})
}
