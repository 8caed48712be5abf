package store

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef/input"
	"github.com/chef-symex/chef/chef/result"
)

var (
	header = Header{Key: Key{"tests/a_test.py", "test_a"}, Engine: "cpython"}
	test   = result.Test{Parameters: []string{"text"}, Bounds: []string{"text(max_size=4)"}}
)

const headerText = `{"version":1,"file":"tests/a_test.py","test":"test_a","engine":"cpython"}` + "\n"

func saveCases(s Store, cases ...result.Case) error {
	return s.Update(header, func(r *Record) { r.Merge(test, &result.Result{Cases: cases}) })
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStoreWithFile(t *testing.T, content string) Store {
	t.Helper()
	s := Store{t.TempDir()}
	requireNoError(t, saveCases(s))
	requireNoError(t, os.WriteFile(s.GetPath(header.Key), []byte(content), 0o666))
	return s
}

func generateInput(random *rand.Rand) (in input.Input) {
	for range 1 + random.IntN(20) {
		in = append(in, []uint64{0, 0, 1, random.Uint64()}[random.IntN(4)])
	}
	return in
}

func TestStore_RoundTripsCasesInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	expected := map[string]result.Case{}
	for range 300 {
		c := result.Case{Args: []string{fmt.Sprint(random.IntN(20)), "'\\\"\n\r\x00é\u2028</script>'"}, Input: generateInput(random)}
		for range random.IntN(3) {
			c.EarlierCalls = append(c.EarlierCalls, []string{fmt.Sprint(random.IntN(3)), "''"})
			c.EarlierInputs = append(c.EarlierInputs, generateInput(random))
		}
		if random.IntN(2) == 0 {
			c.HashSeed = new(1 + random.Uint32N(2))
		}
		expected[c.GetKey()] = c
	}
	var files []string
	for range 2 {
		var cases []result.Case
		for _, c := range expected { // a different order each time
			cases = append(cases, c)
		}
		s := Store{t.TempDir()}
		requireNoError(t, saveCases(s, cases...))
		record, err := s.Read(header.Key)
		requireNoError(t, err)
		actual := map[string]result.Case{}
		for _, entry := range record.Entries {
			actual[entry.ToCase().GetKey()] = entry.ToCase()
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("read %v, saved %v", actual, expected)
		}
		content, err := os.ReadFile(s.GetPath(header.Key))
		requireNoError(t, err)
		files = append(files, string(content))
	}
	if files[0] != files[1] {
		t.Error("the order of the cases changed the file")
	}
}

func TestGetCaseID_DistinguishesSequencesAndSeeds(t *testing.T) {
	args := []string{`"$"`}
	const documentedID = "d1854a8d"
	for _, plain := range []result.Case{{Args: args}, {Args: args, HashSeed: new(uint32(0))}} {
		if id := GetCaseID(plain); id != documentedID {
			t.Errorf("the ID of %+v is %s, expected %s", plain, id, documentedID)
		}
	}
	seen := map[string]bool{documentedID: true}
	for _, c := range []result.Case{
		{HashSeed: new(uint32(1))},
		{HashSeed: new(uint32(2))},
		{EarlierCalls: [][]string{args}},
		{EarlierCalls: [][]string{args}, HashSeed: new(uint32(1))},
		{EarlierCalls: [][]string{{"1"}, {"2"}}},
		{EarlierCalls: [][]string{{"2"}, {"1"}}},
	} {
		c.Args = args
		id := GetCaseID(c)
		if seen[id] {
			t.Errorf("%+v has the ID of another case", c)
		}
		seen[id] = true
	}
}

