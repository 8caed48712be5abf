// Package lua55 is the engine of PUC Lua 5.5.
package lua55

import (
	"embed"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/puc"
)

//go:embed lua55.go chef.patch
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe {
	return puc.Recipe(puc.Version{
		Name:     "lua5.5",
		Upstream: "PUC Lua 5.5.1",
		Source:   *fetch.Lua55.Source,
		Files:    files,
		// In wasm a switch is as fast as a jump table.
		Flags: []string{"-DPUC_55", "-DLUA_USE_JUMPTABLE=0"},
	})
}
