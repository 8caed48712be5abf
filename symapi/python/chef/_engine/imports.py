"""Sets up the import system for the user's code, and imports it."""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from _frozen_importlib import module_from_spec
from _frozen_importlib_external import (
    MAGIC_NUMBER,
    FileFinder,
    PathFinder,
    SourceFileLoader,
    SourcelessFileLoader,
    spec_from_file_location,
)

from . import missing
from .errors import RequestError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType

_LIBRARY = "/chef/lib"
_PYTEST_DIRECTORY = "/chef/lib/site-packages"
_CACHE = "/chef/cache"

# The code of each of the user's files, for `locate`.
compiled: dict[str, CodeType] = {}


class _CachingLoader(SourceFileLoader):
    """Keeps bytecode in Chef's cache under a hash of the source: size and time can miss an edit."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        header = MAGIC_NUMBER + _imp.source_hash(0, source)
        cached = f"{_CACHE}/{_imp.source_hash(0, os.fsencode(self.path)).hex()}.pyc"
        try:
            data = self.get_data(cached)
            if data.startswith(header):
                compiled[self.path] = marshal.loads(data[len(header) :])
                return compiled[self.path]
        except (OSError, EOFError, ValueError, TypeError):
            pass
        code = compile_source(source, self.path)
        self.set_data(cached, header + marshal.dumps(code))
        return code


class _DirectoryFinder(FileFinder):
    """A C extension comes before a plain directory of its name, which holds its type stubs."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, target)
        return None if spec and not spec.loader and missing.has_extension(fullname) else spec


def _create_finder(directory: str) -> FileFinder:
    if (directory + "/").startswith(_LIBRARY + "/") or not os.path.isdir(directory):
        raise ImportError("not a directory of the user's")
    return _DirectoryFinder(directory, (_CachingLoader, [".py"]), (SourcelessFileLoader, [".pyc"]))


def compile_source(source: bytes, file: str) -> CodeType:
    try:
        compiled[file] = compile(source, file, "exec", dont_inherit=True)
        return compiled[file]
    except SyntaxError as error:
        error.filename = error.filename or file  # A NUL in the source leaves it out.
        raise


def set_roots(roots: list[str]) -> None:
    """Order the roots as a stock interpreter does: the user's, the standard library, installed packages."""
    installed = [root for root in roots if os.path.basename(root) in ("site-packages", "dist-packages")]
    own = [root for root in roots if root not in installed]
    sys.path[:] = dict.fromkeys([*own, _LIBRARY, *installed])
    if _create_finder not in sys.path_hooks:
        sys.path_hooks.insert(0, _create_finder)


class _PytestFinder:
    """Finds the image's pytest. What that depends on stays out of `sys.path` until it is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("pytest", "_pytest"):
            return None
        if _PYTEST_DIRECTORY not in sys.path:
            sys.path.insert(sys.path.index(_LIBRARY) + 1 if _LIBRARY in sys.path else 0, _PYTEST_DIRECTORY)
        return PathFinder.find_spec(name, [_PYTEST_DIRECTORY])


def provide_pytest(roots: list[str]) -> None:
    """Let the image's pytest be imported, unless a root has version 7 or later, which added stash.py."""
    if not any(os.path.isfile(root + "/_pytest/stash.py") for root in roots):
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _PytestFinder())


def import_module(name: str) -> ModuleType:
    __import__(name)
    return sys.modules[name]


def split_module_path(file: str) -> tuple[str, list[str]]:
    """Return the nearest directory above a file that is no package, and the parts of the module's name from there."""
    directory, stem = os.path.split(os.path.splitext(file)[0])
    names = [] if stem == "__init__" else [stem]
    while os.path.isfile(directory + "/__init__.py") and os.path.basename(directory).isidentifier():
        directory, package = os.path.split(directory)
        names.insert(0, package)
    return directory, names or [stem]


def import_file(file: str, roots: list[str]) -> ModuleType:
    """Import a file as pytest does by default."""
    if not os.path.isfile(file):
        raise RequestError(f"{file}: no such file")
    directory, names = split_module_path(file)
    set_roots([directory, *roots])
    name = ".".join(names)
    parent = import_module(".".join(names[:-1])) if names[1:] else None
    if name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) != file:
            raise RequestError(f"{file}: the module name {name!r} is taken; rename the file")
        return sys.modules[name]
    spec = spec_from_file_location(name, file, loader=_CachingLoader(name, file))
    assert spec and spec.loader
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    if parent:
        setattr(parent, names[-1], module)
    return module
