package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/search"
)

// upload is what the client has put in the store.
type upload struct {
	tests  []*followedTest
	files  Ref
	shards []shardSpec
	// digest covers the tests and the content of the files, and not what changes from one run to the next.
	digest string
}

// uploadTests loads the tests, and puts them in the store. To attach, it only computes the digest.
func (c *Client) uploadTests(ctx context.Context, tests iter.Seq[campaign.Test], options campaign.Options) (u upload, err error) {
	write := func(ctx context.Context, ref Ref, object []byte) error {
		if c.AttachID != "" || c.store.hasRecentObject(ctx, ref) {
			return nil
		}
		return c.store.writeObject(ctx, ref, object)
	}
	put := func(value any) (ref Ref) {
		var object []byte
		if err == nil {
			object, ref, err = encodeValue(value)
		}
		if err == nil {
			err = write(ctx, ref, object)
		}
		return ref
	}
	var lastSuite *chef.Suite
	var suiteRef Ref
	files, digest := newFileSet(c.DataPaths), sha256.New()
	for t := range tests {
		suite, index := chef.GetSuite(t.Target)
		// The fixtures of each test may have read more files.
		replica := suite.Replicate()
		if suite != lastSuite || suite.Tests[index].NeedsSetUp {
			for _, root := range replica.Config.Replica.Roots {
				files.addRoot(suite, root, host.ToGuestPath(replica.Source.BustedSettings))
			}
		}
		if suite != lastSuite {
			lastSuite, suiteRef = suite, put(replica)
		}
		spec := testSpec{Suite: suiteRef, Index: index, Name: suite.Tests[index].Name, HasWeight: t.Weight != 0, Options: getWorkerOptions(t.Options, options)}
		_, _ = fmt.Fprintf(digest, "%q %v %q %q\n", replica.Image, replica.Source, replica.GrowRequests, spec.Name) // a hash has no error
		t.Options.Saved, t.Options.Seeds, t.Options.Dictionary = nil, nil, nil
		u.tests = append(u.tests, &followedTest{Test: t, spec: put(spec)})
		if len(u.tests) > maxShardCount*maxShardSize {
			return u, fmt.Errorf("a campaign takes up to %d tests", maxShardCount*maxShardSize)
		}
		if err = cmp.Or(err, t.Target.Spill(options.Pages)); err != nil {
			return u, err
		}
	}
	if len(u.tests) == 0 {
		return u, nil
	}
	uploaded, err := files.upload(ctx, write)
	for _, f := range uploaded {
		if f.ContentName != "" {
			_, _ = fmt.Fprintf(digest, "%q %s\n", f.Path, f.ContentName)
		}
	}
	for _, tests := range assignShards(u.tests) {
		var refs []Ref
		var weights []float32
		for _, t := range tests {
			refs, weights = append(refs, t.spec), append(weights, float32(t.Weight))
		}
		if slices.Max(weights) == 0 {
			weights = nil
		}
		u.shards = append(u.shards, shardSpec{put(refs), len(refs), weights})
	}
	u.files, u.digest = put(uploaded), fmt.Sprintf("%x", digest.Sum(nil))
	return u, err
}

// assignShards gives each shard every nth test. Shards get about equal parts of the time, so the tests with the greatest
// weights, which come first, must not share one.
func assignShards(tests []*followedTest) [][]*followedTest {
	shards := make([][]*followedTest, (len(tests)+maxShardSize-1)/maxShardSize)
	for i, t := range tests {
		shards[i%len(shards)] = append(shards[i%len(shards)], t)
	}
	return shards
}

// getWorkerOptions fixes the defaults that would differ between workers. Only the client knows which findings are
// accepted, so it applies FailFast itself.
func getWorkerOptions(options search.Options, campaignOptions campaign.Options) search.Options {
	options.Time, options.FailFast = cmp.Or(options.Time, campaignOptions.Time), false
	options.MaxMemory = search.Options{MaxMemory: options.MaxMemory, Jobs: max(options.Jobs, 1)}.WithDefaults().MaxMemory
	return options
}
