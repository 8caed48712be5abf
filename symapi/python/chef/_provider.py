"""Decodes bytes as the FuzzedDataProvider of Atheris 3.1.0 does. `chef export` copies what follows the imports."""

import codecs
import math
import operator
import struct
import sys
from collections.abc import Callable
from typing import Any

ALL_REMAINING = 2**64 - 1

# Bytes are masked through tables: on the VM a load from a table does not fork, and each new int forks on its sign.
_LOW_BITS = bytes(byte & 1 for byte in range(256))
_ASCII_BYTES = bytes(byte & 0x7F for byte in range(256))
_CHARACTER_WIDTHS = bytes(1 if byte & 1 else 2 if byte & 2 else 4 for byte in range(256))
_PLANES = bytes(0x10 if byte & 0x10 else byte & 0x0F for byte in range(256))
_NON_SURROGATE_BYTES = bytes(byte - 0xD8 if 0xD8 <= byte < 0xE0 else byte for byte in range(256))

_STRUCT_FORMATS = {1: "<B", 2: "<H", 4: "<I", 8: "<Q"}
_MAX_FLOAT, _MIN_NORMAL_FLOAT = sys.float_info.max, sys.float_info.min
_SPECIAL_FLOATS = (
    *(0.0, -0.0, math.inf, -math.inf, math.nan),
    *(5e-324, -5e-324, _MIN_NORMAL_FLOAT, -_MIN_NORMAL_FLOAT, _MAX_FLOAT, -_MAX_FLOAT),
)


