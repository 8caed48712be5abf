// Command chef-cluster runs the searches of chef on many machines. docs/cluster.md is its manual.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/internal/cli"
	"github.com/chef-symex/chef/internal/cluster"
	"github.com/chef-symex/chef/internal/session"
)

// searchCommands are those of chef that the cluster runs.
var searchCommands = []string{"test", "check", "diff"}

// minHeartbeatTimeout leaves time for two heartbeats.
const minHeartbeatTimeout = 4 * time.Second

func main() { cli.Main(extendCommands) }

func extendCommands(root *cobra.Command, s *session.Session) {
	root.Use, root.Short = "chef-cluster", "Run the searches of chef on many machines"
	root.Long = root.Short + ", through a Temporal server and a bucket.\n\nThe flags, the output and the exit statuses are those of chef."
	root.Example = `  chef-cluster worker --store s3://chef
  chef-cluster test --store s3://chef --total-time 8h`
	client := &cluster.Client{PrintNote: s.Console.PrintNote}
	s.RunRemotely = client.Run
	addEndpointFlags(root, &client.Endpoints)
	for _, cmd := range slices.Clone(root.Commands()) {
		if slices.Contains(searchCommands, cmd.Name()) {
			extendSearchCommand(cmd, s, client)
		} else {
			root.RemoveCommand(cmd)
		}
	}
	root.AddCommand(newWorkerCommand(&client.Endpoints))
}

func addEndpointFlags(root *cobra.Command, endpoints *cluster.Endpoints) {
	flags := root.PersistentFlags()
	flags.StringVar(&endpoints.Address, "address", "", "the `HOST:PORT` of Temporal (default from its own settings, else localhost:7233)")
	flags.StringVar(&endpoints.Store, "store", "", "the `URL` of the bucket, such as s3://NAME, or a directory that all machines share")
	flags.StringVar(&endpoints.TaskQueue, "task-queue", "chef", "the `NAME` of Temporal's task queue")
}

func extendSearchCommand(cmd *cobra.Command, s *session.Session, client *cluster.Client) {
	cmd.Example = strings.ReplaceAll(cmd.Example, "chef "+cmd.Name(), "chef-cluster "+cmd.Name()+" --store s3://chef")
	flags := cmd.Flags()
	flags.StringVar(&client.AttachID, "attach", "", "follow the campaign with this `ID`, which the same command has started")
	flags.StringArrayVar(&client.DataPaths, "data", nil, "upload the file or the directory at `PATH` too; may be repeated")
	flags.DurationVar(&client.HeartbeatTimeout, "heartbeat-timeout", 30*time.Second, "give a slice to another worker once its own is silent for `DURATION`")
	flags.DurationVar(&client.IdleTimeout, "idle-timeout", 10*time.Minute, "give up once no worker has answered for `DURATION`")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		if client.HeartbeatTimeout < minHeartbeatTimeout {
			return session.UsageErrorf("--heartbeat-timeout must be at least %s, got %s", minHeartbeatTimeout, client.HeartbeatTimeout)
		}
		s.ReusesHarnesses = client.AttachID != "" // as those that are written depend on the clock
		for i, path := range client.DataPaths {
			if path, err = filepath.Abs(path); err != nil {
				return err
			}
			client.DataPaths[i] = host.ToGuestPath(path)
		}
		client.Endpoints.Version, err = identifyBuild(cmd.Root().Version)
		return err
	}
}

func newWorkerCommand(endpoints *cluster.Endpoints) *cobra.Command {
	var jobs uint
	cmd := &cobra.Command{
		Use:     "worker",
		Short:   "Run slices of campaigns until interrupted",
		Example: "  chef-cluster worker --address temporal:7233 --store s3://chef",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if endpoints.Version, err = identifyBuild(cmd.Root().Version); err != nil {
				return err
			}
			return cluster.RunWorker(cmd.Context(), *endpoints, int(jobs), slog.New(slog.NewTextHandler(os.Stderr, nil)))
		},
	}
	cmd.Flags().UintVarP(&jobs, "jobs", "j", 0, "search on `N` cores (default all)")
	return cmd
}

// identifyBuild adds the hash of the executable to a version that does not determine the source.
func identifyBuild(version string) (string, error) {
	if version != "(devel)" && !strings.HasSuffix(version, "+dirty") {
		return version, nil
	}
	path, pathErr := os.Executable()
	content, err := os.ReadFile(path)
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%s %x", version, sum[:6]), errors.Join(pathErr, err)
}
