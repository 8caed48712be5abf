"""The environment variables of a simulation."""

from __future__ import annotations

import _chef


class SimulatedValue:
    """Replaces a bytes in the dict of os.environ. Decoding a symbolic bytes would fork on its length."""

    _text: str | None = None

    def decode(self, *arguments: str) -> str:
        if self._text is None:
            self._text = _chef.draw_variable_value()
        return self._text

    def __bytes__(self) -> bytes:
        return self.decode().encode()
