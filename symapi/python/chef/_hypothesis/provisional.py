"""hypothesis.provisional."""

from .. import _internet
from .strategies import defer_errors

__all__ = ["domains", "urls"]

domains, urls = defer_errors(_internet.domains), defer_errors(_internet.urls)
