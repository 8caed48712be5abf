package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/session"
)

func (a *app) newRunCommand() *cobra.Command {
	var r session.ProgramRun
	var style string
	cmd := &cobra.Command{
		Use:   "run PROGRAM.wasm [-- ARG...]",
		Short: "Explore a WASI program, with symbolic arguments and standard input",
		Long: `Explore a WASI program, with symbolic arguments and standard input, or with what it marks itself.

A finding is a failed assertion, a panic, an abort, a trap or a hang. An exit status is none.
Each ARG is passed as it is, before the symbolic arguments.`,
		Example: `  chef run echo.wasm --args 2 --arg-size 4
  chef run tr.wasm --stdin-size 8 -- a-z A-Z
  chef run echo.wasm --replay -- -n hello`,
		Args: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if len(args) == 0 || dash > 1 || dash < 0 && len(args) > 1 {
				return errors.New("it takes one PROGRAM.wasm; the program's own arguments go after --")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Source.File, r.Options.Fixed = args[0], args[1:]
			if err := a.validateProgramFlags(r, style); err != nil {
				return err
			}
			r.Options.RunsFromStart = style == "dart"
			return a.session.RunProgram(cmd.Context(), r)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntVar(&r.Options.Args, "args", 0, "pass up to `N` symbolic arguments")
	flags.IntVar(&r.Options.ArgSize, "arg-size", 16, "let each have up to `L` bytes")
	flags.IntVar(&r.Options.StdinSize, "stdin-size", 0, "give up to `N` symbolic bytes of standard input")
	flags.StringVar(&r.Source.Dir, "dir", "", "show `DIR` to the program, read-only, as its root and working directory")
	flags.StringVar(&style, "style", "exe", "the `STYLE` of execution: \"exe\" keeps the state at each fork, \"dart\" runs each path from the start")
	flags.BoolVar(&r.IsReplay, "replay", false, "run once, concretely, on the ARGs, --stdin and --marked")
	flags.StringVar(&r.ReplayCase.Stdin, "stdin", "", "the standard input of --replay, in `HEX`")
	flags.StringVar(&r.ReplayCase.Marked, "marked", "", "the marked `VALUES` of --replay, as shown under a finding")
	flags.BoolVar(&r.Accepts, "accept", false, "record the findings as known, as 'chef accept' does for a test")
	a.addSearchCommandFlags(cmd)
	// A program has no interpreter.
	config.HideFlags(cmd, "no-optimize", "forks", "engine", "path", "stub")
	config.MarkDirFlags(cmd, "dir")
	config.SetCompletions(cmd, "style", "exe", "dart")
	return cmd
}

// validateProgramFlags rejects the flags of `chef run` that do not go together.
func (a *app) validateProgramFlags(r session.ProgramRun, style string) error {
	for _, name := range []string{"engine", "path", "stub", "forks", "no-optimize"} {
		if a.settings.IsOnCommandLine(name) {
			return session.UsageErrorf("--%s is for Python and Lua, not for a program", name)
		}
	}
	switch {
	case r.Source.Dir != "" && !project.IsDir(r.Source.Dir):
		return session.UsageErrorf("--dir %s: no such directory", r.Source.Dir)
	case style != "exe" && style != "dart":
		return session.UsageErrorf("--style must be exe or dart, got %q", style)
	case a.settings.Options.Merges() && style != "exe":
		return session.UsageErrorf("--merge needs --style exe, as it keeps states")
	case !r.IsReplay && r.ReplayCase.Stdin+r.ReplayCase.Marked != "":
		return session.UsageErrorf("--stdin and --marked need --replay; --stdin-size makes the standard input symbolic")
	case r.IsReplay && r.Options.Args+r.Options.StdinSize > 0:
		return session.UsageErrorf("--replay runs one input, so it takes neither --args nor --stdin-size")
	case a.settings.IsOnCommandLine("arg-size") && !a.settings.IsOnCommandLine("args"):
		return session.UsageErrorf("--arg-size needs --args, the number of symbolic arguments")
	}
	return nil
}
