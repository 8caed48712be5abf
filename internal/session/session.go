// Package session does the work of one command: it selects tests, loads them, runs them, saves their cases and writes
// the reports. It knows no flags and no exit codes.
//
// Of a finished test, a session keeps only its result. It serves one goroutine at a time, callbacks included.
package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"runtime/pprof"
	"sync"
	"time"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/chef/campaign"
	"github.com/chef-symex/chef/internal/baseline"
	"github.com/chef-symex/chef/internal/config"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
)

const defaultStoreDir = ".chef"

// Session is one run of a command.
type Session struct {
	Console *report.Console
	// RunRemotely, if set, takes the place of [campaign.Run] in every search of tests. Options.Time may then be zero.
	RunRemotely func(context.Context, iter.Seq[campaign.Test], campaign.Options) error
	// ReusesHarnesses makes [Session.SelectPackage] take the file that an earlier run of the same command has written.
	ReusesHarnesses bool

	version   string
	startTime time.Time
	settings  *config.Settings
	project   *project.Project
	store     store.Store
	// listHeaders lists the store as it was at the first call.
	listHeaders func() ([]store.Header, error)
	engines     memo[string, *chef.Engine]
	// luaRocksFiles is keyed by the engine that evaluated the file, and by its path.
	luaRocksFiles memo[[2]string, project.LuaRocksFile]
	// bustedSettings is keyed by the engine and by the path of the test file.
	bustedSettings memo[[2]string, chef.BustedSettings]
	printedNotes   map[string]bool
	// seedFiles holds those of --corpus and --dict.
	seedFiles seedFiles
	// testWeights is set by [Session.SelectPackage], and is keyed by the name of a test.
	testWeights map[string]float64
	// cpuProfile is nil unless one is being recorded.
	cpuProfile *bytes.Buffer

	// baseline is nil for a command that loads no code.
	baseline *baseline.Baseline
	// showsAccepted makes an accepted finding count as new, so that its replay command shows it.
	showsAccepted bool
	// reach has the coverage of all searches, and entrances their targets, by File.
	reach     chef.Reach
	entrances map[string]report.Entrance

	outcomes []report.Outcome
	status   Status
}

// New returns a session that can only report errors until [Session.Start] is called. version is that of the command.
func New(console *report.Console, version string) *Session {
	return &Session{
		Console: console, version: version, startTime: time.Now(), store: store.Store{Dir: defaultStoreDir},
		engines: memo[string, *chef.Engine]{}, luaRocksFiles: memo[[2]string, project.LuaRocksFile]{}, printedNotes: map[string]bool{},
		entrances:      map[string]report.Entrance{},
		bustedSettings: memo[[2]string, chef.BustedSettings]{},
	}
}

// Start applies resolved settings. It rejects an output that could not be written now, and not after a long search.
func (s *Session) Start(settings *config.Settings) error {
	s.settings, s.project = settings, settings.Project
	s.store.Dir = cmp.Or(settings.StoreDir, s.project.FromRootRelative(defaultStoreDir))
	s.Console.MaxShownCount = settings.ShownCount
	s.listHeaders = sync.OnceValues(s.store.ListHeaders)
	if err := s.checkOutputs(); err != nil {
		return err
	}
	if err := s.prepareSeedFiles(); err != nil {
		return err
	}
	for _, warning := range settings.Warnings {
		s.Console.PrintNote(warning)
	}
	if settings.LoadsCode() {
		if err := s.fitMachine(); err != nil {
			return err
		}
		var err error
		if s.baseline, err = baseline.Read(s.project.Root); err != nil {
			return UsageErrorf("%v", err)
		}
	}
	if settings.CPUProfilePath == "" {
		return nil
	}
	s.cpuProfile = new(bytes.Buffer)
	return pprof.StartCPUProfile(s.cpuProfile)
}

// End reports the command's error, which may be nil, writes the CPU profile, and returns the final status.
func (s *Session) End(ctx context.Context, err error) Status {
	if err != nil && !isInterruption(ctx, err) {
		s.reportError(err)
	}
	if s.cpuProfile != nil {
		pprof.StopCPUProfile()
		if err := writeOutput(profileFormat, s.settings.CPUProfilePath, s.cpuProfile.Bytes()); err != nil {
			s.reportError(err)
		}
	}
	if ctx.Err() != nil {
		s.updateStatus(StatusInterrupted)
	}
	return s.status
}

// ShouldStop reports whether the remaining tests are to be skipped: after an interrupt, or with -x after a finding or an error.
func (s *Session) ShouldStop(ctx context.Context) bool {
	return ctx.Err() != nil || s.settings.Options.FailFast && s.status >= StatusFindings
}

// Summarize ranks the findings, prints the last lines and writes the reports. noTestsMessage is for a run with no test.
func (s *Session) Summarize(ctx context.Context, noTestsMessage string) error {
	run := s.triageRun()
	if len(s.outcomes) == 0 && ctx.Err() == nil && s.status == StatusPassed {
		s.reportNoTests(noTestsMessage)
	} else {
		s.Console.PrintTriage(run)
		s.Console.PrintSummary(s.outcomes, time.Since(s.startTime), ctx.Err() != nil)
	}
	return errors.Join(
		encodeOutput(jsonFormat, s.settings.JSONPath, report.EncodeJSON, run),
		encodeOutput(sarifFormat, s.settings.SARIFPath, report.EncodeSARIF, run),
		encodeOutput(junitFormat, s.settings.JUnitPath, report.EncodeJUnit, s.outcomes),
	)
}
