package cpython

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp/image"
)

// unit is a group of C files that share their flags.
type unit struct {
	// patterns match files in the work directory.
	patterns []string
	// except names matches to leave out, with no directory and no extension.
	except string
	flags  []string
}

var commonFlags = []string{
	"-O2", "-DNDEBUG", "-std=c11", "-fno-strict-overflow", "-mbulk-memory", "-g0",
	"-Ichef/port", "-Ichef/symbolic", "-I.", "-IInclude", "-IInclude/internal",
}

var coreUnit = unit{
	patterns: []string{"Python/*.c", "Objects/*.c", "Parser/*.c", "Parser/*/*.c", "Modules/gcmodule.c"},
	except: "compile bytecodes optimizer_bytecodes frozen frozenmain dup2 dynload_hpux dynload_shlib dynload_win " +
		"emscripten_signal emscripten_trampoline",
	flags: []string{"-DPy_BUILD_CORE"},
}

// getBuildInfoUnit has the date of the release, so that every build is the same.
func getBuildInfoUnit(v Version) unit {
	return unit{patterns: []string{"Modules/getbuildinfo.c"}, flags: []string{"-DPy_BUILD_CORE", `-DDATE="` + v.Date + `"`, `-DTIME="00:00:00"`}}
}

// codeGeneratorUnit recurses once for each term of an expression. Inlining triples its frames, and they
// would overflow the stack before the recursion limit stops them.
var codeGeneratorUnit = unit{
	patterns: []string{"Python/compile.c"},
	flags:    []string{"-DPy_BUILD_CORE", "-fno-inline-functions"},
}

// libcUnit replaces some of libc's functions. It must be linked before any object that calls them.
var libcUnit = unit{patterns: []string{"chef/symbolic/libc.c", "chef/port/as_linux.c"}, flags: []string{"-D_GNU_SOURCE=1"}}

// supportUnit is our own code that the interpreter calls.
var supportUnit = unit{
	patterns: []string{"chef/port/*.c", "chef/symbolic/*.c"},
	except:   "as_linux compiler libc",
	flags:    []string{"-DPy_BUILD_CORE", "-D_GNU_SOURCE=1", "-Isqlite"},
}

// compilerUnit completes the program that compiles Python source during the build.
var compilerUnit = unit{
	patterns: []string{"chef/port/compiler.c", "Modules/getpath_noop.c"},
	flags:    []string{"-DPy_BUILD_CORE"},
}

// getImageUnit completes the image, once there are frozen modules.
func getImageUnit(v Version) unit {
	return unit{
		patterns: []string{"chef/driver/*.c", moduleTableFile, "Python/frozen.c", "Modules/getpath.c"},
		flags: []string{
			"-DPy_BUILD_CORE", `-DPREFIX="/chef"`, `-DEXEC_PREFIX="/chef"`, `-DPLATLIBDIR="lib"`, fmt.Sprintf(`-DVERSION="3.%d"`, v.Minor),
			`-DVPATH=""`, `-DPYTHONFRAMEWORK=""`,
		},
	}
}

// compile returns the objects of the units.
func compile(ctx context.Context, b *image.Builder, units ...unit) ([]string, error) {
	var objects []string
	for _, u := range units {
		var sources []string
		for _, pattern := range u.patterns {
			matches, err := fs.Glob(os.DirFS(b.Work), pattern)
			if err != nil {
				return nil, err
			}
			sources = append(sources, matches...)
		}
		sources = slices.DeleteFunc(sources, func(file string) bool {
			return slices.Contains(strings.Fields(u.except), strings.TrimSuffix(path.Base(file), ".c"))
		})
		compiled, err := b.Compile(ctx, b.Work, sources, slices.Concat(commonFlags, u.flags)...)
		if err != nil {
			return nil, err
		}
		objects = append(objects, compiled...)
	}
	return objects, nil
}
