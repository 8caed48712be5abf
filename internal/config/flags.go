package config

import (
	"errors"
	"strings"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/search"
	"github.com/chef-symex/chef/cupa"
	"github.com/chef-symex/chef/interp"
)

// The values of --keep.
const keepCoverage, keepPaths = "coverage", "paths"

// AddLoadFlags adds the flags of every command that loads code.
func (s *Settings) AddLoadFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&s.Engine, "engine", "", "the interpreter, by a `NAME` from 'chef engine list' (default by the project's version, else cpython or lua5.4)")
	flags.StringArrayVar(&s.ImportRoots, "path", nil, "import from `DIR` too; may be repeated")
	flags.StringArrayVar(&s.Stubs, "stub", nil, "replace `MODULE`, or a Lua global, which the tests import but do not use; may be repeated")
	flags.UintVar(&s.MaxLength, "max-len", 0, "give an Atheris harness up to `N` bytes, as libFuzzer's -max_len does (default 4096)")
	flags.StringVar(&s.Prelude, "prelude", "", "run the Lua `FILE` first, to define the globals of a host")
	flags.StringVar(&s.StoreDir, "out", "", "keep cases and findings in `DIR` (default .chef, in the project's root)")
	flags.Int64Var(&s.Options.MaxSteps, "max-steps", chef.DefaultMaxSteps, "call a run a hang after `N` steps")
	flags.StringVar(&s.CPUProfilePath, "cpu-profile", "", "write a Go CPU profile to `FILE`")
	HideFlags(cmd, "cpu-profile")
	mustSucceed(cmd.RegisterFlagCompletionFunc("engine", CompleteEngines))
	MarkDirFlags(cmd, "path", "out")
	MarkFileFlags(cmd, "prelude", "cpu-profile")
}

// AddSelectionFlags adds the flags of the commands that take PATH[::NAME].
func (s *Settings) AddSelectionFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.Match, "match", "k", "", "select only the tests with `TEXT` in their FILE::NAME")
}

// AddResultFlags adds the flags of the commands that give verdicts.
func (s *Settings) AddResultFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&s.Options.FailFast, "fail-fast", "x", false, "stop at the first finding")
	flags.StringVar(&s.JSONPath, "json", "", "write the JSON report to `FILE`")
	flags.StringVar(&s.JUnitPath, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&s.SARIFPath, "sarif", "", "write the findings to `FILE` as SARIF, for code scanning")
	flags.UintVar(&s.ShownCount, "show", 5, "show the first `N` findings in full, and the N of the best ranks")
	MarkFileFlags(cmd, "json", "junit", "sarif")
}

// AddSearchFlags adds the flags of the commands that explore.
func (s *Settings) AddSearchFlags(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &s.Options
	flags.DurationVar(&o.Time, "time", chef.DefaultTime, "explore each test for this `DURATION`, such as 10s or 5m")
	flags.DurationVar(&s.TotalTime, "total-time", 0, "share this `DURATION` among all tests, loading included; --time then applies only if it is set")
	flags.IntVar(&o.MaxPaths, "max-paths", 0, "stop each test after `N` paths")
	flags.Var((*byteSize)(&o.MaxMemory), "max-memory", "keep memory within `SIZE`, such as 512MiB (default 2GiB, or 256MiB for each worker if that is more)")
	flags.IntVarP(&o.Jobs, "jobs", "j", 0, "use `N` workers (default one for each core)")
	flags.Uint64Var(&o.Seed, "seed", 0, "seed the search with `N`")
	flags.StringArrayVar(&s.CorpusPaths, "corpus", nil, "start from the sample files in `DIR`, one input each; may be repeated")
	flags.StringArrayVar(&s.DictionaryPaths, "dict", nil, "mutate with the tokens of `FILE`, in libFuzzer's format; may be repeated")
	flags.StringVar(&s.OutputCorpusDir, "write-corpus", "", "add the cases and findings to `DIR` as raw files, for libFuzzer or Atheris")
	flags.StringVar(&s.keep, "keep", keepCoverage, "the `KIND` of cases to keep: those that add \"coverage\", or all \"paths\"")
	flags.StringVar(&o.Strategy, "strategy", cupa.Names[0], "select states by `NAME`: "+strings.Join(cupa.Names, ", "))
	flags.StringVar(&o.Merge, "merge", search.MergeModes[0], "merge paths that meet again, in this `MODE`: "+strings.Join(search.MergeModes, ", "))
	flags.BoolVar(&o.QCE, "qce", false, "merge only where query count estimation expects it to pay")
	flags.Float64Var(&o.Alpha, "qce-alpha", 0, "the fraction of future queries above which a variable is hot")
	flags.Float64Var(&o.Beta, "qce-beta", 0, "the probability that a side of a branch is feasible")
	flags.IntVar(&o.Kappa, "qce-kappa", 0, "the assumed iteration count of a loop")
	HideFlags(cmd, "qce-alpha", "qce-beta", "qce-kappa")
	flags.BoolVar(&o.NoMutate, "no-mutate", false, "search by symbolic execution alone")
	flags.BoolVar(&o.NoOptimize, "no-optimize", false, "turn off the interpreter's patches, but for the logging")
	flags.BoolVar(&s.ShowsForks, "forks", false, "list the interpreter's functions that fork most")
	MarkDirFlags(cmd, "corpus", "write-corpus")
	MarkFileFlags(cmd, "dict")
	SetCompletions(cmd, "keep", keepCoverage, keepPaths)
	SetCompletions(cmd, "merge", search.MergeModes...)
	SetCompletions(cmd, "strategy", cupa.Names...)
}

// byteSize is a flag's number of bytes, with a unit that is a power of 1024.
type byteSize int64

func (b *byteSize) Type() string { return "size" }

// String returns "" for zero, so that the help shows no default.
func (b *byteSize) String() string {
	if *b == 0 {
		return ""
	}
	return units.BytesSize(float64(*b))
}

func (b *byteSize) Set(text string) error {
	size, err := units.RAMInBytes(text)
	if err != nil || size <= 0 {
		return errors.New("expected a size such as 512MiB or 2GiB")
	}
	*b = byteSize(size)
	return nil
}

// MarkFileFlags declares that flags take a file. That steers completion, and a value in a settings file is relative to it.
func MarkFileFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		mustSucceed(cmd.MarkFlagFilename(name))
	}
}

// MarkDirFlags is as [MarkFileFlags], for flags that take a directory.
func MarkDirFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		mustSucceed(cmd.MarkFlagDirname(name))
	}
}

func isPathFlag(flag *pflag.Flag) bool {
	_, isFile := flag.Annotations[cobra.BashCompFilenameExt]
	_, isDir := flag.Annotations[cobra.BashCompSubdirsInDir]
	return isFile || isDir
}

// HideFlags leaves flags out of the help.
func HideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		mustSucceed(cmd.Flags().MarkHidden(name))
	}
}

// SetCompletions lists the values that the shell offers for a flag.
func SetCompletions(cmd *cobra.Command, name string, values ...string) {
	mustSucceed(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// CompleteEngines is a [cobra.CompletionFunc] that offers the engines' names.
func CompleteEngines(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, recipe := range interp.Engines() {
		names = append(names, cobra.CompletionWithDesc(recipe.Name, recipe.Upstream))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// GetFlagValues returns the values of a flag, which may be repeatable.
func GetFlagValues(flag *pflag.Flag) []string {
	if list, isRepeatable := flag.Value.(pflag.SliceValue); isRepeatable {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// mustSucceed is for calls that fail only on the name of a flag that was not declared.
func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}
