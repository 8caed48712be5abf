package session

import (
	"context"
	"fmt"

	"github.com/chef-symex/chef/chef"
	"github.com/chef-symex/chef/interp"
)

// readBustedSettings returns what the nearest .busted says of a Lua test file. Its Path is empty if there is none.
func (s *Session) readBustedSettings(ctx context.Context, t Target) (chef.BustedSettings, error) {
	file := s.project.ToAbsolute(t.File)
	if t.IsCheck || interp.Language(file) != "lua" {
		return chef.BustedSettings{}, nil
	}
	path := s.project.FindBustedSettings(file)
	if path == "" {
		return chef.BustedSettings{}, nil
	}
	return computeOnce(s.bustedSettings, [2]string{t.Engine, file}, func() (chef.BustedSettings, error) {
		engine, err := s.openEngine(ctx, t.Engine)
		if err != nil {
			return chef.BustedSettings{}, err
		}
		settings, err := engine.EvaluateBustedSettings(ctx, path, file)
		if err != nil {
			err = fmt.Errorf("cannot evaluate %s: %w", s.project.FormatPath(path), err)
		}
		return settings, err
	})
}

// isSpec reports whether a .busted selects a Lua file. It is true if that cannot be evaluated, so that loading says why.
func (s *Session) isSpec(ctx context.Context, file string) bool {
	settings, err := s.readBustedSettings(ctx, Target{File: file, Runtime: s.chooseRuntime(ctx, "lua", file)})
	return err != nil || settings.IsSpec
}
