package symapi

import "embed"

// Python holds python/chef, the package that Python tests import.
//
//go:embed python/atheris.py python/chef/*.py python/chef/_*/*.py python/chef/py.typed
var Python embed.FS
