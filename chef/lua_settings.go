package chef

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/chef-symex/chef/chef/guest"
	"github.com/chef-symex/chef/chef/host"
)

// LuaRocksFile is what a rockspec, or a settings file of LuaRocks, evaluates to.
type LuaRocksFile struct {
	// Dependencies are those of a rockspec on Linux, such as "lua >= 5.1".
	Dependencies []string `json:"dependencies"`
	// Interpreter is the name or the path that a settings file gives for Lua.
	Interpreter string `json:"interpreter"`
	// Returned is the string that the file returns.
	Returned string `json:"returned"`
}

// EvaluateLuaRocksFile runs source on a Lua engine, in a sandbox that has no file of the user's. name is the file's
// base name. An error or a hang in the file gives a [*UsageError].
func (e *Engine) EvaluateLuaRocksFile(ctx context.Context, name, source string) (file LuaRocksFile, err error) {
	config := host.Config{Mounts: []host.Mount{{Guest: guestLibrary, Host: e.image.Library}}, Env: []string{"HOME=/home/user"}}
	err = e.evaluate(ctx, config, &file, "rockspec", name, source)
	return file, err
}

// BustedSettings is what a .busted file says of one Lua file.
type BustedSettings struct {
	// Path is that of the .busted file.
	Path string `json:"-"`
	// Templates are those of its lpath, as absolute paths.
	Templates []string `json:"templates"`
	// IsSpec reports whether its ROOT and pattern select the Lua file.
	IsSpec bool `json:"is_spec"`
}

// EvaluateBustedSettings runs the .busted file at path on a Lua engine, in a sandbox that can read its directory. An
// error or a hang in it gives a [*UsageError]. Both paths are absolute.
func (e *Engine) EvaluateBustedSettings(ctx context.Context, path, luaFile string) (BustedSettings, error) {
	l, err := newLayout(Source{File: path, Dir: filepath.Dir(path)}, e.image.Library)
	if err != nil {
		return BustedSettings{}, err
	}
	settings := BustedSettings{Path: path}
	err = e.evaluate(ctx, l.config, &settings, "busted", host.ToGuestPath(path), host.ToGuestPath(luaFile))
	for i, template := range settings.Templates {
		settings.Templates[i] = host.ToHostPath(template)
	}
	return settings, err
}

// evaluate sends one request to a new guest, and decodes the reply into result.
func (e *Engine) evaluate(ctx context.Context, config host.Config, result any, request ...string) error {
	const maxSteps = 50_000_000
	instance, err := e.program.Boot(ctx, host.New(config))
	if err != nil {
		return err
	}
	defer instance.Close() //nolint:errcheck // it only unmaps memory
	data, outcome := instance.Serve(ctx, nil, maxSteps, request...)
	if outcome.Status == guest.Stopped {
		return ctx.Err()
	}
	if _, _, message := describeInterruption(outcome, maxSteps); message != "" {
		return &UsageError{Message: message}
	}
	var answer reply
	if err := errors.Join(json.Unmarshal(data, &answer), json.Unmarshal(data, result)); err != nil {
		return fmt.Errorf("the engine's reply to %s: %w", request[0], err)
	}
	return newReplyError(answer.Error, "", "")
}
