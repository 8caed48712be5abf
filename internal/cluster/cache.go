package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/errgroup"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/chef/target"
	"github.com/chef-symex/chef/hltree"
	"github.com/chef-symex/chef/internal/report"
)

// How many campaigns a worker keeps, and how many suites and searches for each.
const cachedCampaignCount, cachedSuiteCount, cachedTestCount = 4, 256, 32

// transferConcurrency is how many of a project's files move at a time.
const transferConcurrency = 16

// workerCache is what a worker keeps between slices. All searches but the active one are suspended.
type workerCache struct {
	store *Store
	jobs  int
	// engines is keyed by the name and the memory limit.
	engines   map[string]*chef.Engine
	campaigns *simplelru.LRU[string, *cachedCampaign]
	active    *cachedTest
}

type cachedCampaign struct {
	// dir has the content of files, and a directory of bytecode for each suite.
	dir    string
	files  []host.File
	pages  *native.PageStore
	suites *simplelru.LRU[Ref, *chef.Suite]
	tests  *simplelru.LRU[testKey, *cachedTest]
	// sharedEdges has those of the tests with a weight that this worker has run.
	sharedEdges hltree.Graph
}

type testKey struct {
	shardTests Ref
	index      int
}

type cachedTest struct {
	campaign         *cachedCampaign
	key              testKey
	title, stateHash string
	target           target.Target
	search           *search.Search
	maxMemory        int64
	hasWeight        bool
	log              logReader
	// sharedEdgeCount counts the edges of log that the campaign's sharedEdges has.
	sharedEdgeCount int
}

func newLRU[K comparable, V any](size int, onEvict func(K, V)) *simplelru.LRU[K, V] {
	cache, _ := simplelru.NewLRU(size, onEvict) // it fails only if size < 1
	return cache
}

func newWorkerCache(store *Store, jobs int) *workerCache {
	campaigns := newLRU(cachedCampaignCount, func(_ string, c *cachedCampaign) { c.close() })
	return &workerCache{store: store, jobs: jobs, engines: map[string]*chef.Engine{}, campaigns: campaigns}
}

func (w *workerCache) close() { w.campaigns.Purge() }

func (c *cachedCampaign) close() {
	c.tests.Purge()
	_ = c.pages.Close() // nothing reads either again
	_ = os.RemoveAll(c.dir)
}

func (w *workerCache) dropActiveTest() {
	if t := w.active; t != nil {
		w.active = nil
		t.campaign.tests.Remove(t.key)
		_ = t.target.Spill(t.campaign.pages) // or else its snapshot stays in memory
	}
}

// activateTest suspends the last search, and returns that of a slice.
func (w *workerCache) activateTest(ctx context.Context, in sliceInput) (_ *cachedTest, err error) {
	const stateFraction = 8 // of the memory, for the seeded states of all suspended searches
	key, isFirstSlice := testKey{in.Tests, in.TestIndex}, in.Log.countRecords() == 0
	c, isCached := w.campaigns.Get(in.Config.ID)
	if t := w.active; t != nil && (t.campaign != c || t.key != key || isFirstSlice) {
		if t.search.Suspend(ctx, t.campaign.pages, int(t.maxMemory)/stateFraction/cachedTestCount) != nil {
			w.dropActiveTest()
		}
		w.active = nil
	}
	if !isCached {
		if c, err = w.downloadCampaign(ctx, in.Config); err != nil {
			return nil, err
		}
		w.campaigns.Add(in.Config.ID, c)
	}
	t, isCached := c.tests.Get(key)
	if !isCached || isFirstSlice { // an earlier attempt may have run only some of the saved cases
		c.tests.Remove(key)
		if t, err = w.loadTest(ctx, c, in); err != nil {
			return nil, err
		}
		c.tests.Add(key, t)
	}
	w.active = t
	debug.SetMemoryLimit(search.Options{MaxMemory: t.maxMemory}.GetHeapLimit())
	return t, nil
}

