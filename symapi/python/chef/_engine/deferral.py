"""Moves loading into a run, so that the VM can explore the results of the unmodeled operations of an import."""

from __future__ import annotations

import _chef

from .. import _plans as plans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def defer_requests(words: list[str], dispatch: Callable[[list[str]], object]) -> None:
    """Install one test, which serves some requests. In words, each request follows its length."""
    requests = []
    while words:
        end = 1 + int(words[0])
        requests.append(words[1:end])
        words = words[end:]

    def serve_requests() -> None:
        _chef.resume_loading()
        for request in requests:
            dispatch(request)

    _chef.install([(_chef.compile(plans.create_call(serve_requests, ())), ())])
