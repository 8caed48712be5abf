package cpython

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chef-symex/chef/interp/image"
)

// modules gives each built-in module's files, as patterns below Modules/ with no extension.
var modules = map[string]string{
	"_abc":             "_abc",
	"_asyncio":         "_asynciomodule",
	"_bisect":          "_bisectmodule",
	"_blake2":          "_blake2/*",
	"_bz2":             "_bz2module",
	"_codecs":          "_codecsmodule",
	"_codecs_cn":       "cjkcodecs/_codecs_cn",
	"_codecs_hk":       "cjkcodecs/_codecs_hk",
	"_codecs_iso2022":  "cjkcodecs/_codecs_iso2022",
	"_codecs_jp":       "cjkcodecs/_codecs_jp",
	"_codecs_kr":       "cjkcodecs/_codecs_kr",
	"_codecs_tw":       "cjkcodecs/_codecs_tw",
	"_collections":     "_collectionsmodule",
	"_contextvars":     "_contextvarsmodule",
	"_csv":             "_csv",
	"_datetime":        "_datetimemodule",
	"_decimal":         "_decimal/_decimal _decimal/libmpdec/*",
	"_elementtree":     "_elementtree",
	"_functools":       "_functoolsmodule",
	"_heapq":           "_heapqmodule",
	"_io":              "_io/*",
	"_json":            "_json",
	"_locale":          "_localemodule",
	"_lsprof":          "_lsprof rotatingtree",
	"_lzma":            "_lzmamodule",
	"_md5":             "md5module _hacl/Hacl_Hash_MD5",
	"_multibytecodec":  "cjkcodecs/multibytecodec",
	"_opcode":          "_opcode",
	"_operator":        "_operator",
	"_pickle":          "_pickle",
	"_posixsubprocess": "", // in port/processes.c
	"_queue":           "_queuemodule",
	"_random":          "_randommodule",
	"_sha1":            "sha1module _hacl/Hacl_Hash_SHA1",
	"_sha2":            "sha2module _hacl/Hacl_Hash_SHA2",
	"_sha3":            "sha3module _hacl/Hacl_Hash_SHA3",
	"_signal":          "signalmodule",
	"_socket":          "socketmodule",
	"_sqlite3":         "_sqlite/*",
	"_sre":             "_sre/sre",
	"_stat":            "_stat",
	"_statistics":      "_statisticsmodule",
	"_struct":          "_struct",
	"_suggestions":     "_suggestions",
	"_symtable":        "symtablemodule",
	"_sysconfig":       "_sysconfig",
	"_thread":          "_threadmodule",
	"_tracemalloc":     "_tracemalloc",
	"_typing":          "_typingmodule",
	"_weakref":         "_weakref",
	"_zoneinfo":        "_zoneinfo",
	"array":            "arraymodule",
	"atexit":           "atexitmodule",
	"binascii":         "binascii",
	"cmath":            "cmathmodule",
	"errno":            "errnomodule",
	"faulthandler":     "faulthandler",
	"fcntl":            "fcntlmodule",
	"grp":              "grpmodule",
	"itertools":        "itertoolsmodule",
	"math":             "mathmodule",
	"mmap":             "mmapmodule",
	"posix":            "posixmodule",
	"pwd":              "pwdmodule",
	"pyexpat":          "pyexpat expat/xmlparse expat/xmlrole expat/xmltok",
	"select":           "selectmodule",
	"termios":          "termios",
	"time":             "timemodule",
	"unicodedata":      "unicodedata",
	"zlib":             "zlibmodule",
}

func moduleUnits() []unit {
	builtIn := unit{
		except: "bench bench_full winconsoleio",
		flags: []string{
			"-DPy_BUILD_CORE_BUILTIN", "-Izlib", "-IModules/expat", "-IModules/_hacl/include",
			"-IModules/_decimal/libmpdec", "-DCONFIG_64", "-DANSI",
			"-Ibzip2", "-Ixz/src/liblzma/api", "-Isqlite", "-DPY_SQLITE_HAVE_SERIALIZE",
			"-Wno-int-conversion", // WASI's clock ids are pointers
		},
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		for pattern := range strings.FieldsSeq(modules[name]) {
			builtIn.patterns = append(builtIn.patterns, "Modules/"+pattern+".c")
		}
	}
	return []unit{builtIn, {patterns: []string{"zlib/*.c"}, except: "gzclose gzlib gzread gzwrite"}, getRareLibraryUnit()}
}

// getRareLibraryUnit has the libraries that few tests use, optimized for size. SQLite is one long job, so it starts first.
func getRareLibraryUnit() unit {
	u := unit{
		patterns: []string{"sqlite/sqlite3.c", "bzip2/*.c", "xz/src/liblzma/*/*.c"},
		except: "bzip2 bzip2recover dlltest mk251 spewG unzcrash crc32_small crc32_tablegen crc64_small crc64_tablegen " +
			"crc_clmul_consts_gen fastpos_tablegen price_tablegen hardware_cputhreads hardware_physmem outqueue " +
			"stream_decoder_mt stream_encoder_mt file_info string_conversion microlzma_decoder microlzma_encoder",
		flags: []string{
			"-Os", "-D_GNU_SOURCE", "-include", "as_linux.h", "-Ixz/src/common", "-DSQLITE_OMIT_RANDOMNESS", "-DSQLITE_ENABLE_MATH_FUNCTIONS",
			"-DSQLITE_EXTRA_INIT=register_sqlite_extension", "-DSQLITE_TEMP_STORE=3", "-DHAVE_LOCALTIME_R", "-DHAVE_USLEEP",
		},
	}
	for directory := range strings.FieldsSeq("api check common delta lz lzma rangecoder simple") {
		u.flags = append(u.flags, "-Ixz/src/liblzma/"+directory)
	}
	for feature := range strings.FieldsSeq("STDBOOL_H STDINT_H INTTYPES_H CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 MF_HC3 MF_HC4 MF_BT2 MF_BT3 MF_BT4 LZIP_DECODER") {
		u.flags = append(u.flags, "-DHAVE_"+feature)
	}
	for filter := range strings.FieldsSeq("LZMA1 LZMA2 DELTA X86 POWERPC IA64 ARM ARMTHUMB ARM64 SPARC RISCV") {
		u.flags = append(u.flags, "-DHAVE_ENCODER_"+filter, "-DHAVE_DECODER_"+filter)
	}
	return u
}

const moduleTableFile = "Modules/config.c"

// writeModuleTable fills in CPython's template of the table of built-in modules, as its makesetup would.
func writeModuleTable(b *image.Builder) error {
	path := filepath.Join(b.Work, moduleTableFile)
	template, err := os.ReadFile(path + ".in")
	if err != nil {
		return err
	}
	var declarations, entries strings.Builder
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		fmt.Fprintf(&declarations, "extern PyObject *PyInit_%s(void);\n", name)
		fmt.Fprintf(&entries, "{%q, PyInit_%[1]s},\n", name)
	}
	return b.Write(path, []byte(strings.NewReplacer(
		"/* -- ADDMODULE MARKER 1 -- */", declarations.String(),
		"/* -- ADDMODULE MARKER 2 -- */", entries.String(),
	).Replace(string(template))))
}
