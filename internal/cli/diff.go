package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) newDiffCommand() *cobra.Command {
	var inputFlags *pflag.FlagSet
	cmd := &cobra.Command{
		Use:   "diff MODULE:OLD MODULE:NEW",
		Short: "Search for inputs on which two functions differ",
		Long: `Search for inputs on which two functions differ, in their result or in the exception that they raise.

The inputs come from OLD's annotations, or from --arg, and each function gets its own copy. NaN equals
NaN. An input on which both raise an error that --allow names is no finding; if only one does, it is.`,
		Example: `  chef diff shop.prices:parse shop.prices:parse_fast
  chef diff legacy/slug.py:slugify slug2:slugify --arg text --max-size 8
  chef diff dkjson:decode json:decode --arg text --engine lua5.1`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := formatSpec(inputFlags)
			if err != nil {
				return err
			}
			selections, err := a.session.SelectDiff(cmd.Context(), args[0], args[1], spec)
			if err != nil {
				return err
			}
			return a.search(cmd.Context(), selections, "nothing to compare")
		},
	}
	inputFlags = addFunctionFlags(cmd)
	a.addSearchCommandFlags(cmd)
	return cmd
}
