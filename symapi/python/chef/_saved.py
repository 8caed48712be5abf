"""Reads the cases that Chef has saved, in the format of docs/results.md."""

from __future__ import annotations

import hashlib
import json
import os
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

_VERSIONS = (1, 2)


class Case(NamedTuple):
    """The arguments of each call are source literals."""

    args: list[str]
    earlier_calls: list[list[str]]
    hash_seed: int | None
    # The kind of its finding, or None for a plain case.
    kind: str | None
    bounds_id: str | None

    def get_id(self) -> str:
        """Return the value of `chef replay --case` that selects it."""
        if not self.earlier_calls and not self.hash_seed:
            return compute_id(self.args)
        calls = map(_hash_strings, [*self.earlier_calls, self.args])
        return compute_id([f"hash_seed={self.hash_seed or 0}", *calls])


def _hash_strings(strings: list[str]) -> str:
    encoded = (string.encode("utf-8", "surrogateescape") for string in strings)
    return hashlib.sha256(b"".join(b"%d:%s" % (len(string), string) for string in encoded)).hexdigest()


def compute_id(strings: list[str]) -> str:
    return _hash_strings(strings)[:8]


def read_cases(file: Path, test: str) -> list[Case]:
    """Return a test's cases, the findings first. Any directory above its file may be the project's root."""
    for root in file.parents:
        key = _hash_strings([file.relative_to(root).as_posix(), test])[:12]
        for record in (_find_store(root) / "cases").glob(f"*.{key}.jsonl"):
            lines = _read_lines(record)
            # A merge of two branches that each created the file leaves both headers in it.
            if any(line.get("version") not in _VERSIONS for line in lines if "args" not in line):
                raise ValueError(f"{record} has a version of the format above {_VERSIONS[-1]}: upgrade chef-symex")
            return sorted((_parse_case(line) for line in lines if "args" in line), key=lambda case: case.kind is None)
    return []


def _parse_case(line: dict[str, Any]) -> Case:
    kind = line["finding"].get("kind", "error") if "finding" in line else None
    return Case(line["args"], line.get("earlier_calls", []), line.get("hash_seed"), kind, line.get("bounds"))


def _find_store(root: Path) -> Path:
    if os.environ.get("CHEF_OUT"):
        return Path(os.environ["CHEF_OUT"])
    settings = _read_toml(root / "pyproject.toml").get("tool", {}).get("chef", {}) | _read_toml(root / "chef.toml")
    return root / str(settings.get("out", ".chef"))


def _read_toml(file: Path) -> dict[str, Any]:
    """Return no settings for a missing file, or one that sets no `out`, which may be invalid and another project's."""
    text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return tomllib.loads(text) if "out" in text and "chef" in file.name + text else {}


def _read_lines(record: Path) -> list[dict[str, Any]]:
    objects = []
    for number, line in enumerate(record.read_text("utf-8-sig").split("\n"), 1):
        if number == 1 or line.strip():
            try:
                objects.append(json.loads(line.removeprefix("\ufeff")))
            except ValueError as error:
                raise ValueError(f"{record}:{number}: fix or remove this line: {error}") from None
    return objects
