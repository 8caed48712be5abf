// Package harness generates the test file of `chef check PACKAGE`.
//
// The guest finds the entry points and writes a test for each. This package decides how long that may take, which of
// the tests to keep, and their order, alike for every language.
package harness

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/chef-symex/chef/chef"
)

// Plan says what to generate.
type Plan struct {
	Package, Language string
	// Modules holds the package's public modules, and TestFiles the guest paths of the project's own tests.
	Modules, TestFiles []string
	// PinnedNames are the tests to keep whatever their rank, as they have saved findings.
	PinnedNames []string
	// Time is the budget of the whole command, from Start.
	Start time.Time
	Time  time.Duration
	// HasUniformWeights makes each of [Result].Weights 0, as for any other test. The tests and their order stay the same.
	HasUniformWeights bool
	// OnProgress gets the name of a phase, and its counts of finished and of all items.
	OnProgress func(phase string, doneCount, totalCount int)
}

// Result is a test file, and what it leaves out.
type Result struct {
	Source string
	// Weights has each test's fraction of the time, which grows with its share of the code that the tests reach.
	Weights map[string]float64
	// EntryPointCount counts all entry points. Of those with no test, UnsuitedCount have no input that suits them,
	// InternalCount are helpers of others, and the rest did not fit in the time.
	EntryPointCount, UnsuitedCount, InternalCount int
	// ImportErrors has the message of each module that did not import.
	ImportErrors map[string]string
}

// Each phase ends by this fraction of the time that the import of the package has left.
const importShare, recordShare, writeShare = 0.15, 0.25, 0.4

// The step limits of one request.
const importSteps, recordSteps, writeSteps = 4 * chef.DefaultMaxSteps, chef.DefaultMaxSteps, chef.DefaultMaxSteps / 2

// timePerTest bounds the number of tests, so that loading and switching between them leave time for the search.
const timePerTest, minTestCount = 500 * time.Millisecond, 20

type generator struct {
	Plan
	survey *chef.Survey
	start  time.Time
	result Result
}

// Generate writes the tests of a package that survey has imported.
func Generate(ctx context.Context, survey *chef.Survey, plan Plan) (Result, error) {
	g := &generator{Plan: plan, survey: survey, start: time.Now(), result: Result{ImportErrors: map[string]string{}}}
	if err := g.importModules(ctx); err != nil {
		return Result{}, err
	}
	var listed struct {
		Names    []string
		Prologue string
	}
	if err := survey.Send(ctx, importSteps, &listed, "list"); err != nil {
		return Result{}, err
	}
	survey.Commit()
	survey.SaveBytecode(ctx)
	if err := g.recordTests(ctx); err != nil {
		return Result{}, err
	}
	tests, err := g.writeTests(ctx, listed.Names)
	if err != nil {
		return Result{}, err
	}
	publicTests := removeInternalTests(tests)
	g.result.EntryPointCount = len(listed.Names)
	g.result.InternalCount += len(tests) - len(publicTests)
	selected := selectTests(publicTests, g.getMaxTestCount())
	g.result.Source, g.result.Weights = formatFile(plan, listed.Prologue, selected), collectWeights(selected, plan.HasUniformWeights)
	return g.result, nil
}

func (g *generator) getMaxTestCount() int { return max(int(g.Time/timePerTest), minTestCount) }

func (g *generator) getDeadline(share float64) time.Time {
	return g.start.Add(time.Duration(share * float64(g.Start.Add(g.Time).Sub(g.start))))
}

// filterFault returns an error unless the user's code or the end of a phase has caused it.
func filterFault(ctx context.Context, err error) error {
	if ctx.Err() == nil && (errors.As(err, new(*chef.UsageError)) || errors.Is(err, context.DeadlineExceeded)) {
		return nil
	}
	return err
}

// importModules leaves out the few modules whose import has an unmodeled operation. All harnesses are in one file, so
// each failure would depend on that operation.
func (g *generator) importModules(ctx context.Context) error {
	unmodeledModules, err := g.importEach(ctx, g.Modules, false)
	if err == nil && 2*len(unmodeledModules) > len(g.Modules) {
		_, err = g.importEach(ctx, unmodeledModules, true)
	}
	return err
}

