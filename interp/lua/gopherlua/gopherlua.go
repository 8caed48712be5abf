// Package gopherlua is the engine of GopherLua, the Lua 5.1 that Go programs embed.
package gopherlua

import (
	"embed"

	"github.com/chef-symex/chef/interp/goguest"
	"github.com/chef-symex/chef/interp/image"
	"github.com/chef-symex/chef/interp/lua/library"
)

//go:embed gopherlua.go chef.patch _main _support
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe {
	return library.AddTo(goguest.Recipe(goguest.Engine{
		Name:     "gopher-lua",
		Upstream: "GopherLua 1.1.2",
		Language: "lua",
		Module: image.GoModule{
			Path: "github.com/yuin/gopher-lua", Version: "v1.1.2", Sum: "h1:yF/FjE3hD65tBbt0VXLE13HWS9h34fdzJmrWRXwobGA=",
		},
		GoVersion: "1.23",
		Files:     files,
	}))
}
