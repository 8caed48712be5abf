package utilities

import (
	"context"
	"embed"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/fetch"
	"github.com/chef-symex/chef/interp/image"
)

//go:embed build.go _c
var files embed.FS

var source = fetch.Source{
	Name:   "9base-6.tar.gz",
	SHA256: "2997480eb5b4cf3092c0896483cd2de625158bf51c501aea2dc5cf74176d6de9",
	Debian: fetch.Debian{Suite: "trixie", Source: "9base"},
	URLs:   []string{"https://dl.suckless.org/tools/9base-6.tar.gz"},
}

// programNames lists the programs of 9base that are compiled.
const programNames = "ascii basename cal cleanname echo fmt freq read seq test tr unicode uniq"

// libraryPatterns lists the files of lib9 that those need, and excludedFiles the matches that they do not.
const (
	libraryPatterns = "fmt/* utf/* bio/* main exitcode _exits atexit errstr sysfatal write fmtlock2 malloc mallocz malloctag " +
		"open create argv0 atoi atol atoll cleanname strecpy strdup qlock seek nan getfields tokenize readn ctime time zoneinfo " +
		"dirstat dirfstat _p9dir quote needsrcquote getenv getcallerpc-386"
	excludedFiles = "test test2 test3 bcat errfmt fmtlock"
)

// flags let the sources compile as they are. Their header includes setjmp.h, and open.c names file locks; neither is used.
var flags = strings.Fields("-O2 -g -w -std=gnu89 -Ilib9 -Drestrict=__restrict -D_WASI_EMULATED_SIGNAL -D_WASI_EMULATED_GETPID " +
	"-D_WASI_EMULATED_PROCESS_CLOCKS -D__wasm_exception_handling__ -DF_RDLCK=0 -DF_WRLCK=1 -DF_SETLK=6")

// Build compiles the programs on first use, and returns the directory in the cache that holds each as NAME.wasm.
func Build(ctx context.Context, progress io.Writer) (string, error) {
	recipe := image.Recipe{Name: "utilities", Upstream: "9base 6", Sources: []fetch.Source{source}, Inputs: []fs.FS{files}, Build: compile}
	result, err := image.Ensure(ctx, recipe, progress)
	if err != nil {
		return "", err
	}
	return result.Library, nil
}

func compile(ctx context.Context, b *image.Builder) error {
	if err := b.Unpack(ctx, source, b.Work); err != nil {
		return err
	} else if err := b.Copy(files, "_c", b.Work); err != nil {
		return err
	}
	names, sources := strings.Fields(programNames), []string{}
	for _, name := range names {
		sources = append(sources, name+"/"+name+".c")
	}
	for pattern := range strings.FieldsSeq(libraryPatterns) {
		matches, _ := fs.Glob(os.DirFS(b.Work), "lib9/"+pattern+".c")
		sources = append(sources, slices.DeleteFunc(matches, func(file string) bool {
			return slices.Contains(strings.Fields(excludedFiles), strings.TrimSuffix(filepath.Base(file), ".c"))
		})...)
	}
	objects, err := b.Compile(ctx, b.Work, append(sources, "users.c"), flags...)
	if err != nil {
		return err
	}
	for i, name := range names {
		linked := append([]string{objects[i]}, objects[len(names):]...)
		if err := b.LinkCommand(ctx, filepath.Join(b.Library, "9"+name+".wasm"), linked, "-O2", "-g", "-lwasi-emulated-getpid"); err != nil {
			return err
		}
	}
	// An image must have a module.
	if err := b.LinkCommand(ctx, b.Module, []string{"echo.c"}, "-O2", "-g"); err != nil {
		return err
	}
	return b.Copy(os.DirFS(filepath.Dir(b.Module)), filepath.Base(b.Module), filepath.Join(b.Library, "echo.wasm"))
}
