package fetch

import (
	"regexp"
	"runtime"
)

// Zig is the C toolchain of the images.
var Zig = Program{
	Name: "zig", Version: "0.15.2", Commands: []string{"zig"},
	Probe: []string{"version"}, Prints: regexp.MustCompile(`^0\.15\.2$`),
	Conda: "zig==0.15.2",
	Releases: map[string]Source{
		"linux/amd64":   newZigRelease("x86_64-linux-0.15.2.tar.xz", "02aa270f183da276e5b5920b1dac44a63f1a49e55050ebde3aecc9eb82f93239"),
		"linux/arm64":   newZigRelease("aarch64-linux-0.15.2.tar.xz", "958ed7d1e00d0ea76590d27666efbf7a932281b3d7ba0c6b01b0ff26498f667f"),
		"darwin/amd64":  newZigRelease("x86_64-macos-0.15.2.tar.xz", "375b6909fc1495d16fc2c7db9538f707456bfc3373b14ee83fdd3e22b3d43f7f"),
		"darwin/arm64":  newZigRelease("aarch64-macos-0.15.2.tar.xz", "3cc2bab367e185cdfb27501c4b30b1b0653c28d9f73df8dc91488e66ece5fa6b"),
		"windows/amd64": newZigRelease("x86_64-windows-0.15.2.zip", "3a0ed1e8799a2f8ce2a6e6290a9ff22e6906f8227865911fb7ddedc3cc14cb0c"),
		"windows/arm64": newZigRelease("aarch64-windows-0.15.2.zip", "b926465f8872bf983422257cd9ec248bb2b270996fbe8d57872cca13b56fc370"),
	},
	Home: "https://ziglang.org/download/",
}

// Python is the stock interpreter that the cpython engine is compared with.
var Python = Program{
	Name: "python", Version: "3.13.5", Commands: []string{"python3.13", "python3", "python"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`^Python 3\.13\.5$`),
	Conda: "python==3.13.5",
	Releases: map[string]Source{
		// python.org has no build for Linux.
		"linux/amd64": {
			Name:   "cpython-3.13.5-x86_64-linux.tar.gz",
			SHA256: "f7ac16748be2674ec14df532a3e48d0c6f215017b537f14ca3feb837dbe86292",
			URLs:   []string{"https://github.com/astral-sh/python-build-standalone/releases/download/20250723/cpython-3.13.5%2B20250723-x86_64-unknown-linux-gnu-install_only_stripped.tar.gz"},
		},
	},
	Home: "https://www.python.org/downloads/release/python-3135/",
}

// Lua51, Lua54 and Lua55 are the stock interpreters that the Lua engines are compared with.
var (
	Lua51 = newLuaProgram("5.1", "5.1.5", "bookworm", "2640fc56a795f29d28ef15e13c34a47e223960b0240e8cb0a82d9b0738695333")
	Lua54 = newLuaProgram("5.4", "5.4.7", "trixie", "9fbf5e28ef86c69858f6d3d34eccc32e911c1a28b4120ff3e84aaa70cfbf1e30")
	Lua55 = newLuaProgram("5.5", "5.5.1", "forky", "1c4b4068d67061f2a2231ad2b5422e77acea1487ea9890f6320af614f4373dce")
)

// LuaJIT is the stock interpreter that the engine luajit-compat is compared with.
var LuaJIT = Program{
	Name: "luajit", Version: "2.1", Commands: []string{"luajit"},
	Probe: []string{"-v"}, Prints: regexp.MustCompile(`^LuaJIT 2\.1\.`),
	Debian: "luajit", Conda: "luajit", PinnedDebian: "luajit libluajit-5.1-2 libluajit-5.1-common",
	Home: "https://luajit.org/download.html",
}

// Wast2JSON turns the WebAssembly specification's tests into modules and assertions.
// The wabt of Debian 12, 1.0.32, cannot parse seven of the files.
var Wast2JSON = Program{
	Name: "wast2json", Version: "1.0.39+", Commands: []string{"wast2json"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`^1\.(0\.(39|[4-9]\d)|[1-9])`),
	Conda: "wabt>=1.0.39",
	Home:  "https://github.com/WebAssembly/wabt/releases",
}

// Z3 is the solver that tests compare Chef's own with.
var Z3 = Program{
	Name: "z3", Version: "4.8+", Commands: []string{"z3"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`^Z3 version (4\.([89]|\d\d)|[5-9])\.`),
	Debian: "z3", Conda: "z3",
	Releases: map[string]Source{
		"linux/amd64": {
			Name:   "z3-4.13.4-x64-glibc-2.35.zip",
			SHA256: "93f91f9c6f4a00a041c19fc7a74adc1f441c8244ce70d486e19abcd89c6a014b",
			URLs:   []string{"https://github.com/Z3Prover/z3/releases/download/z3-4.13.4/z3-4.13.4-x64-glibc-2.35.zip"},
		},
	},
	Home: "https://github.com/Z3Prover/z3/releases",
}

// Pytest is a stock Python that has pytest, and what builds and installs a wheel with no network.
var Pytest = Program{
	Name: "pytest", Version: "for-3.13.5", Commands: Python.Commands,
	Probe: []string{"-c", "import pip, platform, pytest, setuptools; print(platform.python_version())"}, Prints: regexp.MustCompile(`^3\.13\.5$`),
	Conda: Python.Conda + " pytest pip setuptools>=77", Pip: "pytest setuptools>=77",
	Home: "https://docs.pytest.org/",
}

