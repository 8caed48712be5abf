// Package gpython is the engine of gpython, the Python 3.4 that Go programs embed.
package gpython

import (
	"embed"

	"github.com/chef-symex/chef/interp/goguest"
	"github.com/chef-symex/chef/interp/image"
)

//go:generate go run ./gen _main/cpython.txt

//go:embed gpython.go chef.patch _main _support
var files embed.FS

// Recipe returns the recipe of the engine's image.
func Recipe() image.Recipe {
	return goguest.Recipe(goguest.Engine{
		Name:     "gpython",
		Upstream: "gpython 0.2.0",
		Language: "python",
		Module: image.GoModule{
			Path: "github.com/go-python/gpython", Version: "v0.2.0", Sum: "h1:MW7m7pFnbpzHL88vhAdIhT1pgG1QUZ0Q5jcF94z5MBI=",
		},
		GoVersion: "1.18",
		Files:     files,
	})
}
