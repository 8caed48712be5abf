package chef

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chef-symex/chef/chef/explore"
	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
	"github.com/chef-symex/chef/chef/native"
	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/cache"
)

// The step limits of loading, as multiples of that of a run: in all, and between one file and the next.
const loadStepFactor, fileStepFactor = 10, 2

// Source says what to load. Relative paths start from Dir.
type Source struct {
	// File is a test file, or with Check a script or MODULE:FUNCTION.
	File string
	// Check makes a test of File. Spec holds the flags of that, each as name=value.
	Check bool
	Spec  []string
	// Package is that of [Engine.StartSurvey].
	Package string
	// Dir is the project's directory: by default, the working directory. The guest can read it.
	Dir string
	// Roots are the import roots, which the guest can read too. For Lua, one may be a template with a question mark.
	Roots []string
	// Stubs names the modules to replace, with their submodules. A test that uses one ends with an error.
	Stubs []string
	// LibFuzzerFlags are the flags to give an Atheris harness, such as "-max_len=64".
	LibFuzzerFlags []string
	// Version is the project's version of the interpreter, such as "3.14" or "5.3", if that is not the engine's.
	Version string
	// Prelude is the absolute path of a Lua file that runs first, to define what a host would, or is empty.
	Prelude string
	// BustedSettings is the absolute path of the .busted file that applies to a Lua test file, or is empty.
	BustedSettings string
	// Options holds words such as [OptionDiscovered].
	Options []string
	// MaxSteps is that of [Options].
	MaxSteps int64
}

// Suite is a loaded test file. Goroutines may share it.
type Suite struct {
	Tests []Test

	*layout
	engine *Engine
	source Source
	// cacheDir is the host path of guestCache.
	cacheDir string
	// initialHost is the host's state before the guest starts.
	initialHost *host.State
	// clean is the state just after loading, and loadObservations what loading depended on.
	clean            *native.Snapshot
	loadObservations guest.Observations
	// loadSteps counts the steps of loading. hasLoadDraws is set once that has drawn a value in a simulation.
	loadSteps    int64
	hasLoadDraws atomic.Bool
	// growRequests holds the requests that have raised a size since, which each variant repeats.
	growRequests [][]string
	// parent is set in a result of [Suite.SetUp], whose clean state is the parent's with the fixtures of setUpTest.
	parent     *Suite
	setUpTest  int
	wasSpilled bool
	fixtures   setUpReply

	// explainedType is the type of error for which explainer, once it is loaded, has a better message.
	explainedType string
	explainerLock sync.Mutex
	explainer     *Suite

	// locatedBy is the last [Reach] that has added the suite's files.
	locatedBy *Reach

	// lazyState is that of the latest test that has one. Its runners share it.
	lazyState atomic.Pointer[testLazyState]

	variantsLock sync.Mutex
	variants     map[variant]*native.Snapshot
}

// variant is a way to load a source. The zero value gives the clean snapshot.
type variant struct {
	hashSeed     uint32
	isSimulation bool
}

// Load imports a test file. A fault in the file is a [*UsageError], and a file that skips itself a [*SkipError].
func (e *Engine) Load(ctx context.Context, source Source) (*Suite, error) {
	layout, err := newLayout(source, e.image.Library)
	if err != nil {
		return nil, err
	}
	s := &Suite{layout: layout, engine: e, source: source}
	// A project's code can write its bytecode, so no other project may read that.
	key := sha256.Sum256(fmt.Append(nil, e.image.Dir, s.config.Mounts))
	cacheDir, err := cache.Path("guest", hex.EncodeToString(key[:12]))
	if err != nil {
		return nil, err
	}
	s.cacheDir = cacheDir
	// Damaged bytecode may still load, and then runs as other code.
	if _, err := cache.UpdateDir(ctx, cacheDir, nil); err == nil || cache.VerifyManifest(cacheDir) {
		s.config.Mounts = append(s.config.Mounts, host.Mount{Guest: guestCache, Host: cacheDir})
	}
	if err := s.loadClean(ctx); err != nil {
		return nil, err
	}
	// Compiling leaves another heap than reading bytecode does. Start again, so that the first run is like the rest.
	save := func() (bool, error) { return s.clean.Host.Save(guestCache, cacheDir) }
	if saved, err := cache.UpdateDir(ctx, cacheDir, save); err == nil && saved {
		return s, s.loadClean(ctx)
	}
	return s, nil
}

