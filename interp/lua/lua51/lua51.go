// Package lua51 is the engine of PUC Lua 5.1.
package lua51

import (
	"embed"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/puc"
)

//go:embed lua51.go chef.patch
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe { return puc.Recipe(GetVersion()) }

// GetVersion returns what sets this version apart.
func GetVersion() puc.Version {
	return puc.Version{
		Name:     "lua5.1",
		Upstream: "PUC Lua 5.1.5",
		Source:   *fetch.Lua51.Source,
		Files:    files,
		// string.format takes 64-bit integers, as it does where long has 64 bits.
		Flags: []string{"-DLUA_USELONGLONG"},
	}
}
