"""Describes an input by running the user's code on it: the functions of its strategies, and the test if that draws."""

from __future__ import annotations

import _chef

from .._literals import Call, ResultWriter
from .._sources import ChoiceSource, DataObject
from .._state import state
from .drawing import ENGINE_SOURCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from .._literals import Writer
    from .._strategies import Strategy

    T = TypeVar("T")

# The test may hang or crash, so the reply is set after each of its first draws or notes. That takes quadratic time.
# Later draws only set their count, and a second request gets the reply at that count.
_MAX_EARLY_REPLIES = 256
_MAX_NOTE_LENGTH = 2000


class Description:
    """Has two literals for each parameter: its choices, which give the very value, and one to read if there is one."""

    def __init__(self, writer: Writer, last_reply_count: int) -> None:
        self._last_reply_count = last_reply_count
        self.writer = ResultWriter(writer.namespace)
        self.has_data = False
        self._recorders: list[_Recorder] = []
        self._reply_count = 0

    def draw_arguments(self, strategies: list[Strategy[object]]) -> list[object]:
        self._recorders = [_Recorder(self) for _ in strategies]
        self.reply_early()
        values = [recorder.draw_value(strategy) for recorder, strategy in zip(self._recorders, strategies, strict=True)]
        for recorder, value in zip(self._recorders, values, strict=True):
            recorder.set_argument(value)
        self.reply_early()
        return values

    def reply_early(self) -> None:
        self._reply_count += 1
        if self._reply_count <= _MAX_EARLY_REPLIES or self._reply_count == self._last_reply_count:
            _chef.reply(self.format_reply())
        elif not self._last_reply_count:
            _chef.reply({"reply_count": self._reply_count})

    def format_reply(self) -> dict[str, object]:
        exact = [f"__choices__({', '.join(recorder.choices)})" for recorder in self._recorders]
        readable = [recorder.format_literal() for recorder in self._recorders]
        # The choices of one parameter lack a shared value that another has drawn.
        if state.shared_values and None in readable:
            return {"args": exact}
        return {
            "args": [literal or choices for literal, choices in zip(readable, exact, strict=True)],
            "exact_args": exact,
        }


class _Recorder(ChoiceSource):
    """Draws one parameter from the engine, and keeps its choices."""

    def __init__(self, description: Description) -> None:
        self.choices: list[str] = []
        self._description, self._writer = description, description.writer
        self._data: DataObject | None = None
        self._literal: str | None = None
        # The literals of the test's draws, if the argument is a DataObject and each draw has one.
        self._draws: list[str] | None = None

    def choose_value(self, strategy: Strategy[object]) -> Any:
        value = ENGINE_SOURCE.draw_value(strategy)
        self.choices.append(self._writer.write(value))
        self._description.reply_early()
        return value

    def call_function(self, function: Callable[..., object], keywords: tuple[str, ...], arguments: list[object]) -> Any:
        result = super().call_function(function, keywords, arguments)
        self._writer.record_call(result, Call(function, keywords, *arguments))
        return result

    def create_data(self) -> DataObject:
        self._data, self._description.has_data = DataObject(self), True
        return self._data

    def draw(self, strategy: Strategy[T], label: object = None) -> T:
        is_in_test = self._draws is not None and not state.draw_depth
        draws, self._draws = self._draws, None  # They are incomplete if this draw raises.
        value = super().draw(strategy)
        if is_in_test and draws is not None and (literal := self._try_writing(value)):
            self._draws = draws
            draws.append(literal)
            self._description.reply_early()
        return value

    def set_argument(self, value: object) -> None:
        if self._data is None:
            self._literal = self._try_writing(value)
        elif value is self._data:
            self._draws = []

    def format_literal(self) -> str | None:
        return self._literal if self._draws is None else f"__draws__({', '.join(self._draws)})"

    def _try_writing(self, value: object) -> str | None:
        try:
            return self._writer.write(value)
        except Exception:  # It calls the user's code.
            return None


def record_notes(notes: list[str], writer: Writer, run: Callable[[], object]) -> None:
    """Append the notes and the steps of a run."""

    def add_note(text: str) -> None:
        notes.append(text if len(text) <= _MAX_NOTE_LENGTH else text[:_MAX_NOTE_LENGTH] + "...")
        if len(notes) <= _MAX_EARLY_REPLIES:
            _chef.reply({"notes": notes})

    _chef.reply({"notes": notes})
    state.add_note, state.format_value = add_note, ResultWriter(writer.namespace).format_value
    try:
        run()
    finally:
        state.add_note = None
