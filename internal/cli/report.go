package cli

import (
	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/session"
)

func (a *app) newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [PATH[::NAME]...] --html FILE --lcov FILE",
		Short: "Write the saved results as a page, or as coverage data",
		Long: `Rerun the saved cases, and write what they show: as one HTML page with the findings, the source with its
coverage and the execution tree, or as line coverage in LCOV's format.

It saves nothing, and findings do not change its exit status.`,
		Example: `  chef report --html report.html
  chef report tests/parser_test.py --lcov coverage.lcov`,
		ValidArgsFunction: completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.settings.HTMLPath == "" && a.settings.LCOVPath == "" {
				return session.UsageErrorf("say what to write: --html FILE, --lcov FILE or both")
			}
			return a.session.WriteCoverageReports(cmd.Context(), args)
		},
	}
	cmd.Flags().StringVar(&a.settings.HTMLPath, "html", "", "write a self-contained page to `FILE`")
	cmd.Flags().StringVar(&a.settings.LCOVPath, "lcov", "", "write line coverage to `FILE`")
	config.MarkFileFlags(cmd, "html", "lcov")
	a.settings.AddSelectionFlags(cmd)
	a.settings.AddLoadFlags(cmd)
	return cmd
}
