// Package lua54 is the engine of PUC Lua 5.4.
package lua54

import (
	"embed"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/puc"
)

//go:embed lua54.go chef.patch
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe {
	return puc.Recipe(puc.Version{
		Name:     "lua5.4",
		Upstream: "PUC Lua 5.4.7",
		Default:  true,
		Source:   *fetch.Lua54.Source,
		Files:    files,
		// Upstream and Debian both build with the functions of 5.3. In wasm a switch is as fast as a jump table.
		Flags: []string{"-DLUA_COMPAT_5_3", "-DLUA_USE_JUMPTABLE=0"},
	})
}