func (w *workerCache) downloadCampaign(ctx context.Context, config campaignConfig) (_ *cachedCampaign, err error) {
	c := &cachedCampaign{
		suites: newLRU[Ref, *chef.Suite](cachedSuiteCount, nil),
		tests:  newLRU(cachedTestCount, func(_ testKey, t *cachedTest) { t.search.Close() }),
	}
	if c.files, err = get[[]host.File](ctx, w.store, config.Files); err != nil {
		return nil, err
	}
	if c.dir, err = os.MkdirTemp("", "chef-worker-"); err != nil {
		return nil, err
	}
	if c.pages, err = native.NewPageStore(c.dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(c.dir))
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(transferConcurrency)
	isRequested := map[string]bool{"": true}
	for _, f := range c.files {
		if isRequested[f.ContentName] {
			continue
		}
		isRequested[f.ContentName] = true
		group.Go(func() error {
			content, err := get[[]byte](groupCtx, w.store, Ref(f.ContentName))
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(c.dir, f.ContentName), content, 0o600) // get has shown the name to be a hash
		})
	}
	if err := group.Wait(); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (w *workerCache) loadTest(ctx context.Context, c *cachedCampaign, in sliceInput) (*cachedTest, error) {
	refs, err := get[[]Ref](ctx, w.store, in.Tests)
	if err != nil {
		return nil, err
	}
	spec, err := get[testSpec](ctx, w.store, refs[in.TestIndex])
	if err != nil {
		return nil, err
	}
	loaded, err := w.loadSuite(ctx, c, spec)
	if err != nil {
		return nil, err
	}
	suite, err := loaded.SetUpReplica(ctx, spec.Index, spec.Name)
	if suite != loaded { // which no search would spill
		err = cmp.Or(err, loaded.GetTarget(spec.Index).Spill(c.pages))
	}
	if err != nil {
		return nil, err
	}
	t := &cachedTest{
		campaign: c, key: testKey{in.Tests, in.TestIndex}, stateHash: suite.HashCleanState(), target: suite.GetTarget(spec.Index),
		maxMemory: spec.Options.MaxMemory, hasWeight: spec.HasWeight,
	}
	t.title = report.FormatTitle(t.target.GetInfo().File, spec.Name)
	options, workerJobs := spec.Options, search.Options{Jobs: w.jobs}.WithDefaults().Jobs
	options.Jobs = min(cmp.Or(options.Jobs, workerJobs), workerJobs)
	if in.Log.countRecords() > 0 {
		// The log has what came of the given inputs, and this search must not repeat the mutants of another.
		options.Saved, options.Seeds, options.Dictionary, options.Seed = nil, nil, nil, options.Seed+uint64(in.Serial)<<32
	}
	replayCtx := ctx
	if !in.Config.Deadline.IsZero() {
		var cancel context.CancelFunc
		replayCtx, cancel = context.WithDeadline(ctx, in.Config.Deadline)
		defer cancel()
	}
	t.search, err = search.NewShared(replayCtx, t.target, options)
	return t, cmp.Or(ctx.Err(), err)
}

func (w *workerCache) loadSuite(ctx context.Context, c *cachedCampaign, spec testSpec) (*chef.Suite, error) {
	if suite, isCached := c.suites.Get(spec.Suite); isCached {
		return suite, nil
	}
	replica, err := get[chef.SuiteReplica](ctx, w.store, spec.Suite)
	if err != nil {
		return nil, err
	}
	engineKey := fmt.Sprint(replica.Engine, " ", spec.Options.MaxMemory)
	if w.engines[engineKey] == nil {
		if w.engines[engineKey], err = chef.Open(ctx, replica.Engine, os.Stderr, spec.Options.GuestMemory()); err != nil {
			return nil, err
		}
	}
	bytecodeDir, err := os.MkdirTemp(c.dir, "bytecode-")
	if err != nil {
		return nil, err
	}
	suite, err := w.engines[engineKey].LoadReplica(ctx, replica, c.files, c.dir, bytecodeDir)
	if err != nil {
		return nil, err
	}
	c.suites.Add(spec.Suite, suite)
	return suite, nil
}
