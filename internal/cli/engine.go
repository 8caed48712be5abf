package cli

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/session"
	"github.com/chef-symex/chef/interp"
	"github.com/chef-symex/chef/interp/image"
)

func newEngineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "engine",
		Short: "Show and build the interpreters",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:               "list",
		Short:             "List the engines, and whether each is built",
		Example:           "  chef engine list",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              listEngines,
	}, &cobra.Command{
		Use:               "build NAME...",
		Short:             "Build engines now, and not on their first use",
		Example:           "  chef engine build cpython lua5.4",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: config.CompleteEngines,
		RunE:              buildEngines,
	})
	return cmd
}

func listEngines(*cobra.Command, []string) error {
	rows := "NAME\tLANGUAGE\tUPSTREAM\tIMAGE\n"
	for _, recipe := range interp.Engines() {
		language, state := recipe.Language, "not built"
		if recipe.Default {
			language += " (default)"
		}
		if _, isBuilt := image.FindBuilt(recipe); isBuilt {
			state = "built"
		}
		rows += fmt.Sprintf("%s\t%s\t%s\t%s\n", recipe.Name, language, recipe.Upstream, state)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprint(table, rows); err != nil {
		return err
	}
	return table.Flush()
}

func buildEngines(cmd *cobra.Command, names []string) error {
	for _, name := range names {
		if _, err := interp.Named(name); err != nil {
			return session.UsageErrorf("%v", err)
		}
	}
	for _, name := range names {
		// Opening it compiles the image for this machine too.
		engine, err := chef.Open(cmd.Context(), name, os.Stderr)
		if err != nil {
			return err
		}
		if err := engine.Close(); err != nil {
			return err
		}
		fmt.Println(name, "is ready")
	}
	return nil
}
