package cpython

import (
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/internal/cache"
	"github.com/chef-symex/chef/interp/image"
)

// frozen gives the source of each module that Python/frozen.c and Modules/getpath.c include.
var frozen = map[string]string{
	"__hello__":                     "Lib/__hello__.py",
	"__phello__":                    "Lib/__phello__/__init__.py",
	"__phello__.ham":                "Lib/__phello__/ham/__init__.py",
	"__phello__.ham.eggs":           "Lib/__phello__/ham/eggs.py",
	"__phello__.spam":               "Lib/__phello__/spam.py",
	"_collections_abc":              "Lib/_collections_abc.py",
	"_sitebuiltins":                 "Lib/_sitebuiltins.py",
	"abc":                           "Lib/abc.py",
	"codecs":                        "Lib/codecs.py",
	"frozen_only":                   "Tools/freeze/flag.py",
	"genericpath":                   "Lib/genericpath.py",
	"getpath":                       "Modules/getpath.py",
	"importlib._bootstrap":          "Lib/importlib/_bootstrap.py",
	"importlib._bootstrap_external": "Lib/importlib/_bootstrap_external.py",
	"importlib.machinery":           "Lib/importlib/machinery.py",
	"importlib.util":                "Lib/importlib/util.py",
	"io":                            "Lib/io.py",
	"ntpath":                        "Lib/ntpath.py",
	"os":                            "Lib/os.py",
	"posixpath":                     "Lib/posixpath.py",
	"runpy":                         "Lib/runpy.py",
	"site":                          "Lib/site.py",
	"stat":                          "Lib/stat.py",
	"zipimport":                     "Lib/zipimport.py",
}

// pycHeader follows the magic number: the flags and the unused hash of a file that is never checked against its
// source (PEP 552).
const pycHeader = "\r\n" + "\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00"

// writeBytecode writes the frozen modules' C headers, and a .pyc for each file of the library.
// objects are the interpreter without its frozen modules.
func (v Version) writeBytecode(ctx context.Context, b *image.Builder, objects []string) error {
	own, err := compile(ctx, b, compilerUnit)
	if err != nil {
		return err
	}
	program := filepath.Join(filepath.Dir(b.Module), compilerFile)
	if err := b.LinkCommand(ctx, program, slices.Concat(objects, own), append([]string{"-mexec-model=reactor"}, linkFlags...)...); err != nil {
		return err
	}
	jobs, err := v.libraryJobs(b)
	if err != nil {
		return err
	}
	return runCompiler(ctx, b, program, append(jobs, frozenJobs(b)...))
}

func frozenJobs(b *image.Builder) []job {
	var jobs []job
	for name, source := range frozen {
		jobs = append(jobs, job{filepath.Join(b.Work, source), "<frozen " + name + ">", func(code []byte) error {
			header := fmt.Appendf(nil, "const unsigned char _Py_M__%s[] = {", strings.ReplaceAll(name, ".", "_"))
			for _, c := range code {
				header = fmt.Appendf(header, "%d,", c)
			}
			return b.Write(filepath.Join(b.Work, "Python", "frozen_modules", name+".h"), append(header, "};\n"...))
		}})
	}
	return jobs
}

// libraryJobs returns a job for each source file of the library that has no bytecode yet.
func (v Version) libraryJobs(b *image.Builder) ([]job, error) {
	var jobs []job
	err := fs.WalkDir(os.DirFS(b.Library), ".", func(name string, _ fs.DirEntry, err error) error {
		if module, ok := strings.CutSuffix(path.Base(name), ".py"); ok {
			pyc := filepath.Join(b.Library, path.Dir(name), "__pycache__", fmt.Sprintf("%s.cpython-3%d.pyc", module, v.Minor))
			if cache.Exists(pyc) {
				return err
			}
			jobs = append(jobs, job{filepath.Join(b.Library, name), path.Join(guestLibrary, name), func(code []byte) error {
				return b.Write(pyc, slices.Concat(binary.LittleEndian.AppendUint16(nil, v.Magic), []byte(pycHeader), code))
			}})
		}
		return err
	})
	return jobs, err
}
