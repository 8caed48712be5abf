package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/chef/search"
)

// digestKey is that of upload.digest in the memo of a campaign.
const digestKey = "chef-digest"

// Client runs a campaign on a cluster.
type Client struct {
	Endpoints Endpoints
	// AttachID, if set, names a campaign of the same tests to follow, and no other starts.
	AttachID string
	// DataPaths holds the guest paths of more files and directories to upload.
	DataPaths []string
	// HeartbeatTimeout is how long a worker may be silent before its slice goes to another. IdleTimeout is how long the
	// client waits while nothing answers.
	HeartbeatTimeout, IdleTimeout time.Duration
	PrintNote                     func(string)

	*connection
}

// Run is [campaign.Run] on the cluster, where options.Time may be zero.
func (c *Client) Run(ctx context.Context, tests iter.Seq[campaign.Test], options campaign.Options) (err error) {
	if c.connection, err = connect(ctx, c.Endpoints, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	defer c.close()
	if err := c.runCampaign(ctx, tests, options); err != nil && ctx.Err() == nil {
		return &chef.UsageError{Message: err.Error()}
	}
	return nil
}

func (c *Client) runCampaign(ctx context.Context, tests iter.Seq[campaign.Test], options campaign.Options) error {
	u, err := c.uploadTests(ctx, tests, options)
	if err != nil || len(u.tests) == 0 || options.ShouldStop() {
		return err
	}
	id := cmp.Or(c.AttachID, "chef-"+strings.ToLower(rand.Text()[:12]))
	if c.AttachID != "" {
		err = c.checkDigest(ctx, u)
	} else {
		err = c.startCampaign(ctx, id, u, options)
	}
	if err != nil {
		return err
	}
	c.PrintNote(fmt.Sprintf("The campaign goes on if this command is killed. To follow it again, add --attach %s.", id))
	return newFollower(c, id, u.tests, options.ShouldStop).follow(ctx)
}

func (c *Client) startCampaign(ctx context.Context, id string, u upload, options campaign.Options) error {
	testOptions := u.tests[0].Options
	in := campaignInput{Shards: u.shards, Config: campaignConfig{
		ID: id, Version: c.Version, Files: u.files, TestTime: testOptions.Time,
		GracePeriod: search.GetGracePeriod(cmp.Or(options.Time, testOptions.Time)), HeartbeatTimeout: c.HeartbeatTimeout,
		MaxHistoryLength: maxHistoryLength,
	}}
	if options.Time > 0 {
		in.Config.TotalTime = max(time.Until(options.Start.Add(options.Time)), time.Millisecond)
	}
	// An interrupt must not leave it unknown whether the campaign has started.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	startOptions := client.StartWorkflowOptions{ID: id, TaskQueue: c.TaskQueue, Memo: map[string]any{digestKey: u.digest}}
	if _, err := c.temporal.ExecuteWorkflow(ctx, startOptions, campaignWorkflow, in); err != nil {
		return fmt.Errorf("cannot start the campaign: %w", err)
	}
	return nil
}

// checkDigest keeps the verdicts of a campaign from being reported for other code.
func (c *Client) checkDigest(ctx context.Context, u upload) error {
	description, err := c.temporal.DescribeWorkflow(ctx, c.AttachID, "")
	if err != nil {
		return fmt.Errorf("--attach %s: %w", c.AttachID, err)
	}
	var digest string
	if err := description.GetMemoValue(digestKey, &digest); err != nil || digest != u.digest {
		return errors.Join(fmt.Errorf("--attach %s: that campaign has other tests, flags or files than this command", c.AttachID), err)
	}
	return nil
}
