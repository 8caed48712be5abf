// Command bench measures the chef command, and writes Markdown tables. docs/benchmarks.md gives the method.
//
//	go run ./bench [-sections coverage,guards] [-only NAME,...] [-time 30s] [-seeds 5] [-parallel 2]
//
// It runs from the repository's root. Its exit status is 1 if a run or a check failed; a missed goal is no failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/chef-symex/chef/internal/command"
)

// workDir holds generated tests. Chef caches bytecode by directory, so it is the same for every run.
const workDir = "bin/bench"

const defaultBugList = "../shared/known-bugs.json"

type section struct {
	name string
	run  func(*bench)
}

var sections = []section{
	{"coverage", (*bench).measureCoverage},
	{"samples", (*bench).measureSamples},
	{"paths", (*bench).measurePaths},
	{"bugs", (*bench).measureKnownBugs},
	{"witnesses", (*bench).checkWitnesses},
	{"guards", (*bench).measureGuards},
	{"packages", (*bench).checkPackages},
	{"suites", (*bench).compareSuites},
	{"check", (*bench).measurePackageChecks},
	{"cores", (*bench).measureCoreScaling},
	{"cluster-paths", (*bench).measureClusterPaths},
	{"cluster-coverage", (*bench).measureClusterCoverage},
	{"cluster-limits", (*bench).measureClusterLimits},
	{"start", (*bench).measureStartup},
	{"memory", (*bench).measureMemory},
	{"speed", (*bench).measureSpeed},
	{"size", (*bench).measureSizeScaling},
	{"ablation", (*bench).measureAblation},
	{"merging", (*bench).measureMerging},
	{"utilities", (*bench).measureUtilities},
	{"echo", (*bench).measureEcho},
	{"heuristics", (*bench).ablateHeuristics},
	{"golden", (*bench).compareGoldenRuns},
}

// developerSections run only if -sections names them.
var developerSections = []string{"heuristics", "golden"}

// settings holds the flags.
type settings struct {
	sections, only, extraFlags []string
	budget, longBudget         time.Duration
	seeds, parallel, firstCore int
	sampleSize, mutantsPerTest int
	testNamePart               string
	peers                      bool
	chef, peerPython, peerChef string
	bugList, plot, projectDir  string
}

func main() {
	log.SetFlags(0)
	s, err := parseFlags()
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = s.run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func parseFlags() (s settings, err error) {
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	list := func(into *[]string, name, usage string) {
		flag.Func(name, usage, func(value string) error {
			*into = append(*into, strings.Split(value, ",")...)
			return nil
		})
	}
	list(&s.sections, "sections", "run only these `sections`: "+strings.Join(names, ","))
	list(&s.only, "only", "take only the targets, bugs and guards with these `names`, or in these groups: "+
		"small,python,lua,baseline,tuning,held-out,survey,large,large-python,large-lua,large-tuning,large-held-out")
	flag.DurationVar(&s.budget, "time", baselineTime, "the length of each run")
	flag.DurationVar(&s.longBudget, "long", 10*time.Minute, "the length of each run of the memory section, and the limit of an unmerged echo")
	flag.IntVar(&s.seeds, "seeds", 5, "the number of seeds")
	flag.IntVar(&s.parallel, "parallel", 1, "how many one-core runs go at once, each on a core of its own")
	flag.IntVar(&s.firstCore, "core", 0, "the first core to use")
	flag.IntVar(&s.sampleSize, "sample", 0, "how many tests of each suite the suites section searches (default all)")
	flag.StringVar(&s.testNamePart, "k", "", "the suites section takes only the tests whose names have this `text`")
	flag.IntVar(&s.mutantsPerTest, "mutants", 0, "how many faults the suites section injects for each of those")
	flag.BoolVar(&s.peers, "peers", true, "run the installed peers, and mutation alone, beside Chef")
	flag.StringVar(&s.chef, "chef", "", "the `command` to measure (default bin/chef, built first)")
	flag.StringVar(&s.peerPython, "peer-python", "python3", "the `Python` that has Atheris, Hypothesis or Cosmic Ray")
	flag.StringVar(&s.peerChef, "peer-chef", "", "an earlier chef `command`, as the peer on the Lua targets of the samples section")
	flag.StringVar(&s.bugList, "bugs", defaultBugList, "the `file` of known bugs")
	flag.StringVar(&s.projectDir, "projects", "", "the `directory` of the sources that the check section takes in place of the pins")
	flag.StringVar(&s.plot, "plot", workDir+"/ablation.svg", "the `file` for the ablation's plot")
	flag.Parse()
	s.extraFlags = flag.Args()
	for _, name := range s.sections {
		if !slices.Contains(names, name) {
			return s, fmt.Errorf("unknown section %q: the sections are %s", name, strings.Join(names, ", "))
		}
	}
	switch {
	case len(s.extraFlags) > 0 && !strings.HasPrefix(s.extraFlags[0], "-"):
		return s, fmt.Errorf("unexpected argument %q: use -sections or -only, and put chef's own flags after --", s.extraFlags[0])
	case s.budget <= 0 || s.longBudget <= 0 || s.seeds < 1 || s.parallel < 1 || s.firstCore < 0:
		return s, errors.New("-time, -long, -seeds and -parallel must be positive, and -core must not be negative")
	case s.sampleSize < 0 || s.mutantsPerTest < 0:
		return s, errors.New("-sample and -mutants must not be negative")
	case s.firstCore+s.parallel > runtime.NumCPU():
		return s, fmt.Errorf("-core and -parallel ask for %d cores, and there are %d", s.firstCore+s.parallel, runtime.NumCPU())
	}
	return s, nil
}

func (s settings) run(ctx context.Context) error {
	if _, err := os.Stat(testDir); err != nil {
		return fmt.Errorf("run the benchmark from the repository's root: %w", err)
	}
	if err := os.MkdirAll(workDir, 0o755); err != nil {
		return err
	}
	if s.chef == "" {
		s.chef = "bin/chef"
		if _, err := command.Output(ctx, "", nil, "go", "build", "-o", "bin/", "./cmd/chef"); err != nil {
			return err
		}
	}
	b := newBench(ctx, s)
	b.printHeading()
	for _, section := range sections {
		if len(s.sections) == 0 && !slices.Contains(developerSections, section.name) || slices.Contains(s.sections, section.name) {
			section.run(b)
		}
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
	}
	return b.reportErrors()
}
