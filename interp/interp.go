// Package interp lists the engines. Each is a directory below this one, and a line in [Engines].
package interp

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/gopherlua"
	"github.com/chef-symex/chef/interp/lua/lua51"
	"github.com/chef-symex/chef/interp/lua/lua54"
	"github.com/chef-symex/chef/interp/lua/lua55"
	"github.com/chef-symex/chef/interp/lua/luajit"
	"github.com/chef-symex/chef/interp/python/cpython"
	"github.com/chef-symex/chef/interp/python/gpython"
)

// Engines returns every engine's recipe.
func Engines() []image.Recipe {
	return []image.Recipe{
		// One line an engine.
		cpython.Recipe(),
		lua54.Recipe(),
		lua51.Recipe(),
		lua55.Recipe(),
		luajit.Recipe(),
		gopherlua.Recipe(),
		gpython.Recipe(),
	}
}

var languages = map[string]string{".py": "python", ".lua": "lua"}

// ListLanguages returns the languages of the engines.
func ListLanguages() (names []string) {
	for _, engine := range Engines() {
		if engine.Default {
			names = append(names, engine.Language)
		}
	}
	return names
}

// Language returns the language of a source file by its extension, or "" if it has none of ours.
func Language(path string) string {
	return languages[strings.ToLower(filepath.Ext(path))]
}

// Named returns the engine of that name.
func Named(name string) (image.Recipe, error) {
	var names []string
	for _, engine := range Engines() {
		if engine.Name == name {
			return engine, nil
		}
		names = append(names, engine.Name)
	}
	return image.Recipe{}, fmt.Errorf("unknown engine %q: the engines are %s", name, strings.Join(names, ", "))
}