func TestMerge_WritesVersion2OnlyWhenNeeded(t *testing.T) {
	plain := result.Case{Args: []string{"1"}}
	seedZero := result.Case{Args: plain.Args, HashSeed: new(uint32(0))}
	sequence := result.Case{Args: plain.Args, EarlierCalls: [][]string{{"2"}}}
	for name, c := range map[string]struct {
		runs            []result.Result
		expectedVersion int
	}{
		"a plain finding":                   {[]result.Result{{Findings: []result.Finding{{Case: plain}}}}, 1},
		"a case that passes under seed 0":   {[]result.Result{{Cases: []result.Case{seedZero}}}, 1},
		"a known finding that gains seed 0": {[]result.Result{{Findings: []result.Finding{{Case: plain}}}, {Cases: []result.Case{plain}, Findings: []result.Finding{{Case: seedZero}}}}, 1},
		"a new finding under seed 0":        {[]result.Result{{Findings: []result.Finding{{Case: seedZero}}}}, 2},
		"a sequence":                        {[]result.Result{{Cases: []result.Case{sequence}}}, 2},
	} {
		var r Record
		for _, run := range c.runs {
			r.Merge(test, &run)
		}
		if encoded := string(r.encode()); !strings.HasPrefix(encoded, fmt.Sprintf(`{"version":%d,`, c.expectedVersion)) {
			t.Errorf("%s: expected version %d, got %s", name, c.expectedVersion, encoded)
		}
	}
}

func TestMerge_DemotesOnlyFindingsThatRan(t *testing.T) {
	a, b := result.Case{Args: []string{"1"}}, result.Case{Args: []string{"2"}}
	var r Record
	r.Merge(test, &result.Result{Findings: []result.Finding{{Case: a}, {Case: b}}})
	r.Merge(test, &result.Result{Cases: []result.Case{a}})
	if len(r.Entries) != 2 || r.Entries[0].Finding != nil || r.Entries[1].Finding == nil {
		t.Errorf("got %+v", r.Entries)
	}
}

func TestMerge_SavesLimitsAsPlainCases(t *testing.T) {
	var r Record
	r.Merge(test, &result.Result{Limits: []result.Finding{{Kind: result.KindHang, Args: []string{"1"}}, {Args: []string{}}}})
	expected := []Entry{{Args: []string{"1"}, Bounds: GetBoundsID(test)}}
	if !reflect.DeepEqual(r.Entries, expected) {
		t.Errorf("got %+v, expected %+v", r.Entries, expected)
	}
}

func TestMerge_LocatesFindingInCodeUnderTest(t *testing.T) {
	var r Record
	stack := []result.Frame{{File: "a_test.py"}, {File: "a.py", Function: "parse"}, {File: "json/decoder.py", Role: result.RoleLibrary}}
	r.Merge(test, &result.Result{Findings: []result.Finding{{Args: []string{"1"}, Stack: stack}}})
	if failure := r.Entries[0].Finding; failure.File != "a.py" || failure.Function != "parse" {
		t.Errorf("got %+v", failure)
	}
}

func TestGetFileStem_IsPortableAndUnique(t *testing.T) {
	seen := map[string]bool{}
	for _, key := range []Key{{"a", "b"}, {"a", "B"}, {"a b", ""}, {"../../é", "nul"}, {"../../è", "nul"}, {"a", strings.Repeat("x", 999)}} {
		stem := strings.ToLower(key.getFileStem())
		if seen[stem] || len(stem) > 100 || strings.ContainsAny(stem, `/\é`) {
			t.Errorf("%v is saved as %s", key, stem)
		}
		seen[stem] = true
	}
}

func TestRead_LoadsBothSidesOfMerge(t *testing.T) {
	ours := headerText + `{"args":["1"]}` + "\n" + `{"args":["2"]}` + "\n"
	theirs := strings.Replace(headerText, ":1,", ":2,", 1) + `{"args":["2"],"finding":{}}` + "\n" + `{"args":["1"],"hash_seed":3}` + "\n"
	for _, content := range []string{ours + theirs, strings.ReplaceAll("\ufeff"+ours+"\ufeff"+theirs, "\n", "\r\n")} {
		record, err := newStoreWithFile(t, content).Read(header.Key)
		requireNoError(t, err)
		expected := []Entry{{Args: []string{"2"}, Finding: &Failure{}}, {Args: []string{"1"}}, {Args: []string{"1"}, HashSeed: new(uint32(3))}}
		if !reflect.DeepEqual(record.Entries, expected) {
			t.Errorf("%q gave %+v", content, record.Entries)
		}
	}
}