// Pytest7 is a stock Python with the oldest major version of pytest that Chef takes from a project.
var Pytest7 = Program{
	Name: "pytest7", Version: "7.4", Commands: Python.Commands,
	Probe: []string{"-c", "import platform, pytest; print(pytest.__version__, platform.python_version())"}, Prints: regexp.MustCompile(`^7\.4\.\d+ 3\.13\.5$`),
	Conda: Python.Conda + " pytest=7.4", Pip: "pytest==7.4.*",
	Home: Pytest.Home,
}

// Hypothesis is a stock Python that has pytest and Hypothesis, the oracle of Chef's strategies.
var Hypothesis = Program{
	Name: "hypothesis", Version: "6.170.1", Commands: Python.Commands,
	Probe:  []string{"-c", "import hypothesis, platform, pytest; print(hypothesis.__version__, platform.python_version())"},
	Prints: regexp.MustCompile(`^6\.170\.1 3\.13\.5$`),
	Conda:  Python.Conda + " pytest hypothesis==6.170.1", Pip: "pytest hypothesis==6.170.1",
	Home: "https://hypothesis.readthedocs.io/",
}

// Atheris is a stock Python that has Atheris, the oracle of Chef's FuzzedDataProvider.
var Atheris = Program{
	Name: "atheris", Version: "2.1+", Commands: []string{"python3", "python"},
	Probe: []string{"-c", "import atheris; print(atheris.FuzzedDataProvider.__name__)"}, Prints: regexp.MustCompile(`^FuzzedDataProvider$`),
	Conda: "atheris>=2.1", Pip: "atheris>=2.1",
	Home: "https://github.com/google/atheris",
}

// Busted is the test runner for Lua. Debian's runs on the version of Lua that BUSTED_LUA names, by default 5.4.
var Busted = Program{
	Name: "busted", Version: "2", Commands: []string{"busted"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`^2\.`),
	Debian: "lua-busted lua5.1 lua5.4",
	PinnedDebian: "lua-busted lua-cliargs lua-dkjson lua-filesystem lua-luassert lua-mediator lua-penlight lua-say lua-system lua-term " +
		"lua5.1 lua5.4 libreadline8",
	DebianSetup: `version=${BUSTED_LUA:-5.4}
modules=$root/usr/share/lua/$version
export LUA_PATH="$modules/?.lua;$modules/?/init.lua;${LUA_PATH:-;}" LUA_CPATH="$libraries/lua/$version/?.so;;"
exec "$root/usr/bin/lua$version" "$root/usr/bin/busted" "$@"`,
	Home: "https://lunarmodules.github.io/busted/",
}

// LuaRocks installs a rock.
var LuaRocks = Program{
	Name: "luarocks", Version: "3", Commands: []string{"luarocks"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`luarocks 3\.`),
	Conda: "luarocks=3", PinnedDebian: "luarocks lua5.1 liblua5.1-0-dev libreadline8",
	DebianSetup: `export LUA_PATH="$root/usr/share/lua/5.1/?.lua;${LUA_PATH:-;}"
exec "$root/usr/bin/lua5.1" "$root/usr/bin/luarocks" --lua-version 5.1 --lua-dir "$root/usr" "$@"`,
	Home: "https://luarocks.org/",
}

// Temporal is the command of Temporal, which has a server for development.
var Temporal = Program{
	Name: "temporal", Version: "1.7+", Commands: []string{"temporal"},
	Probe: []string{"--version"}, Prints: regexp.MustCompile(`Server 1\.(3[1-9]|[4-9]\d)\.`),
	Conda: "temporalio-cli>=1.7",
	Home:  "https://docs.temporal.io/cli",
}

// SeaweedFS is a server for S3.
var SeaweedFS = Program{
	Name: "seaweedfs", Version: "4", Commands: []string{"weed"},
	Probe: []string{"version"}, Prints: regexp.MustCompile(`^version \S+ 4\.`),
	Conda: "seaweedfs=4",
	Home:  "https://github.com/seaweedfs/seaweedfs",
}

func newZigRelease(file, sha256 string) Source {
	return Source{Name: "zig-" + file, SHA256: sha256, URLs: []string{"https://ziglang.org/download/0.15.2/zig-" + file}}
}

func newLuaProgram(version, release, suite, sha256 string) Program {
	archive, flags := "lua-"+release+".tar.gz", []string{"-DLUA_COMPAT_5_3"}
	if runtime.GOOS != "windows" {
		flags = append(flags, "-DLUA_USE_POSIX", "-DLUA_USE_DLOPEN", "-rdynamic")
	}
	return Program{
		Name: "lua", Version: version, Commands: []string{"lua" + version, "lua"},
		// LuaJIT calls itself Lua 5.1 too.
		Probe: []string{"-e", "print(jit and jit.version or _VERSION)"}, Prints: regexp.MustCompile(`^Lua ` + regexp.QuoteMeta(version) + `$`),
		Debian: "lua" + version, Conda: "lua=" + version,
		Source: &Source{
			Name: archive, SHA256: sha256, Debian: Debian{Suite: suite, Source: "lua" + version}, URLs: []string{"https://www.lua.org/ftp/" + archive},
		},
		CompilerFlags: flags, ExcludedFiles: []string{"luac.c", "print.c"},
		Home: "https://www.lua.org/download.html",
	}
}
