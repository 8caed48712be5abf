package cpython_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/internal/fetch"
)

const snippetDir = "testdata/snippets"

// The indexes of the tests in snippets_test.py.
const printResult, execute, executeAllowingMemoryError = "0", "1", "2"

type snippet struct{ expectation, code string }

// readSnippets reads one of the tables in snippetDir. If isLabeled, each line starts with an expectation and " | ".
func readSnippets(file string, isLabeled bool) (snippets []snippet) {
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(snippetDir, file))))) {
		s := snippet{code: strings.ReplaceAll(strings.TrimSpace(line), `\n`, "\n")}
		if s.code == "" || s.code[0] == '#' {
			continue
		}
		if isLabeled {
			s.expectation, s.code, _ = strings.Cut(s.code, " | ")
		}
		snippets = append(snippets, s)
	}
	return snippets
}

// snippetRunner runs each snippet from the state after import.
type snippetRunner struct {
	*driver
	clean *native.Snapshot
}

func loadSnippets(t *testing.T, hashSeed uint32, earlierRequest ...string) snippetRunner {
	d := bootDriverWith(t, snippetDir, func(config host.Config) *host.State {
		config.Home = host.ToGuestPath(t.TempDir())
		config.Env = append(config.Env, "HOME="+config.Home)
		return host.New(config).WithHashSeed(hashSeed)
	})
	if len(earlierRequest) > 0 {
		expect(t, "error", d.request(nil, earlierRequest...).Error, "")
	}
	d.load("snippets_test.py")
	expect(t, "observations of the load", fmt.Sprint(d.last.Orders, d.last.Unmodeled), "0")
	return snippetRunner{d, d.Snapshot()}
}

func (r snippetRunner) run(test, code string) guest.Outcome {
	r.Restore(r.clean)
	_, outcome := r.Serve(r.t.Context(), nil, 0, "call", test, strconv.Quote(code))
	return outcome
}

func evaluateOnStock(t *testing.T, snippets []snippet, hashSeed uint32) (results []string) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the oracle is stock CPython on x86-64 Linux")
	}
	var codes []string
	for _, s := range snippets {
		codes = append(codes, s.code)
	}
	python := exec.CommandContext(t.Context(), must(fetch.Tool(t.Context(), fetch.Python, os.Stderr)), "-B", "-X", "utf8", snippetDir+"/snippets.py")
	python.Env = append(os.Environ(), "TZ=UTC", fmt.Sprint("PYTHONHASHSEED=", hashSeed))
	python.Stdin, python.Stderr = bytes.NewReader(must(json.Marshal(codes))), os.Stderr
	must(0, json.Unmarshal(must(python.Output()), &results))
	expect(t, "result count", len(results), len(snippets))
	return results
}

func compareWithStock(t *testing.T, file string, hashSeed uint32) {
	snippets, r := readSnippets(file, false), loadSnippets(t, hashSeed)
	for i, expected := range evaluateOnStock(t, snippets, hashSeed) {
		outcome := r.run(printResult, snippets[i].code)
		expect(t, snippets[i].code, string(r.Host.Stdout().Bytes), expected)
		expect(t, snippets[i].code+": limit and unmodeled operation", outcome.Limit+outcome.Unmodeled, "")
	}
}

func TestHashesEqualStock(t *testing.T) {
	for _, hashSeed := range []uint32{0, 1, 1<<32 - 1} {
		compareWithStock(t, "hashes.txt", hashSeed)
	}
}

func TestPlatformEqualsStock(t *testing.T) { compareWithStock(t, "linux.txt", 0) }

func TestModulesEqualStock(t *testing.T) { compareWithStock(t, "modules.txt", 0) }

func TestTimeZonesEqualStock(t *testing.T) { compareWithStock(t, "time_zones.txt", 0) }

func TestInexactFunctionsEqualStockOrAreUnmodeled(t *testing.T) {
	var snippets []snippet
	for call := range strings.FieldsSeq("exp(x) log(x) log2(x) sin(x) cos(-x) tan(x) asin(x/30) acos(-x/30) atan(x) atan2(x,-3) pow(x,-2.5)") {
		for i := range 40 {
			snippets = append(snippets, snippet{code: fmt.Sprintf("x = %d / 7\nmath.%s", 5*i+1, call)})
		}
	}
	r, unmodeledCount := loadSnippets(t, 0), 0
	for i, expected := range evaluateOnStock(t, snippets, 0) {
		if r.run(printResult, snippets[i].code).Unmodeled != "" {
			unmodeledCount++
			continue
		}
		expect(t, snippets[i].code, string(r.Host.Stdout().Bytes), expected)
	}
	if unmodeledCount == 0 || unmodeledCount > len(snippets)/8 {
		t.Errorf("%d of %d results are unmodeled", unmodeledCount, len(snippets))
	}
}

