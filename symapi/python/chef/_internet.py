"""Strategies for IP addresses, domain names, URLs and email addresses."""

from __future__ import annotations

import ipaddress
import string

from . import _strategies as st
from ._characters import text
from ._leaves import name_strategy
from ._regex import from_regex

# Hypothesis has all that IANA lists. A verdict names these.
_TOP_LEVEL_DOMAINS = ("com", "org", "net", "io", "uk", "info", "email", "museum", "international")
_MAX_DOMAIN_LENGTH, _MAX_LABEL_LENGTH, _MAX_LABEL_COUNT = 255, 63, 8
_MAX_EMAIL_LENGTH, _MAX_LOCAL_PART_LENGTH = 254, 64
_LOCAL_PART_CHARACTERS = string.ascii_letters + string.digits + "!#$%&'*+-/=^_`{|}~"
_URL_CHARACTERS = string.ascii_letters + string.digits + "$-_.+!*'(),~"


def ip_addresses(
    *, v: int | None = None, network: str | ipaddress.IPv4Network | ipaddress.IPv6Network | None = None
) -> st.Strategy[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    """Addresses of version `v`, 4 or 6, or of a network. By default both versions are included."""
    if v not in (None, 4, 6):
        raise ValueError(f"v={v!r} is not 4 or 6")
    if network is None:
        return st.one_of(
            [ip_addresses(network=block) for n, block in ((4, "0.0.0.0/0"), (6, "::/0")) if v in (None, n)]
        )
    st.check_type("network", network, str, ipaddress.IPv4Network, ipaddress.IPv6Network)
    block = ipaddress.ip_network(network)
    if v not in (None, block.version):
        raise ValueError(f"v={v} is not the version of network={network!r}")
    kind = type(block.network_address)

    def get_number(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> int:
        st.check_type("the address", address, kind)
        return int(address)

    numbers = st.Integers(int(block.network_address), int(block.broadcast_address))
    return name_strategy(st.Mapped(numbers, kind, get_number), "ip_addresses", network=str(block))


def domains(*, max_length: int = _MAX_DOMAIN_LENGTH, max_element_length: int = _MAX_LABEL_LENGTH) -> st.Strategy[str]:
    """Fully qualified domain names, as in RFC 1035."""
    for name, value, low, high in (
        ("max_length", max_length, 4, _MAX_DOMAIN_LENGTH),
        ("max_element_length", max_element_length, 1, _MAX_LABEL_LENGTH),
    ):
        if not isinstance(value, int) or not low <= value <= high:
            raise ValueError(f"{name}={value!r} is not an integer from {low} to {high}")
    label_length = min(max_element_length, max_length - 3)
    suffix = f"(?:[-a-zA-Z0-9]{{0,{label_length - 2}}}[a-zA-Z0-9])?" if label_length > 1 else ""
    # RFC 5890 reserves the labels with two hyphens at index 2.
    labels = from_regex("[a-zA-Z]" + suffix, fullmatch=True).filter(lambda label: label[2:4] != "--")
    top_levels = tuple(name for name in _TOP_LEVEL_DOMAINS if len(name) + 2 <= max_length)
    any_case = "|".join("".join(f"[{letter}{letter.upper()}]" for letter in name) for name in top_levels)
    label_count = min(_MAX_LABEL_COUNT, (max_length - 2) // 2)
    parts = st.tuples(st.lists(labels, min_size=1, max_size=label_count), from_regex(any_case, fullmatch=True))
    names = parts.map(lambda pair: ".".join([*pair[0], pair[1]])).filter(lambda name: len(name) <= max_length)
    options = {"max_length": max_length, "max_element_length": max_element_length}
    return name_strategy(names, "domains", **options, max_labels=label_count + 1, top_levels=top_levels)


def emails(*, domains: st.Strategy[str] | None = None) -> st.Strategy[str]:
    """Email addresses, as in RFC 5322."""
    hosts = _create_default_domains() if domains is None else domains
    parts = st.tuples(text(_LOCAL_PART_CHARACTERS, min_size=1, max_size=_MAX_LOCAL_PART_LENGTH), hosts)
    addresses = st.Mapped(parts, "@".join, lambda address: address.partition("@")[::2])
    return name_strategy(addresses.filter(lambda address: len(address) <= _MAX_EMAIL_LENGTH), "emails", domains=hosts)


_create_default_domains = domains


def urls() -> st.Strategy[str]:
    """URLs with the scheme http or https, as in RFC 3986."""
    escapes = "|".join(f"{ord(character):02X}" for character in string.printable if character not in _URL_CHARACTERS)
    allowed = _URL_CHARACTERS.replace("-", r"\-")
    paths = from_regex(f"/(?:[{allowed}/]+|%(?:{escapes}))*(?:#(?:[{allowed}?/]+|%[0-9A-F]{{2}})*)?", fullmatch=True)
    hosts, ports = domains(), st.just("") | st.integers(1, 65535).map(":{}".format)
    values = st.tuples(st.sampled_from(["http://", "https://"]), hosts, ports, paths).map("".join)
    return name_strategy(values, "urls", domains=hosts, paths=paths)
