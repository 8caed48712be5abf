// Package luajit is the engine luajit-compat: PUC Lua 5.1 with LuaJIT's syntax. The module chef.luajit adds its libraries.
package luajit

import (
	"embed"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/lua51"
	"github.com/chef-symex/chef/interp/lua/puc"
)

// Name is the engine's.
const Name = "luajit-compat"

//go:embed luajit.go syntax.patch support
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe {
	version := lua51.GetVersion()
	version.Name, version.Upstream = Name, "LuaJIT 2.1's extensions on PUC Lua 5.1.5"
	version.Flags = append(version.Flags, "-DPUC_LUAJIT")
	version.ExtensionFiles = []fs.FS{files}
	version.Extend = func(b *image.Builder, root string) error {
		return errors.Join(b.Patch(files, "syntax.patch", root), b.Copy(files, "support", filepath.Join(root, "src")))
	}
	return puc.Recipe(version)
}
