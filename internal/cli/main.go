// Package cli holds the commands, their own flags and the exit codes. internal/config has the flags that they share, and
// internal/session does their work.
package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/session"
)

var exitCodes = map[session.Status]int{
	session.StatusPassed:       0,
	session.StatusFindings:     1,
	session.StatusUsageError:   2,
	session.StatusFault:        3,
	session.StatusInconclusive: 4,
	session.StatusNoTests:      5,
	session.StatusInterrupted:  130,
}

// app is what the commands share.
type app struct {
	settings config.Settings
	session  *session.Session
	// isParsed reports that the command line was accepted.
	isParsed bool
}

// Extension changes the commands of chef into those of another program, before the command line is parsed.
type Extension func(root *cobra.Command, s *session.Session)

// Main runs the command line of chef, and exits.
func Main(extensions ...Extension) {
	// A search allocates fast, and the memory limit bounds what this lets the heap grow to.
	debug.SetGCPercent(200)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the search, and a second one the process.
	context.AfterFunc(ctx, stop)
	a := &app{session: session.New(report.NewConsole(os.Stdout, os.Stderr), getVersion())}
	err := result.CatchPanic(func() error { return a.execute(ctx, extensions) })
	os.Exit(exitCodes[a.session.End(ctx, err)])
}

func (a *app) execute(ctx context.Context, extensions []Extension) error {
	root := a.newRootCommand()
	for _, extend := range extensions {
		extend(root, a.session)
	}
	root.SetArgs(translateLibFuzzerFlags(os.Args[1:]))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.isParsed {
		return session.UsageErrorf("%v\nRun '%s --help' for usage.", err, cmd.CommandPath())
	}
	return err
}

// translateLibFuzzerFlags replaces -max_len=N and -dict=FILE, before any "--", with Chef's own flags.
func translateLibFuzzerFlags(args []string) []string {
	translated := slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if name, value, _ := strings.Cut(args[i], "="); name == "-max_len" || name == "-dict" {
			translated[i] = "-" + strings.ReplaceAll(name, "_", "-") + "=" + value
		}
	}
	return translated
}

func (a *app) startSession(cmd *cobra.Command, _ []string) error {
	a.isParsed = true
	if err := a.settings.Resolve(cmd.Flags()); err != nil {
		return session.UsageErrorf("%v", err)
	}
	return a.session.Start(&a.settings)
}

func (a *app) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "chef",
		Short: "Find the inputs on which Python and Lua code fails",
		Long: `Chef finds the inputs on which Python and Lua code fails, by running the real interpreter symbolically.

Exit status: 0 every test passed, 1 findings, 2 a wrong command or a file that does not load,
3 a fault in Chef, 4 an inconclusive test, 5 no tests, 130 interrupted.`,
		Example: `  chef check mypackage.parser:parse    check a function, with no test file
  chef test                            explore the project's tests
  chef replay                          rerun what was saved`,
		Version:           getVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.startSession,
	}
	root.AddCommand(
		a.newTestCommand(), a.newCheckCommand(), a.newDiffCommand(), a.newReplayCommand(),
		a.newAcceptCommand(), a.newExportCommand(), a.newReportCommand(), a.newRunCommand(), newEngineCommand(),
	)
	return root
}

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
