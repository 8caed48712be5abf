package session

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/chef-symex/chef/chef/result"
	"github.com/chef-symex/chef/internal/project"
	"github.com/chef-symex/chef/internal/report"
	"github.com/chef-symex/chef/internal/store"
)

// savedTest is a test that has a record in the store.
type savedTest struct {
	key    store.Key
	target Target
}

// visitSavedTests loads the tests that PATH[::NAME] arguments select and that have saved cases, and calls visit for
// each. It records an error of visit as that test's, and goes on.
func (s *Session) visitSavedTests(ctx context.Context, args []string, visit func(Test, savedCases) error) error {
	selections, selected, err := s.selectSaved(ctx, args)
	if err != nil {
		return err
	}
	engines, isVisited := map[store.Key]string{}, map[store.Key]bool{}
	for _, saved := range selected {
		engines[saved.key] = saved.target.Engine
	}
	for t := range s.loadTests(ctx, selections) {
		// A file is loaded once for each engine that its tests run on.
		key := s.getKey(t)
		engine, hasRecord := engines[key]
		if isVisited[key] || hasRecord && engine != t.Target.Engine {
			continue
		}
		isVisited[key] = true
		err := result.CatchPanic(func() error {
			saved, err := s.readSavedCases(ctx, t)
			if err != nil || !hasRecord && len(saved.entries) == 0 {
				return err
			}
			if t.Suite, err = t.Suite.SetUp(ctx, t.Index); err != nil {
				return err
			}
			return visit(t, saved)
		})
		if err != nil {
			s.AddError(ctx, t.Target, t.Name, err)
		}
	}
	for _, saved := range selected {
		if !isVisited[saved.key] && !s.ShouldStop(ctx) {
			s.noteMissingTest(saved)
		}
	}
	return nil
}

// noteMissingTest reports a saved test that was not found, unless -k excludes it or its file did not load.
func (s *Session) noteMissingTest(saved savedTest) {
	file := saved.target.File
	hasLoadError := slices.ContainsFunc(s.outcomes, func(o report.Outcome) bool { return o.File == file && o.Name == "" })
	if !hasLoadError && s.matchesFilter(file, saved.key.Test) {
		s.Console.PrintNote(fmt.Sprintf("%s is gone. Its cases stay in %s", s.formatKey(saved.key), s.store.GetPath(saved.key)))
	}
}

// selectSaved returns what to load for PATH[::NAME] arguments, and the saved tests that they select.
func (s *Session) selectSaved(ctx context.Context, args []string) (selections []Selection, selected []savedTest, _ error) {
	headers, err := s.listHeaders()
	if err != nil {
		s.reportError(UsageErrorf("%v", err))
	}
	isSelected := map[store.Key]bool{}
	for path, name := range splitArgs(args) {
		if _, err := os.Stat(path); err != nil && !isFunction(path) {
			return nil, nil, UsageErrorf("%s: no such file or directory", path)
		}
		for _, header := range headers {
			if !s.selectsSavedFile(path, header.File) {
				continue
			}
			t := s.getSavedTarget(ctx, header)
			if matchesName(name, header.Test) && !isSelected[header.Key] {
				isSelected[header.Key] = true
				selected = append(selected, savedTest{header.Key, t})
			}
			if isFunction(t.File) || project.IsFile(t.File) {
				selections = addSelection(selections, t, name)
			}
		}
	}
	return selections, selected, nil
}

// selectsSavedFile reports whether a PATH from the command line selects the File of a [store.Key]. A module's
// function belongs to the project's root, as do the files outside the project that were tested from it.
func (s *Session) selectsSavedFile(path, savedFile string) bool {
	if mapPaths(path, s.project.ToRootRelative) == savedFile || s.project.ToAbsolute(path) == s.project.Root {
		return true
	}
	location := s.project.Root
	mapPaths(savedFile, func(savedPath string) string {
		location = s.project.ToAbsolute(s.project.FromRootRelative(savedPath))
		return savedPath
	})
	return project.IsWithin(s.project.ToAbsolute(path), location)
}

func (s *Session) getSavedTarget(ctx context.Context, header store.Header) Target {
	file := mapPaths(header.File, s.project.FromRootRelative)
	return Target{File: file, IsCheck: header.IsCheck(), Spec: header.Spec, Runtime: s.chooseSavedRuntime(ctx, header.Engine, splitPair(file)[0])}
}

// describeNoSavedCases is the message of a command that found nothing to replay, to export or to report.
func (s *Session) describeNoSavedCases(verb string) string {
	return fmt.Sprintf("no saved cases to %s in %s; 'chef test' and 'chef check' save them", verb, s.store.Dir)
}