func (g *generator) importEach(ctx context.Context, modules []string, allowsUnmodeled bool) (unmodeledModules []string, _ error) {
	timed, cancel := context.WithDeadline(ctx, g.getDeadline(recordShare))
	defer cancel()
	for i, module := range modules {
		if delete(g.result.ImportErrors, module); i > 0 && time.Now().After(g.getDeadline(importShare)) {
			g.result.ImportErrors[module] = "the time for imports has ended"
			continue
		}
		g.OnProgress("importing modules", i, len(modules))
		err := g.survey.Send(timed, importSteps, nil, "import", module)
		if fault := filterFault(ctx, err); fault != nil {
			return nil, fault
		}
		switch unmodeled := g.survey.GetNewUnmodeled(); {
		case err != nil:
			g.result.ImportErrors[module] = err.Error()
			g.survey.Rollback()
		case unmodeled != "" && !allowsUnmodeled:
			g.result.ImportErrors[module] = "its import depends on " + unmodeled
			unmodeledModules = append(unmodeledModules, module)
			g.survey.Rollback()
		default:
			g.survey.Commit()
		}
	}
	return unmodeledModules, nil
}

// recordTests gives each file an equal share of the time that is left. The file "" stands for the doctests.
func (g *generator) recordTests(ctx context.Context) error {
	deadline := g.getDeadline(recordShare)
	timed, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	files := append([]string{""}, g.TestFiles...)
	for i := 0; i < len(files) && timed.Err() == nil; i++ {
		g.OnProgress("running the project's tests", i, len(files))
		var reply struct{ Remaining int }
		err := g.survey.Send(timed, importSteps, &reply, "collect", files[i])
		fileDeadline := time.Now().Add(time.Until(deadline) / time.Duration(len(files)-i))
		for g.survey.Commit(); err == nil && reply.Remaining > 0 && time.Now().Before(fileDeadline); g.survey.Commit() {
			err = g.survey.Send(timed, recordSteps, &reply, "record")
		}
		if fault := filterFault(ctx, err); fault != nil {
			return fault
		}
	}
	return nil
}

// writeTests goes past the end of its phase only for the pinned tests, and until it has one test.
func (g *generator) writeTests(ctx context.Context, names []string) (tests []*test, _ error) {
	const candidateFactor = 4
	timed, cancel := context.WithDeadline(ctx, g.getDeadline(1))
	defer cancel()
	// The last request may pass the end of the phase, but must leave time for the search.
	const overrunShare = 0.1
	bounded, cancelBounded := context.WithDeadline(ctx, g.getDeadline(writeShare+overrunShare))
	defer cancelBounded()
	isUnpinned := func(name string) bool { return !slices.Contains(g.PinnedNames, name) }
	pinnedNames := slices.DeleteFunc(slices.Clone(names), isUnpinned)
	names = slices.Concat(pinnedNames, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isUnpinned(name) }))
	for i, name := range names {
		isLate := time.Now().After(g.getDeadline(writeShare)) || len(tests) >= candidateFactor*g.getMaxTestCount()
		if timed.Err() != nil || isLate && len(tests) > 0 && isUnpinned(name) {
			break
		}
		if len(tests) > 0 && isUnpinned(name) {
			timed = bounded
		}
		g.OnProgress("writing harnesses", i, len(names))
		t := &test{name: name, isPinned: !isUnpinned(name)}
		err := g.survey.Send(timed, writeSteps, t, "write", name, "probe")
		if errors.As(err, new(*chef.UsageError)) { // A sample may hang or crash, which the search then finds.
			err = g.survey.Send(timed, writeSteps, t, "write", name, "static")
		}
		if fault := filterFault(ctx, err); fault != nil {
			return nil, fault
		}
		switch {
		case t.Source != "":
			tests = append(tests, t)
		case t.IsInternal:
			g.result.InternalCount++
		case timed.Err() == nil:
			g.result.UnsuitedCount++
		}
	}
	return tests, nil
}