func (s *Suite) loadClean(ctx context.Context) (err error) {
	var answer response
	s.initialHost, s.Tests = host.New(s.config), nil
	s.clean, answer, err = s.load(ctx, s.initialHost.Clone())
	s.Tests, s.explainedType, s.loadObservations, s.loadSteps = answer.Tests, answer.ExplainedType, guest.Observations{}, 0
	s.addLoadObservations(answer)
	return s.confirmSkips(ctx, err)
}

func (s *Suite) addLoadObservations(answer response) {
	s.loadSteps += answer.outcome.Steps
	s.loadObservations.Add(answer.outcome.Observations)
	s.loadObservations.ReadFileTime = false // an import system reads the time of every module
}

// getSnapshot returns the state just after loading a variant. It keeps the last few.
func (s *Suite) getSnapshot(ctx context.Context, v variant) (snapshot *native.Snapshot, err error) {
	const maxVariants = 2
	if v == (variant{}) {
		return s.clean, nil
	}
	s.variantsLock.Lock()
	defer s.variantsLock.Unlock()
	if s.variants[v] != nil {
		return s.variants[v], nil
	}
	now := time.Now().UnixNano()
	switch {
	case v.isSimulation && v.hashSeed == 0 && s.loadObservations.Unmodeled == "" && !s.loadObservations.ReadClock:
		snapshot = s.clean.WithHost(s.clean.Host.StartSimulation(now))
	case s.parent != nil:
		snapshot, _, err = s.setUp(ctx, v)
	case !v.isSimulation:
		snapshot, _, err = s.load(ctx, s.initialHost.WithHashSeed(v.hashSeed))
	default:
		snapshot, _, err = s.load(ctx, s.initialHost.WithHashSeed(v.hashSeed).StartSimulation(now))
	}
	if len(s.variants) == 0 || len(s.variants) == maxVariants {
		s.variants = map[variant]*native.Snapshot{}
	}
	s.variants[v] = snapshot
	return snapshot, err
}

// spill frees the snapshots of s until their next use. It frees its parent's too, once that has been spilled by itself:
// until then more tests are to be set up from it.
func (s *Suite) spill(pages *native.PageStore) error {
	s.variantsLock.Lock()
	defer s.variantsLock.Unlock()
	s.explainerLock.Lock()
	defer s.explainerLock.Unlock()
	s.variants, s.explainer = nil, nil
	s.wasSpilled = true
	s.lazyState.Store(nil)
	if err := pages.Spill(s.clean); err != nil || s.parent == nil || !s.parent.wasSpilled {
		return err
	}
	return s.parent.spill(pages)
}

// boot starts a guest on a host's state, and sends the requests that precede loading.
func (s *Suite) boot(ctx context.Context, state *host.State) (*native.Instance, error) {
	instance, err := s.engine.program.Boot(ctx, state)
	if err != nil {
		return nil, err
	}
	for _, request := range s.configurationRequests {
		if err := configureGuest(ctx, instance, request); err != nil {
			_ = instance.Close() // it only unmaps memory
			return nil, err
		}
	}
	return instance, nil
}

// load starts a guest on a host's state, and imports the source.
func (s *Suite) load(ctx context.Context, state *host.State) (_ *native.Snapshot, answer response, _ error) {
	instance, err := s.boot(ctx, state)
	if err != nil {
		return nil, answer, err
	}
	defer instance.Close() //nolint:errcheck // it only unmaps memory
	if answer, err = s.sendLoadRequest(ctx, instance, "load "+s.source.File, s.loadRequest...); err != nil {
		return nil, answer, err
	}
	requests := s.growRequests
	if len(s.Tests) > 0 { // a variant may declare other tests, or the same in another order
		requests = slices.Concat([][]string{s.getOrderRequest()}, requests)
	}
	for _, request := range requests {
		if instance.Serve(ctx, nil, s.getLoadSteps(), request...); instance.Interrupted() {
			return nil, answer, cmp.Or(ctx.Err(), fmt.Errorf("the engine did not finish the request %q", request))
		}
	}
	instance.Host.ClearOutput()
	return instance.Snapshot(), answer, nil
}

// getOrderRequest returns the request that gives each test of a variant its index in Tests.
func (s *Suite) getOrderRequest() []string {
	request := []string{"order"}
	for _, t := range s.Tests {
		request = append(request, t.Name)
	}
	return request
}

// getLoadSteps returns the unit of the step limits of loading.
func (s *Suite) getLoadSteps() int64 {
	return max(Options{MaxSteps: s.source.MaxSteps}.WithDefaults().MaxSteps, DefaultMaxSteps/fileStepFactor)
}

