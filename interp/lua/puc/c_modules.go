package puc

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
)

// CModule is a C module of Lua that is linked into each image. support/c_modules.c lists its entry points.
type CModule struct {
	Name   string
	Source fetch.Source
	// patterns match its C files, and luaFile is a module in Lua that belongs to it, or is empty.
	patterns []string
	luaFile  string
}

// CModules are those of every image. Each has a patch in modules/, by its name.
var CModules = []CModule{
	{
		Name: "lpeg", patterns: []string{"lp*.c"}, luaFile: "re.lua",
		Source: newSource("lpeg-1.1.0", "lua-lpeg", "4b155d67d2246c1ffa7ad7bc466c1ea899bbc40fef0257cc9c03cecbaed4352a",
			"https://www.inf.puc-rio.br/~roberto/lpeg/lpeg-1.1.0.tar.gz"),
	},
	{
		Name: "cjson", patterns: []string{"lua_cjson.c", "strbuf.c", "fpconv.c"},
		Source: newSource("lua-cjson-2.1.0", "lua-cjson", "94f1fce36742cf00e99c5071b309b9f71e6e7daf60a7151f7bf4ac0a97259ac4",
			"https://deb.debian.org/debian/pool/main/l/lua-cjson/lua-cjson_2.1.0+dfsg.orig.tar.gz").
			WithOriginal("51bc69cd55931e0cba2ceae39e9efa2483f4292da3a88a1ed470eda829f6c778", "https://kyne.au/~mark/software/download/lua-cjson-2.1.0.tar.gz"),
	},
	{
		Name: "bit", patterns: []string{"bit.c"},
		Source: newSource("LuaBitOp-1.0.2", "lua-bitop", "1207c9293dcd52eb9dca6538d1b87352bd510f4e760938f5048433f7f272ce99",
			"https://bitop.luajit.org/download/LuaBitOp-1.0.2.tar.gz"),
	},
	{
		Name: "lfs", patterns: []string{"src/lfs.c"},
		Source: newSource("luafilesystem-1.8.0", "lua-filesystem", "a1b7cf748ef2cdb6d75ebaa82a9c91b383fabc541b96febb1f9de98f06b8c188",
			"https://deb.debian.org/debian/pool/main/l/lua-filesystem/lua-filesystem_1.8.0.orig.tar.gz").
			WithOriginal("16d17c788b8093f2047325343f5e9b74cccb1ea96001e45914a58bbae8932495", "https://github.com/lunarmodules/luafilesystem/archive/refs/tags/v1_8_0.tar.gz"),
	},
}

func newSource(name, debianSource, sha256, url string) fetch.Source {
	return fetch.Source{Name: name + ".tar.gz", SHA256: sha256, Debian: fetch.Debian{Suite: "trixie", Source: debianSource}, URLs: []string{url}}
}

func listModuleSources() (sources []fetch.Source) {
	for _, module := range CModules {
		sources = append(sources, module.Source)
	}
	return sources
}

// unpack patches the module in a directory below src, and returns the paths of its C files from src.
func (m CModule) unpack(ctx context.Context, b *image.Builder, src string) (files []string, _ error) {
	dir := filepath.Join(src, m.Name)
	if err := b.Unpack(ctx, m.Source, dir); err != nil {
		return nil, err
	}
	if err := b.Patch(shared, "modules/"+m.Name+".patch", dir); err != nil {
		return nil, err
	}
	for _, pattern := range m.patterns {
		matches, _ := fs.Glob(os.DirFS(src), m.Name+"/"+pattern) // The patterns are well formed.
		files = slices.Concat(files, matches)
	}
	if m.luaFile == "" {
		return files, nil
	}
	return files, b.Copy(os.DirFS(dir), m.luaFile, filepath.Join(b.Library, m.luaFile))
}
