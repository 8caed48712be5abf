"""The variables of the build that `sysconfig` reports. CPython's own build takes them from its Makefile."""

import sys

_TAG = sys.implementation.cache_tag
_VERSION = f"3.{sys.implementation.version.minor}"

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "EXE": "",
    "EXT_SUFFIX": f".{_TAG}-x86_64-linux-gnu.so",
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "LDVERSION": _VERSION,
    "LIBDEST": "/chef/lib",
    "MACHDEP": "linux",
    "MULTIARCH": "x86_64-linux-gnu",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": f"{_TAG}-x86_64-linux-gnu",
    "TZPATH": "/usr/share/zoneinfo",
    "VERSION": _VERSION,
    "WITH_DOC_STRINGS": 1,
    "WITH_PYMALLOC": 1,
}
