"""Lets `ssl` be imported and a context be configured. There is no OpenSSL, so a connection is a limit."""

from __future__ import annotations

import errno
import os
import sys
from functools import cache

import _chef

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Self

_LIMIT = "OpenSSL, which Chef's CPython lacks"
_OPENSSL_API_VERSION = (3, 0, 0, 0, 15)
_DEFAULT_CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"
_PURPOSES = {
    "1.3.6.1.5.5.7.3.1": (129, "serverAuth", "TLS Web Server Authentication"),
    "1.3.6.1.5.5.7.3.2": (130, "clientAuth", "TLS Web Client Authentication"),
}

HAS_ALPN = HAS_ECDH = HAS_PSK = HAS_SNI = HAS_TLSv1 = HAS_TLSv1_1 = HAS_TLSv1_2 = HAS_TLSv1_3 = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = False

_module: Any = sys.modules[__name__]
_chef.add_linux_constants(_module)


class SSLError(OSError):
    __module__ = "ssl"
    library = reason = None

    def __str__(self) -> str:
        return self.strerror if isinstance(self.strerror, str) else str(self.args)


SSLCertVerificationError = type("SSLCertVerificationError", (SSLError, ValueError), {"__module__": "ssl"})
for _kind in "EOF", "Syscall", "WantRead", "WantWrite", "ZeroReturn":
    globals()[f"SSL{_kind}Error"] = type(f"SSL{_kind}Error", (SSLError,), {"__module__": "ssl"})


def _raise_limit(*args: object, **kwargs: object) -> NoReturn:
    _chef.raise_unsimulated(_LIMIT)
    raise SSLError(_module.SSL_ERROR_SSL, f"this needs {_LIMIT}")


def _draw_decision() -> bool:
    """Return False, or in a simulation either value. A draw in an import would repeat that on the VM."""
    if not _chef.should_simulate(_LIMIT):
        return False
    from chef._engine.stand_ins import draw_integer, is_importing

    return not is_importing() and draw_integer(0, 1) == 1


def should_simulate_connection() -> bool:
    return _chef.should_simulate(_LIMIT)


def read_version(name: str) -> object:
    """Serve as ssl.__getattr__. A simulation has an old version or a future one."""
    if name not in ("OPENSSL_VERSION", "OPENSSL_VERSION_INFO", "OPENSSL_VERSION_NUMBER"):
        raise AttributeError(f"module 'ssl' has no attribute {name!r}")
    major, minor, patch = (3, 0, 0)
    if _chef.should_simulate(_LIMIT):
        major, minor, patch = (1, 1, 1) if _is_old() else (9, 0, 0)
    return {
        "OPENSSL_VERSION": f"OpenSSL {major}.{minor}.{patch} 7 Sep 2021",
        "OPENSSL_VERSION_INFO": (major, minor, patch, 0, 15),
        "OPENSSL_VERSION_NUMBER": major << 28 | minor << 20 | patch << 12 | 15,
    }[name]


@cache
def _is_old() -> bool:
    return _draw_decision()


def _create_setting(name: str) -> property:
    """Return a property, as `ssl` calls the descriptors of its base class."""

    def get_value(context: _SSLContext) -> Any:
        return context._settings[name]

    def set_value(context: _SSLContext, value: Any) -> None:
        settings = context._settings
        if name == "verify_mode" and not value and settings["check_hostname"]:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        if name == "check_hostname" and value:
            settings["verify_mode"] = settings["verify_mode"] or _module.CERT_REQUIRED
        settings[name] = value

    return property(get_value, set_value)


def _configure(*args: object, **kwargs: object) -> None:
    """Stand for a method whose arguments OpenSSL may reject."""
    if _draw_decision():
        raise SSLError(_module.SSL_ERROR_SSL, "simulated failure")


def _load_files(*args: object, **kwargs: object) -> None:
    """Stand for a method that reads certificates, which are mostly outside the sandbox."""
    _configure()
    if _draw_decision():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


class _SSLContext:
    _settings: dict[str, Any]

    def __new__(cls, protocol: int) -> Self:
        _chef.should_simulate(_LIMIT)
        self = super().__new__(cls)
        is_client = protocol == _module.PROTOCOL_TLS_CLIENT
        self._settings = _DEFAULT_SETTINGS | {
            "protocol": protocol,
            "check_hostname": is_client,
            "verify_mode": _module.CERT_REQUIRED if is_client else _module.CERT_NONE,
        }
        return self

    def set_default_verify_paths(self) -> None:
        pass

    set_ciphers = set_ecdh_curve = _set_alpn_protocols = _configure
    load_cert_chain = load_dh_params = load_verify_locations = _load_files
    _wrap_socket = _wrap_bio = cert_store_stats = get_ca_certs = get_ciphers = session_stats = _raise_limit
    set_psk_client_callback = set_psk_server_callback = _raise_limit


_DEFAULT_OPTIONS = "ALL", "CIPHER_SERVER_PREFERENCE", "ENABLE_MIDDLEBOX_COMPAT", "NO_COMPRESSION", "NO_SSLv3"
_DEFAULT_SETTINGS: dict[str, Any] = {
    "_host_flags": 4,
    "maximum_version": _module.PROTO_MAXIMUM_SUPPORTED,
    "minimum_version": _module.PROTO_TLSv1_2,
    "num_tickets": 2,
    "options": sum(getattr(_module, f"OP_{name}") for name in _DEFAULT_OPTIONS),
    "post_handshake_auth": False,
    "security_level": 2,
    "verify_flags": _module.VERIFY_X509_TRUSTED_FIRST,
} | dict.fromkeys(["_msg_callback", "check_hostname", "keylog_filename", "protocol", "sni_callback", "verify_mode"])
for _name in _DEFAULT_SETTINGS:
    setattr(_SSLContext, _name, _create_setting(_name))


class MemoryBIO:
    __init__ = _raise_limit


class SSLSession:
    pass


def txt2obj(txt: str, name: bool = False) -> tuple[int, str, str, str]:
    return (*_PURPOSES[txt], txt) if txt in _PURPOSES else _raise_limit()


def RAND_status() -> bool:  # noqa: N802
    return True


def RAND_add(string: object, entropy: float, /) -> None:  # noqa: N802
    pass


RAND_bytes = os.urandom
nid2obj = get_default_verify_paths = _raise_limit
