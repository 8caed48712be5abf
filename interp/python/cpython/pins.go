package cpython

import "github.com/chef-symex/chef/internal/fetch"

// This file is no input of the image, which depends on the checksums alone. So a new route builds nothing again.

var python313 = Version{
	Minor: 13, Micro: 5, Date: "Jun 11 2025", Magic: 3571, Patches: []string{"cpython.patch", "library.patch"},
	Source: fetch.Source{
		Name:   "Python-3.13.5.tar.xz",
		SHA256: "93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640",
		Debian: fetch.Debian{Suite: "trixie", Source: "python3.13"},
		URLs:   []string{"https://www.python.org/ftp/python/3.13.5/Python-3.13.5.tar.xz"},
	},
}

// libraries are the C libraries of the built-in modules, each with its directory in the build.
var libraries = []struct {
	directory string
	source    fetch.Source
}{
	{"zlib", fetch.Source{
		Name:   "zlib-1.3.1.tar.gz",
		SHA256: "60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb",
		Debian: fetch.Debian{Suite: "trixie", Source: "zlib"},
		URLs:   []string{"https://deb.debian.org/debian/pool/main/z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz"},
	}.WithOriginal("9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23",
		"https://zlib.net/fossils/zlib-1.3.1.tar.gz", "https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz")},
	{"bzip2", fetch.Source{
		Name:   "bzip2-1.0.8.tar.gz",
		SHA256: "ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269",
		Debian: fetch.Debian{Suite: "trixie", Source: "bzip2"},
		URLs:   []string{"https://sourceware.org/pub/bzip2/bzip2-1.0.8.tar.gz"},
	}},
	{"xz", fetch.Source{
		Name:   "xz-5.8.1.tar.xz",
		SHA256: "0b54f79df85912504de0b14aec7971e3f964491af1812d83447005807513cd9e",
		Debian: fetch.Debian{Suite: "trixie", Source: "xz-utils"},
		URLs:   []string{"https://github.com/tukaani-project/xz/releases/download/v5.8.1/xz-5.8.1.tar.xz"},
	}},
	// Debian's source of SQLite needs Tcl to generate C. Perl's driver carries the amalgamation of release 3.46.1.
	{"sqlite", fetch.Source{
		Name:   "DBD-SQLite-1.76.tar.gz",
		SHA256: "0a33a7a935be63371071dbe600cfaefa67cd971b67580a917bbf6ebaf723c584",
		Debian: fetch.Debian{Suite: "trixie", Source: "libdbd-sqlite3-perl"},
		URLs:   []string{"https://cpan.metacpan.org/authors/id/I/IS/ISHIGAKI/DBD-SQLite-1.76.tar.gz"},
		Original: &fetch.Source{
			Name:   "sqlite-autoconf-3460100.tar.gz",
			SHA256: "67d3fe6d268e6eaddcae3727fce58fcc8e9c53869bdd07a0c61e38ddf2965071",
			URLs:   []string{"https://www.sqlite.org/2024/sqlite-autoconf-3460100.tar.gz"},
		},
	}},
}

// pytestSources are pytest and what it imports. conda-forge never replaces or removes a file.
var pytestSources = []fetch.Source{
	fetch.NewCondaSource("pytest-9.1.1-pyhc364b38_2", "430051d80765207a7d782b2b188230ba1489d35c6e75fd9903f76cb9fda4af16",
		fetch.NewPyPISource("pytest", "9.1.1", "src/*", "1088fbde8f2b49d95a549a195707afa7a76a3ce9bcadc26b6d71f0ffda5fe313")),
	fetch.NewCondaSource("pluggy-1.7.0-pyh5ded981_0", "34c40106bc3172b3a47656e84837e13a5d4829d413d65f30fb214e7568a09cea",
		fetch.NewPyPISource("pluggy", "1.7.0", "src/pluggy", "d1eaa46ebb595891b860ab086b4d09c8588af65ebd4361b8e8f4bb8920b90ba8")),
	fetch.NewCondaSource("iniconfig-2.3.1-pyhd8ed1ab_0", "8f53876d0fb3525235e39635dd55633abe0a4307b1b3ab1415c80a9e0bbdf663",
		fetch.NewPyPISource("iniconfig", "2.3.1", "src/iniconfig", "67f4b9c50da0dedf52af349e7749a80a9057a5031199791b906c3bb3ae878960")),
	fetch.NewCondaSource("packaging-26.3-pyhc364b38_0", "c432626b16768b8dab228bfb706f7060c2d462a21c516d240f68f2f902b5a044",
		fetch.NewPyPISource("packaging", "26.3", "src/packaging", "94edc256424af38762eb31306eed28beb9f0efc50a8837492c9d6fd6004aed79")),
	fetch.NewCondaSource("pygments-2.21.0-pyhcf101f3_0", "f5f015ff1bc3e1b7fc08eee096b1865234189ae0b82bebdb86a5369116e42fa0",
		fetch.NewPyPISource("pygments", "2.21.0", "pygments", "610ca751c9bc2492b38eb9a38a7fbc93edbbb2d7182edaf34e66ae493dee5c8c")),
}

func listLibrarySources() (sources []fetch.Source) {
	for _, library := range libraries {
		sources = append(sources, library.source)
	}
	return sources
}
