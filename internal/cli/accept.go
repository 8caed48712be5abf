package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) newAcceptCommand() *cobra.Command {
	var caseIDs []string
	var reason string
	cmd := &cobra.Command{
		Use:   "accept [PATH[::NAME]...]",
		Short: "Record the present findings as known, so that only new ones fail a run",
		Long: `Rerun the saved cases, and record their findings in chef-accepted.jsonl, in the project's root. Commit that file.

An accepted finding fails no run, and is reported once its bug is fixed. This command then removes it.`,
		Example: `  chef accept
  chef accept tests/parser_test.py --reason "to fix in 2.0"
  chef accept --case 5d41402a --reason "see issue 12"`,
		ValidArgsFunction: completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.session.Accept(cmd.Context(), args, caseIDs, reason)
		},
	}
	cmd.Flags().StringArrayVar(&caseIDs, "case", nil, "accept only the finding whose case has this `ID`; may be repeated")
	cmd.Flags().StringVar(&reason, "reason", "", "record `TEXT` with each new entry, or with those that --case names")
	a.settings.AddSelectionFlags(cmd)
	a.settings.AddLoadFlags(cmd)
	return cmd
}