// sendLoadRequest sends a request that loads or sets up tests. action names it in an error, after "cannot".
func (s *Suite) sendLoadRequest(ctx context.Context, instance *native.Instance, action string, request ...string) (answer response, _ error) {
	maxSteps := s.getLoadSteps()
	instance.StepsPerFile = fileStepFactor * maxSteps
	var data []byte
	data, answer.outcome = instance.Serve(ctx, nil, loadStepFactor*maxSteps, request...)
	if len(instance.Tape.Drawn) > 0 || answer.outcome.SimulatedFile {
		s.hasLoadDraws.Store(true)
	}
	if answer.outcome.Status == guest.Stopped {
		return answer, ctx.Err()
	}
	if _, _, message := describeInterruption(answer.outcome, min(answer.outcome.Steps/maxSteps, loadStepFactor)*maxSteps); message != "" {
		if stack := s.getStack(ctx, instance); len(stack) > 0 {
			location := result.GetLocation(stack)
			message += fmt.Sprintf(", at %s:%d", location.File, location.Line)
		}
		return answer, &UsageError{Message: fmt.Sprintf("cannot %s: %s", action, message), Limit: answer.outcome.Limit}
	}
	if err := json.Unmarshal(data, &answer.reply); err != nil {
		return answer, fmt.Errorf("the engine's reply to %s: %w", request[0], err)
	}
	return answer, newReplyError(answer.Error, answer.outcome.Limit, answer.Skip)
}

// configureGuest sends a request that has no result, unless it has no arguments.
func configureGuest(ctx context.Context, instance *native.Instance, request configurationRequest) error {
	if len(request.args) == 0 {
		return nil
	}
	data, _ := instance.Serve(ctx, nil, DefaultMaxSteps, append([]string{request.verb}, request.args...)...)
	var r reply
	if ctx.Err() == nil && (json.Unmarshal(data, &r) != nil || r.Error != "") {
		return &UsageError{Message: request.refusal}
	}
	return ctx.Err()
}

// reply is the union of the guest's replies.
type reply struct {
	Error   string        `json:"error"`
	Skip    string        `json:"skip"`
	Tests   []Test        `json:"tests"`
	Args    []string      `json:"args"`
	Outcome string        `json:"outcome"`
	Type    string        `json:"type"`
	Message string        `json:"message"`
	Stack   []Frame       `json:"stack"`
	Cause   *result.Cause `json:"cause"`
	Class   string        `json:"class"`
	Variant string        `json:"variant"`
	Crash   bool          `json:"crash"`
	// ExactArgs may come with the Args of describe, and Notes answers show.
	ExactArgs []string `json:"exact_args"`
	Notes     []string `json:"notes"`
	// ReplyCount is all that an interrupted describe has if it drew many values. Given that, it replies in full.
	ReplyCount int `json:"reply_count"`
	// IsExpectedFailure comes with a pass that has ended in an error which the test is marked to raise.
	IsExpectedFailure bool `json:"is_expected_failure"`
	setUpReply
	// ExplainedType answers load.
	ExplainedType string `json:"explained_type"`
	// Draws and Mismatch answer encode and sample, and Data, in hex, answers extract.
	Draws    []encodedDraw `json:"draws"`
	Mismatch string        `json:"mismatch"`
	Data     *string       `json:"data"`
}

// getStack returns the stack of a guest that was interrupted, if it can still report it.
func (s *Suite) getStack(ctx context.Context, instance *native.Instance) []Frame {
	stack, _ := s.inspectInterrupted(ctx, instance)
	return stack
}

// inspectInterrupted is getStack, and also names what the sandbox lacks that would have ended a hang.
func (s *Suite) inspectInterrupted(ctx context.Context, instance *native.Instance) (stack []Frame, hangLimit string) {
	data, outcome := instance.Serve(ctx, nil, DefaultMaxSteps, "where")
	var r reply
	if json.Unmarshal(data, &r) != nil {
		return []Frame{}, ""
	}
	return s.resolvePaths(r.Stack), outcome.Limit
}

// getCall returns the call of a test's entry point from a snapshot.
func (s *Suite) getCall(snapshot *native.Snapshot, test int, flags uint64) explore.Call {
	return explore.Call{
		Module: s.engine.program.Module, Memory: snapshot.GetMemory(), Globals: snapshot.Globals, Host: snapshot.Host,
		Export: guest.ExportRun, Args: []uint64{uint64(test), flags},
	}
}

func (s *Suite) newResult(test int) Result {
	return Result{File: s.source.File, Name: s.Tests[test].Name, Engine: s.engine.Name(), Cases: []Case{}, Findings: []Finding{}}
}
