package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/session"
)

func (a *app) newCheckCommand() *cobra.Command {
	var inputFlags *pflag.FlagSet
	var testDir string
	cmd := &cobra.Command{
		Use:   "check PACKAGE | MODULE:FUNCTION | SCRIPT",
		Short: "Search a package, a function or a script for bugs, with no test file",
		Long: `Search a package, a function or a script for bugs, with no test file.

A package gets a harness for each public function and class, and they share --total-time, by default
a minute. The errors with which it rejects an input are no findings.

A function's inputs come from its annotations, or from --arg. A script gets symbolic arguments and
standard input; it may refuse them with an exit status, or in Lua with its own error.`,
		Example: `  chef check mypackage
  chef check mypackage --total-time 10m --write-tests tests
  chef check mypackage.dates:parse --allow ValueError
  chef check json:loads --arg text --max-size 8 --allow json.JSONDecodeError
  chef check dkjson:decode --arg text --engine lua5.1
  chef check tool.py --args 3 --arg-size 8 --stdin-size 0`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSources,
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := formatSpec(inputFlags)
			if err != nil {
				return err
			}
			selections, err := a.selectCheck(cmd.Context(), args[0], spec, testDir)
			if err != nil {
				return err
			}
			return a.search(cmd.Context(), selections, "nothing to check")
		},
	}
	inputFlags = addFunctionFlags(cmd)
	inputFlags.Uint("args", 2, "give a script up to `N` arguments")
	inputFlags.Uint("arg-size", 16, "give each of them up to `N` characters")
	inputFlags.Uint("stdin-size", 16, "give a script up to `N` bytes of standard input")
	inputFlags.StringArray("global", nil, "give a Lua script the global `NAME`, whose shape follows what it reads; may be repeated")
	inputFlags.Bool("allow-rejections", false, "allow the errors with which a function rejects its input, as for a package")
	cmd.Flags().AddFlagSet(inputFlags)
	cmd.Flags().StringVar(&testDir, "write-tests", "", "write a package's harnesses to a test file in `DIR`, to edit and commit")
	cmd.Flags().BoolVar(&a.settings.HasUniformWeights, "uniform-weights", false, "give each harness of a package the same weight in --total-time")
	config.HideFlags(cmd, "uniform-weights")
	a.addSearchCommandFlags(cmd)
	return cmd
}

func (a *app) selectCheck(ctx context.Context, arg string, spec []string, testDir string) ([]session.Selection, error) {
	switch {
	case session.IsPackage(arg):
		if spec = slices.DeleteFunc(spec, func(flag string) bool { return flag == "allow-rejections=true" }); len(spec) > 0 {
			return nil, session.UsageErrorf("%s: --%s does not apply to a package; name a function, as in %[1]s:FUNCTION, or edit the tests of --write-tests", arg, spec[0])
		}
		return a.session.SelectPackage(ctx, arg, testDir)
	case testDir != "":
		return nil, session.UsageErrorf("--write-tests needs a package, and %s is a function or a script", arg)
	}
	return a.session.SelectCheck(ctx, arg, spec)
}

// addFunctionFlags adds the flags that describe a function's inputs, and returns them. The engine's driver reads them.
func addFunctionFlags(cmd *cobra.Command) *pflag.FlagSet {
	flags := pflag.NewFlagSet("inputs", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringArray("arg", nil, "the `KIND` of the next parameter: text, bytes, int, float or bool; in Python also an annotation, or NAME=KIND; may be repeated")
	flags.StringArray("allow", nil, "an `ERROR` that is no finding: an exception's name, or a Lua pattern; may be repeated")
	flags.Uint("max-size", 16, "give strings and lists up to `N` elements")
	cmd.Flags().AddFlagSet(flags)
	config.SetCompletions(cmd, "arg", "text", "bytes", "int", "float", "bool")
	return flags
}

// formatSpec returns the input flags that were given, each as name=value.
func formatSpec(inputFlags *pflag.FlagSet) (spec []string, err error) {
	inputFlags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		for _, value := range config.GetFlagValues(flag) {
			spec = append(spec, flag.Name+"="+value)
			if strings.Contains(value, "\n") {
				err = session.UsageErrorf("--%s cannot hold a line break", flag.Name)
			}
		}
	})
	return spec, err
}