func TestUpdate_RejectsAndPreservesCorruptRecord(t *testing.T) {
	for content, expected := range map[string]string{
		"": ":1: ",
		`{"version":1,"file":"tests/a_test.py","engine":"e"}`:              "rename the file",
		headerText + `{"version":1,"file":"tests/b_test.py","engine":"e"}`: ":2: the test that this line names",
		`{"version":3}`:                                   "upgrade Chef",
		headerText + `{"version":3}`:                      "upgrade Chef",
		headerText + `{"args":["1"`:                       ":2: ",
		headerText + "\n{}":                               `:3: fix or remove this line: it needs "args"`,
		headerText + "<<<<<<< HEAD\r\n":                   ":2: a merge conflict",
		headerText + `{"args":[],"earlier_calls":[null]}`: "a list of arguments",
		headerText + `{"args":[],"hash_seed":-1}`:         "hash_seed",
		headerText + fmt.Sprintf(`{"args":[],"draws":"1 0*%d"}`, input.MaxDraws): "invalid draws",
	} {
		s := newStoreWithFile(t, content)
		err := saveCases(s, result.Case{Args: []string{"1"}})
		after, _ := os.ReadFile(s.GetPath(header.Key))
		if err == nil || !strings.Contains(err.Error(), expected) || string(after) != content {
			t.Errorf("%q gave %v, and became %q", content, err, after)
		}
	}
}

func TestSummary_RoundTrips(t *testing.T) {
	s := Store{t.TempDir()}
	if summary, err := s.ReadSummary(header.Key); summary != nil || err != nil {
		t.Errorf("an empty store gave %v, %v", summary, err)
	}
	search := &result.Result{Reason: result.ReasonTime, HLPaths: 3, Cases: []result.Case{{Args: []string{"1"}, Seconds: 1.5}}}
	requireNoError(t, s.WriteSummary(header.Key, test, search))
	summary, err := s.ReadSummary(header.Key)
	requireNoError(t, err)
	if !reflect.DeepEqual(summary.Result, search) {
		t.Errorf("got %+v", summary.Result)
	}
}

// With STORE_WRITER set, the test binary saves cases there until it is killed, and prints each once it is saved.
func TestMain(m *testing.M) {
	for i, dir := 0, os.Getenv("STORE_WRITER"); dir != ""; i++ {
		arg := fmt.Sprint(os.Getpid(), "-", i)
		if err := saveCases(Store{dir}, result.Case{Args: []string{arg, strings.Repeat("x", 4000)}}); err != nil {
			panic(err)
		}
		fmt.Println(arg)
	}
	os.Exit(m.Run())
}

func TestUpdate_SurvivesConcurrentAndKilledWriters(t *testing.T) {
	s, random := Store{t.TempDir()}, rand.New(rand.NewPCG(2, 2))
	var saved []string
	for range 8 {
		var writers [2]*exec.Cmd
		var outputs [2]*bufio.Scanner
		for i := range writers {
			writers[i] = exec.CommandContext(t.Context(), os.Args[0])
			writers[i].Env, writers[i].Stderr = append(os.Environ(), "STORE_WRITER="+s.Dir), os.Stderr
			pipe, err := writers[i].StdoutPipe()
			requireNoError(t, err)
			requireNoError(t, writers[i].Start())
			outputs[i] = bufio.NewScanner(pipe)
		}
		for _, output := range outputs {
			if !output.Scan() {
				t.Fatal("a writer could not save")
			}
			saved = append(saved, output.Text())
		}
		for i, writer := range writers {
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
			requireNoError(t, writer.Process.Kill())
			for outputs[i].Scan() {
				saved = append(saved, outputs[i].Text())
			}
			_ = writer.Wait()
		}
		record, err := s.Read(header.Key)
		requireNoError(t, err)
		for _, arg := range saved {
			if !slices.ContainsFunc(record.Entries, func(e Entry) bool { return e.Args[0] == arg }) {
				t.Fatalf("%s was saved, and is lost", arg)
			}
		}
	}
}
