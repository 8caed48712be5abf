"""Ordinary work for the VM and wazero to agree on."""

import json
import re
import struct

import chef


@chef.given(chef.text(max_size=8, alphabet='{}[]":,.01ae \\é€'))
def test_json(text):
    json.dumps(json.loads(text))


@chef.given(chef.text(max_size=8))
def test_text(text):
    counts = {}
    for word in re.split(r"[\s,]+", text.lower()):
        counts[word] = counts.get(word, 0) + 1
    print(sorted(counts), text.encode("utf-8"), flush=True)
    assert text.find("@") < 3


@chef.given(chef.binary(max_size=8), chef.integers(-1000, 1000))
def test_numbers(data, n):
    try:
        (value,) = struct.unpack_from("<i", data)
    except struct.error:
        value = len(data)
    assert str(value**3 // n)[-1] < "7" or f"{value / 7:.3f}".endswith("1")


@chef.given(chef.booleans())
def test_benchmark(_):
    records = [{"id": i, "name": f"item {i * i}", "tags": ["a", "b"][: i % 3]} for i in range(100)]
    total = 0
    for record in json.loads(json.dumps(records)):
        match = re.fullmatch(r"(\w+) (\d+)", record["name"])
        total += int(match[2]) + sum(len(tag.upper()) for tag in record["tags"])
    assert total == 328449