func TestOversizedAllocationEndsTheRun(t *testing.T) {
	snippets, r := readSnippets("oversized.txt", false), loadSnippets(t, 0)
	for i, stockResult := range evaluateOnStock(t, snippets, 0) {
		code := snippets[i].code
		expect(t, code+" on stock", stockResult, "raises MemoryError()")
		// test_print_result catches MemoryError.
		outcome := r.run(printResult, code)
		if outcome.Status != guest.Oversized || outcome.Key <= guest.MaxAllocation {
			t.Errorf("%s: %+v", code, outcome)
		}
		outcome = r.run(executeAllowingMemoryError, code+"\nassert False")
		if outcome.Status != guest.Passed || outcome.Limit != "" || outcome.Unmodeled == "" {
			t.Errorf("%s, with MemoryError allowed: %+v", code, outcome)
		}
	}
}

func TestObservedOrders(t *testing.T) {
	kinds := map[string]guest.Order{"none": 0, "seeded": guest.SeededOrder, "address": guest.AddressOrder, "listing": guest.ListingOrder}
	r := loadSnippets(t, 0)
	for _, s := range readSnippets("orders.txt", true) {
		expected := guest.Outcome{Status: guest.Passed, Observations: guest.Observations{Orders: kinds[s.expectation]}}
		actual := r.run(execute, s.code)
		actual.Steps, actual.ReadClock, actual.ReadFileTime, actual.DependsOnClock = 0, false, false, false
		expect(t, s.code, actual, expected)
	}
}

func TestUnmodeledOperationsAndLimits(t *testing.T) {
	t.Setenv("CHEF_PRESENT", "1")
	r := loadSnippets(t, 0)
	for _, s := range readSnippets("unmodeled.txt", true) {
		outcome := r.run(execute, s.code)
		kind, name, _ := strings.Cut(s.expectation, " ")
		isExpected := map[string]bool{
			"limit":     outcome.Status == guest.Failed && strings.Contains(outcome.Limit, name),
			"unmodeled": outcome.Status == guest.Passed && outcome.Limit == "" && strings.Contains(outcome.Unmodeled, name),
			"none":      outcome.Status == guest.Passed && outcome.Limit+outcome.Unmodeled == "",
			"finding":   outcome.Status == guest.Failed && outcome.Limit == "",
		}[kind]
		if !isExpected {
			t.Errorf("%s: expected %s, got %+v", s.code, s.expectation, outcome)
		}
	}
}

func TestVersionLimits(t *testing.T) {
	for _, minor := range []string{"8", "11", "13", "14", "15"} {
		r := loadSnippets(t, 0, "version", "3."+minor)
		for _, s := range readSnippets("versions.txt", true) {
			outcome := r.run(execute, s.code)
			namesVersion := strings.Contains(outcome.Limit, "Python 3."+minor+" has")
			isLimit := slices.Contains(strings.Fields(s.expectation), minor)
			if outcome.Status != guest.Failed || namesVersion != isLimit || !isLimit && outcome.Limit != "" {
				t.Errorf("%s in 3.%s: %+v", s.code, minor, outcome)
			}
		}
	}
}

// The table of missing names must be generated again when the image loses a name.
func TestEveryStockNameIsPresentOrListed(t *testing.T) {
	const listNames = `import importlib, warnings; warnings.simplefilter("ignore"); names = []
for module in sorted(sys.stdlib_module_names - {"antigravity", "idlelib", "this", "turtledemo"}):
    try: names += [f"{module}.{name}" for name, value in vars(importlib.import_module(module)).items() if name[0] != "_" and type(value) is not type(sys)]
    except ImportError: pass
" ".join(names)`
	names := evaluateOnStock(t, []snippet{{code: listNames}}, 0)[0]
	if strings.Count(names, " ") < 5000 {
		t.Fatalf("stock CPython listed %.200s", names)
	}
	r := loadSnippets(t, 0)
	r.run(printResult, `import _chef, importlib, warnings; warnings.simplefilter("ignore")
def is_known(module, name):
    if _chef.find_missing_name(module)[0] or _chef.find_missing_name(f"{module}.{name}")[0]: return True
    return hasattr(importlib.import_module(module), name)
[name for name in `+names+`.split() if not is_known(*name.split("."))]`)
	expect(t, "unknown names", string(r.Host.Stdout().Bytes), "[]")
}
