"""Checks of the standard library that pass on stock CPython for Linux. Importing this file runs them."""

import importlib
import sys

MODULES = """
    _asyncio _bisect _blake2 _contextvars _csv _datetime _decimal _elementtree _heapq _json _md5 _pickle _queue
    _sha1 _sha2 _sha3 _statistics _zoneinfo argparse array asyncio binascii cmath concurrent.futures configparser
    dataclasses doctest email.parser fcntl fractions grp html.parser http.client logging.handlers multiprocessing
    pathlib pdb platform pwd random secrets select socket subprocess tarfile termios threading tomllib tty
    typing unittest.mock urllib.request wave zoneinfo
"""
for name in MODULES.split():
    importlib.import_module(name)


def check_text():
    import decimal
    import re
    import struct
    import unicodedata
    from xml.etree import ElementTree

    assert re.sub(r"(\w+)@", r"<\1>", "zoë@x") == "<zoë>x"
    assert struct.pack(">qd", -2, 0.5).hex() == "fffffffffffffffe3fe0000000000000"
    assert unicodedata.name("\N{SNOWMAN}") == "SNOWMAN"
    assert "日本".encode("shift_jis") == b"\x93\xfa\x96\x7b"
    assert str(decimal.Decimal(1) / 7) == "0.1428571428571428571428571429"
    assert repr(0.1 + 0.2) == "0.30000000000000004"
    assert ElementTree.fromstring("<a><b c='&lt;'/></a>")[0].get("c") == "<"


def check_hashes():
    import hashlib
    import uuid
    import zlib

    assert hashlib.sha256(b"abc").hexdigest().startswith("ba7816bf8f01cfea")
    assert hashlib.sha3_256(b"abc").hexdigest().startswith("3a985da74fe225b2")
    assert hashlib.blake2b(b"abc").hexdigest().startswith("ba80a53f981c4d0d")
    assert str(uuid.uuid5(uuid.NAMESPACE_DNS, "python.org")) == "886313e1-3b8a-5372-9b90-0c9aee199e5d"
    assert zlib.crc32(b"123456789") == 0xCBF43926


def check_files():
    import pathlib
    import shutil
    import tempfile
    import zipfile

    with tempfile.TemporaryDirectory() as name:
        directory = pathlib.Path(name)
        (directory / "in").mkdir()
        (directory / "in" / "é.txt").write_text("text" * 100)
        with zipfile.ZipFile(shutil.make_archive(f"{name}/out", "zip", directory / "in")) as archive:
            assert archive.read("é.txt") == b"text" * 100
    assert not directory.exists()


def check_system():
    import datetime
    import getpass
    import pathlib
    import socket
    import sysconfig
    import time

    assert sys.version_info[:3] == (3, 13, 5)
    assert sysconfig.get_config_var("VERSION") == "3.13"
    assert getpass.getuser()
    assert pathlib.Path.home().is_absolute()
    assert socket.inet_ntoa(socket.inet_aton("1.2.3.4")) == "1.2.3.4"
    assert socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, "0::01")) == "::1"
    assert datetime.datetime.fromtimestamp(2**33, datetime.UTC).year == 2242
    time.sleep(0)


def check_recursion():
    import json

    def through_c(depth):
        return depth and 1 + sum(map(through_c, [depth - 1]))

    assert through_c(900) == 900
    for endless in (lambda: through_c(-1), lambda: json.loads("[" * 10**6), lambda: eval("1" + "+1" * 10**5)):
        try:
            endless()
        except RecursionError:
            continue
        raise AssertionError("no RecursionError")


check_text()
check_hashes()
check_files()
check_system()
check_recursion()
print("all checks passed", flush=True)
