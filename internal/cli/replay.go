package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) newReplayCommand() *cobra.Command {
	var caseID string
	cmd := &cobra.Command{
		Use:   "replay [PATH[::NAME]...]",
		Short: "Rerun saved cases and findings, with no search",
		Long: `Rerun saved cases and findings, and the examples of their tests, with no search.

A PATH may also be what 'chef check' was given. Each test runs on the engine that last ran it.`,
		Example: `  chef replay
  chef replay tests/parser_test.py::test_parse --case 5d41402a
  chef replay mypackage.dates:parse`,
		ValidArgsFunction: completeSources,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.session.Replay(cmd.Context(), args, caseID) },
	}
	cmd.Flags().StringVar(&caseID, "case", "", "rerun only the case with this `ID`, as shown under a finding")
	a.settings.AddSelectionFlags(cmd)
	a.settings.AddResultFlags(cmd)
	a.settings.AddLoadFlags(cmd)
	return cmd
}