class FuzzedDataProvider:
    """Integers in a range and list indexes are consumed from the end of the data, and all else from its start."""

    def __init__(self, data: bytes, /) -> None:
        _check_argument_type(data, bytes)
        self._data, self._start, self._end = data, 0, len(data)

    def remaining_bytes(self) -> int:
        return self._end - self._start

    def buffer(self) -> bytes:
        return self._data[self._start : self._end]

    def ConsumeBytes(self, count: int, /) -> bytes:
        return self._consume_prefix(_convert_size(count))

    def ConsumeUnicode(self, count: int) -> str:
        return self._consume_text(_convert_size(count), allows_surrogates=True)

    ConsumeString = ConsumeUnicode

    def ConsumeUnicodeNoSurrogates(self, count: int, /) -> str:
        return self._consume_text(_convert_size(count), allows_surrogates=False)

    def ConsumeBool(self) -> bool:
        return self._consume_prefix(1).translate(_LOW_BITS) == b"\1"

    def ConsumeInt(self, size: int, /) -> int:
        return _decode_integer(self._consume_prefix(_convert_size(size)), is_signed=True)

    def ConsumeUInt(self, size: int, /) -> int:
        return _decode_integer(self._consume_prefix(_convert_size(size)))

    def ConsumeIntInRange(self, low: int, high: int, /) -> int:
        _check_argument_type(low, int)
        _check_argument_type(high, int)
        if low > high:
            raise RuntimeError("ConsumeIntInRange: min must be <= max")
        bit_count = (high - low).bit_length()
        if bit_count > 64:
            offset = self.ConsumeInt(bit_count // 8)
        else:
            offset = _decode_integer(self._consume_suffix((bit_count + 7) // 8))
        return low + offset % (high - low + 1)

    def PickValueInList(self, values: list[Any], /) -> Any:
        _check_argument_type(values, list)
        return values[self.ConsumeIntInRange(0, len(values) - 1 if values else 255)]

    def ConsumeProbability(self) -> float:
        return float(_decode_integer(self._consume_prefix(8))) / 2.0**64

    def ConsumeFloat(self) -> float:
        kind = _decode_integer(self._consume_prefix(1))
        if kind >= len(_SPECIAL_FLOATS):
            return self.ConsumeRegularFloat()
        self._consume_prefix(9)
        return _SPECIAL_FLOATS[kind]

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-_MAX_FLOAT, _MAX_FLOAT)

    def ConsumeFloatInRange(self, low: float, high: float, /) -> float:
        low, high = _convert_float(low), _convert_float(high)
        if low > high:
            raise RuntimeError("ConsumeFloatInRange: min must be <= max")
        span = high - low
        if low < 0 < high and low + _MAX_FLOAT < high:  # The span overflows, so one byte selects a half of it.
            span = high / 2 - low / 2
            if self.ConsumeBool():
                low += span
        return low + span * self.ConsumeProbability()

    def ConsumeIntList(self, count: int, size: int, /) -> list[int]:
        return _create_list(count, self.ConsumeInt, _convert_size(size))

    def ConsumeIntListInRange(self, count: int, low: int, high: int, /) -> list[int]:
        _check_argument_type(low, int)
        _check_argument_type(high, int)
        return _create_list(count, self.ConsumeIntInRange, low, high)

    def ConsumeFloatList(self, count: int, /) -> list[float]:
        return _create_list(count, self.ConsumeFloat)

    def ConsumeRegularFloatList(self, count: int, /) -> list[float]:
        return _create_list(count, self.ConsumeRegularFloat)

    def ConsumeProbabilityList(self, count: int, /) -> list[float]:
        return _create_list(count, self.ConsumeProbability)

    def ConsumeFloatListInRange(self, count: int, low: float, high: float, /) -> list[float]:
        return _create_list(count, self.ConsumeFloatInRange, _convert_float(low), _convert_float(high))

    def _consume_prefix(self, size: int) -> bytes:
        start = self._start
        self._start = min(start + size, self._end)
        return self._data[start : self._start]

    def _consume_suffix(self, size: int) -> bytes:
        end = self._end
        self._end = max(end - size, self._start)
        return self._data[self._end : end]

    def _consume_text(self, count: int, allows_surrogates: bool) -> str:
        if count == 0:
            return ""
        encoded_width = self._consume_prefix(1).translate(_CHARACTER_WIDTHS)
        if encoded_width == b"\1":
            return self._consume_prefix(count).translate(_ASCII_BYTES).decode("ascii")
        width = 2 if encoded_width == b"\2" else 4
        return _decode_wide_text(self._consume_prefix(count * width & ALL_REMAINING), width, allows_surrogates)


def _decode_wide_text(chunk: bytes, width: int, allows_surrogates: bool) -> str:
    """Decode little-endian code points of `width` bytes. A surrogate that is not allowed is reduced by 0xD800."""
    high_bytes = chunk[1 : len(chunk) // width * width : width]
    length = len(high_bytes)
    # A first character gives the decoder's buffer the widest storage, so that the others do not fork on theirs.
    encoded = bytearray(b"\0\0\1\0" + bytes(4 * length))
    encoded[4::4] = chunk[: length * width : width]
    encoded[5::4] = high_bytes if allows_surrogates or width == 4 else high_bytes.translate(_NON_SURROGATE_BYTES)
    if width == 4:
        encoded[6::4] = chunk[2 : length * 4 : 4].translate(_PLANES)
    while True:
        try:
            return codecs.utf_32_le_decode(encoded, "surrogatepass" if allows_surrogates else "strict", True)[0][1:]
        except UnicodeDecodeError as error:
            encoded[error.start + 1] -= 0xD8


def _decode_integer(chunk: bytes, is_signed: bool = False) -> int:
    """Decode little-endian bytes. `struct` is preferred, as `int.from_bytes` forks on each leading zero."""
    unsigned_format = _STRUCT_FORMATS.get(len(chunk))
    if unsigned_format is None:
        return int.from_bytes(chunk, "little", signed=is_signed)
    value: int = struct.unpack(unsigned_format.lower() if is_signed else unsigned_format, chunk)[0]
    return value


def _create_list(count: int, consume: Callable[..., Any], *arguments: object) -> list[Any]:
    values = [None] * _convert_size(count)  # An oversized count fails here, and not after a long loop.
    return [consume(*arguments) for _ in values]


def _check_argument_type(value: object, expected: type) -> None:
    if not isinstance(value, expected):
        raise TypeError(f"FuzzedDataProvider expected {expected.__name__}, got {type(value).__name__}")


def _convert_size(value: int) -> int:
    size = operator.index(value)
    if not 0 <= size <= ALL_REMAINING:
        raise TypeError("FuzzedDataProvider expected a count from 0 to 2**64 - 1")
    return size


def _convert_float(value: float) -> float:
    try:
        return math.ldexp(value, 0)  # Unlike float(), it refuses a str.
    except OverflowError:
        raise TypeError("FuzzedDataProvider expected a bound that converts to a float") from None
