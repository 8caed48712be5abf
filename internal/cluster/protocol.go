// Package cluster runs a campaign on many machines. docs/cluster.md is its manual.
//
// The client loads the tests, uploads them (upload.go), starts a workflow, and follows it (client.go). That has a child
// workflow for each shard of tests (workflow.go), which decides their slices (shard.go). A slice is an activity, which any
// worker may run (worker.go).
//
// A slice reads pending states and a log of records from the store, and writes new states and one record. Its output has
// only their addresses. Temporal records one output for each activity, however many attempts it takes, and that commits
// the slice.
package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/internal/text"
)

// The names under which Temporal knows the workflows, the activity and the query.
const (
	campaignWorkflow = "ChefCampaign"
	shardWorkflow    = "ChefShard"
	sliceActivity    = "ChefSlice"
	progressQuery    = "progress"
)

// campaignConfig is what all slices of a campaign have in common.
type campaignConfig struct {
	ID, Version string
	// Files has a []host.File.
	Files Ref
	// TestTime bounds the sum of a test's slices, and TotalTime the campaign. One of them may be zero.
	TestTime, TotalTime time.Duration
	// Deadline is the end of TotalTime by the server's clock, or zero.
	Deadline time.Time
	// GracePeriod is how long triage may go on after either.
	GracePeriod      time.Duration
	HeartbeatTimeout time.Duration
	// MaxHistoryLength is the number of events at which a shard continues as a new run.
	MaxHistoryLength int
}

// campaignInput starts a campaign.
type campaignInput struct {
	Config campaignConfig
	Shards []shardSpec
}

// shardSpec describes up to maxShardSize tests. Tests has a []Ref, each of a testSpec.
type shardSpec struct {
	Tests     Ref
	TestCount int
	// Weights has that of each [campaign.Test], or is empty if all are zero.
	Weights []float32 `json:",omitempty"`
}

// testSpec is what a worker needs to search one test.
type testSpec struct {
	// Suite has a [chef.SuiteReplica], in whose tests this one has Index.
	Suite Ref
	Index int
	Name  string
	// HasWeight reports that the test has a [campaign.Test.Weight].
	HasWeight bool
	Options   search.Options
}

// recordLog lists the committed records of a test, oldest first. Base, unless it is empty, merges the first BaseCount.
type recordLog struct {
	Base      Ref   `json:",omitempty"`
	BaseCount int   `json:",omitempty"`
	Refs      []Ref `json:",omitempty"`
}

func (l recordLog) countRecords() int { return l.BaseCount + len(l.Refs) }

// logReader follows the log of one test. The zero value has read nothing.
type logReader struct {
	search.Aggregate
	recordCount int
}

// update reads the records that r lacks. After an error, it can be called again.
func (r *logReader) update(ctx context.Context, store *Store, log recordLog) error {
	for r.recordCount < log.countRecords() {
		isBehindBase, ref := r.recordCount < log.BaseCount, log.Base
		if !isBehindBase {
			ref = log.Refs[r.recordCount-log.BaseCount]
		}
		record, err := get[search.Record](ctx, store, ref)
		if err != nil {
			return err
		}
		if r.recordCount++; isBehindBase {
			*r = logReader{recordCount: log.BaseCount}
		}
		r.Add(&record)
	}
	return nil
}

// part names some pending states of a test. Ref has a partContent.
type part struct {
	Ref        Ref
	StateCount int
}

type partContent struct {
	// Origin makes the object unique, so that it can be deleted once a slice has consumed it.
	Origin   string
	Subtrees explore.Subtrees
}

// sliceInput is the argument of the activity.
type sliceInput struct {
	Config campaignConfig
	// Tests is that of the shard, and TestIndex an index in it. Serial counts the shard's slices.
	Tests             Ref
	TestIndex, Serial int
	Log               recordLog
	Parts             []part
	IsExclusive       bool
	// Length is nominal. MaxTime bounds the search, and RemainingTime its triage, unless they are zero.
	Length, MaxTime, RemainingTime time.Duration
	// StateHash is that of the clean state in the earlier slices.
	StateHash string
	// MergeCount, unless it is zero, asks for a new base that has this many of Log.Refs too.
	MergeCount int
	// Garbage holds consumed parts, for the worker to delete.
	Garbage []Ref
}

// sliceOutput is the result of the activity. If Record is empty, the slice has not run.
type sliceOutput struct {
	Record, Base                               Ref
	Parts                                      []part
	IsParallel, NeedsNoStates, Mutates, IsOver bool
	StateHash                                  string
	// Usage is that of this slice alone, and has no weight.
	Usage campaign.Usage
	// QueueTime is how long the activity waited for a worker.
	QueueTime time.Duration
	Failure   *testFailure
}

// testFailure is an error that ends a test, and that another attempt would repeat.
type testFailure struct {
	Message, Limit, Stack string
}

func newTestFailure(err error) *testFailure {
	const maxCharacters = 2000
	failure := &testFailure{Message: text.Truncate(err.Error(), maxCharacters)}
	if fault, isFault := errors.AsType[*result.Fault](err); isFault {
		failure.Stack = text.Truncate(fault.Stack, maxCharacters)
	} else if usageErr, isUsageErr := errors.AsType[*chef.UsageError](err); isUsageErr {
		failure.Limit = usageErr.Limit
	}
	return failure
}

func (f *testFailure) toError() error {
	if f.Stack != "" {
		return &result.Fault{Cause: f.Message, Stack: f.Stack}
	}
	return &chef.UsageError{Message: f.Message, Limit: f.Limit}
}

// shardProgress is the answer to progressQuery, and the result of a shard.
type shardProgress []testProgress

type testProgress struct {
	Log               recordLog
	PendingStateCount int `json:",omitempty"`
	// HasEnded reports that Log is final.
	HasEnded bool         `json:",omitempty"`
	Failure  *testFailure `json:",omitempty"`
}
