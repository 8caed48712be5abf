package chef_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/cost"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/search"
)

// replicatedSources each have a test whose first call is slow, with 2^8 paths and one finding.
var replicatedSources = map[string][2]string{
	"lua5.4": {"a_test.lua", `local chef = require "chef"
local squares
chef.test("bits", chef.string{min_size = 8, max_size = 8}, function(s)
  if not squares then
    squares = {}
    for i = 1, 3000 do squares[i] = i * i end
  end
  local bits = 0
  for i = 1, #s do
    bits = bits * 2
    if s:byte(i) > 99 then bits = bits + 1 end
  end
  assert(bits ~= 0x55)
end)`},
	"cpython": {"a_test.py", `import chef
@chef.given(data=chef.binary(min_size=8, max_size=8))
def test_bits(data):
    bits = 0
    for byte in data:
        bits *= 2
        if byte > 99:
            bits += 1
    assert bits != 0x55
`},
}

// loadReplicas loads a source, deletes it, and then loads count replicas of it.
func loadReplicas(t *testing.T, engineName string, count int) (replicas []*chef.Suite) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, contentDir, name := t.TempDir(), t.TempDir(), replicatedSources[engineName][0]
	check(os.WriteFile(filepath.Join(dir, name), []byte(replicatedSources[engineName][1]), 0o644))
	engine, err := chef.Open(t.Context(), engineName, nil)
	check(err)
	t.Cleanup(func() { check(engine.Close()) })
	suite, err := engine.Load(t.Context(), chef.Source{File: name, Dir: dir})
	check(err)
	replica, files := suite.Replicate(), map[string]host.File{}
	suite.WalkRoot(host.ToGuestPath(dir), func(f host.MountedFile) bool {
		if f.HasContent = true; f.IsRegular() {
			f.ContentName = name
		}
		files[f.Path] = f.File
		return true
	})
	check(os.Rename(filepath.Join(dir, name), filepath.Join(contentDir, name)))
	sorted := slices.SortedFunc(maps.Values(files), func(a, b host.File) int { return strings.Compare(a.Path, b.Path) })
	for range count {
		loaded, err := engine.LoadReplica(t.Context(), replica, sorted, contentDir, t.TempDir())
		check(err)
		replicas = append(replicas, loaded)
	}
	replica.Image += "-other"
	if _, err := engine.LoadReplica(t.Context(), replica, sorted, contentDir, t.TempDir()); err == nil {
		t.Error("a replica of another image has loaded")
	}
	return replicas
}

// newSliceOptions gives slices that end by their cost alone, and a tree that can be split early.
func newSliceOptions() chef.Options {
	options := chef.Options{Jobs: 1, Time: time.Millisecond, Params: search.DefaultParams()}
	options.Params.FirstWarmUpCost, options.Params.SliceCost, options.Params.MaxSlowdown = cost.Millisecond, cost.Millisecond, 1e6
	return options
}

func TestRunSlice_MutatesWithNoStatesAndClaimsNoProof(t *testing.T) {
	target, deadline := loadReplicas(t, "lua5.4", 1)[0].GetTarget(0), time.Now().Add(time.Hour)
	s, err := search.NewShared(t.Context(), target, newSliceOptions())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	slice := search.Slice{Log: &search.Aggregate{}, IsExclusive: true, Length: time.Millisecond, Deadline: deadline, TriageDeadline: deadline}
	runSlice := func() search.SliceResult {
		out, err := s.RunSlice(t.Context(), slice)
		if err != nil {
			t.Fatal(err)
		}
		slice.Log.Add(out.Record)
		slice.Subtrees = out.Subtrees
		return out
	}
	for !runSlice().IsParallel {
	}
	if len(slice.Subtrees) == 0 {
		t.Fatal("the tree ended before it could be split")
	}
	slice.Subtrees, slice.IsExclusive, slice.Length = nil, false, 50*time.Millisecond
	if out := runSlice(); !out.Mutates || out.Record.Mutations == 0 || out.Record.Reason != "" || out.Record.Plan != nil || len(out.Subtrees) > 0 {
		t.Errorf("got %d parts, and the record %+v", len(out.Subtrees), out.Record)
	}
}

func TestAggregate_IgnoresThePathsOfAReplacedTree(t *testing.T) {
	var log search.Aggregate
	log.Add(&search.Record{Plan: &search.Plan{TreeID: 1}, TreeID: 1, Paths: []uint64{1}})
	log.Add(&search.Record{Plan: &search.Plan{TreeID: 2}, TreeID: 2, Paths: []uint64{2}})
	log.Add(&search.Record{TreeID: 1, Paths: []uint64{3}, Mutations: 1})
	var merged search.Aggregate
	merged.Add(&log.Record)
	if !slices.Equal(merged.Paths, []uint64{2}) || merged.Mutations != 1 {
		t.Errorf("the log has the paths %v and %d mutations, expected [2] and 1", merged.Paths, merged.Mutations)
	}
}

// Every slice runs twice, on the same search or on another, and the first result is lost.
func TestRunSlice_LostSlicesChangeNoVerdictAndNoCount(t *testing.T) {
	const pathCount = 1 << 8
	for engineName := range replicatedSources {
		t.Run(engineName, func(t *testing.T) {
			replicas := loadReplicas(t, engineName, 2)
			if replicas[0].HashCleanState() != replicas[1].HashCleanState() {
				t.Fatal("two replicas have different clean states")
			}
			options := newSliceOptions()
			options.NoMutate = true
			log, maxPartCount := exploreInSlices(t, replicas, options)
			r, err := search.Conclude(t.Context(), replicas[0].GetTarget(0), options, log, 0)
			if err != nil || !r.Exhausted || r.HLPaths != pathCount || len(r.Findings) != 1 || r.Stats.Divergences > 0 || maxPartCount < 3 {
				t.Errorf("got %+v and the error %v, from up to %d parts", r, err, maxPartCount)
			}
		})
	}
}

// exploreInSlices checks after each slice that a log with pending states gives no proof.
func exploreInSlices(t *testing.T, replicas []*chef.Suite, options chef.Options) (log *search.Aggregate, maxPartCount int) {
	var searches []*search.Search
	for _, replica := range replicas {
		s, err := search.NewShared(t.Context(), replica.GetTarget(0), options)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		searches = append(searches, s)
	}
	parts := search.Slice{}.Subtrees
	log, isParallel, deadline := &search.Aggregate{}, false, time.Now().Add(time.Hour)
	for serial := 0; log.Reason == ""; serial++ {
		partCount := len(parts)
		if isParallel {
			partCount = min(partCount, 1)
		}
		slice := search.Slice{
			Log: log, Subtrees: parts[:partCount], IsExclusive: partCount == len(parts), Length: time.Millisecond << (serial / 16),
			Deadline: deadline, TriageDeadline: deadline,
		}
		var out search.SliceResult
		for _, s := range []*search.Search{searches[serial%2], searches[serial/2%2]} {
			var err error
			if out, err = s.RunSlice(t.Context(), slice); err != nil {
				t.Fatal(err)
			}
		}
		log.Add(out.Record)
		parts, isParallel = append(parts[partCount:], out.Subtrees...), out.IsParallel
		maxPartCount = max(maxPartCount, len(parts))
		if r, err := search.Conclude(t.Context(), replicas[0].GetTarget(0), options, log, 0); err != nil || r.Exhausted && len(parts) > 0 {
			t.Fatalf("with %d parts left, got %+v and the error %v", len(parts), r, err)
		}
	}
	return log, maxPartCount
}
