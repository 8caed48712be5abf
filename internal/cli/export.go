package cli

import (
	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/internal/config"
)

func (a *app) newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [PATH[::NAME]...] -o FILE",
		Short: "Write saved cases and findings as plain pytest or busted tests",
		Long: `Write saved cases and findings as plain tests, which run without Chef on a stock interpreter.

FILE's extension chooses the language: .py for pytest, .lua for busted. Each case must end as it
does now. The test of a finding fails until its bug is fixed.`,
		Example: `  chef export -o tests/test_regressions.py
  chef export spec/parser_test.lua::parse -o spec/parser_cases_spec.lua
  chef export mypackage.dates:parse -o tests/test_dates.py`,
		ValidArgsFunction: completeSources,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.session.Export(cmd.Context(), args) },
	}
	cmd.Flags().StringVarP(&a.settings.ExportPath, "output", "o", "", "write the tests to `FILE`")
	config.MarkFileFlags(cmd, "output")
	a.settings.AddSelectionFlags(cmd)
	a.settings.AddLoadFlags(cmd)
	return cmd
}
