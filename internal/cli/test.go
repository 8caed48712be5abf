package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/internal/session"
)

func (a *app) newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH[::NAME]...]",
		Short: "Replay the saved findings of tests, then search for new ones",
		Long: `Replay the saved findings of tests, then search for new ones.

In a directory, the tests are in the Python and Lua files named test_*, *_test or *_spec that import chef,
and in the files that pytest would find and that use Hypothesis.
With no PATH, that directory is the working directory. A PATH may also be an Atheris harness.`,
		Example: `  chef test
  chef test tests/parser_test.py::test_parse --time 2m
  chef test json_test.lua --engine lua5.1 --path vendor
  chef test -x --junit report.xml`,
		ValidArgsFunction: completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			selections, err := a.session.SelectFiles(cmd.Context(), args)
			if err != nil {
				return err
			}
			return a.search(cmd.Context(), selections, a.describeNoTests())
		},
	}
	a.settings.AddSelectionFlags(cmd)
	a.addSearchCommandFlags(cmd)
	return cmd
}

// addSearchCommandFlags adds the flags that every command that searches has.
func (a *app) addSearchCommandFlags(cmd *cobra.Command) {
	a.settings.AddSearchFlags(cmd)
	a.settings.AddResultFlags(cmd)
	a.settings.AddLoadFlags(cmd)
}

func (a *app) search(ctx context.Context, selections []session.Selection, noTestsMessage string) error {
	if err := a.session.Search(ctx, selections); err != nil {
		return err
	}
	return a.session.Summarize(ctx, noTestsMessage)
}

func (a *app) describeNoTests() string {
	if a.settings.Match != "" {
		return "no test matches -k " + a.settings.Match
	}
	return "no tests found. A test is declared with Hypothesis's @given, @chef.given or chef.test, in a file named *_test.* or test_*.*;\n" +
		"'chef check MODULE:FUNCTION' needs no test file."
}

func completeSources(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"py", "lua"}, cobra.ShellCompDirectiveFilterFileExt
}
