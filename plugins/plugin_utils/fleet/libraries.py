"""jmespath and netaddr, imported only when a fleet has a `where` or a network."""

from __future__ import annotations

import importlib
from functools import lru_cache
from typing import Any, TypedDict

from ...module_utils.errors import InputError, MissingLibrary
from ...module_utils.values import shown
from .model import Keys
from .where_syntax import fix_for


class Node(TypedDict):
    """Of a JMESPath expression. Only some types have a value."""

    type: str
    children: list[Node]
    value: Any


def _library(name: str, purpose: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise MissingLibrary(name, purpose, f"run `pip install {name}` on the controller") from None


def _parsed(kind: str, text: str) -> Any:
    """netaddr's IPNetwork or IPAddress, or None. Older netaddr would read `10.1` as an address."""
    netaddr = _library("netaddr", "A network or an address")
    try:
        strict = netaddr.IPAddress(text.partition("/")[0], flags=netaddr.INET_PTON)
        return getattr(netaddr, kind)(text) if strict is not None else None
    except (netaddr.AddrFormatError, ValueError, TypeError, OSError):
        return None


def network(text: str) -> Any:
    """netaddr's IPNetwork, for a checked network or address."""
    return _parsed("IPNetwork", text)


def cidr(text: str, path: str) -> str:
    network = _parsed("IPNetwork", text) if "/" in text else None
    if network is None:
        raise InputError(path, f"{shown(text)} is not a network; write a CIDR, such as 192.0.2.0/24")
    return str(network.cidr)


def ip_address(text: str, path: str) -> str:
    address = None if "/" in text else _parsed("IPAddress", text)
    if address is None:
        raise InputError(path, f"{shown(text)} is not an address; write one with no prefix, such as 192.0.2.7")
    return str(address)


@lru_cache(maxsize=65536)
def within(inner: str, outer: str) -> bool:
    """Whether a checked network or address lies in a checked network."""
    return _parsed("IPNetwork", inner) in _parsed("IPNetwork", outer)


def syntax_tree(expression: str) -> Node:
    """Of a checked expression."""
    return _library("jmespath", "The key `where`").compile(expression).parsed


def matches(expression: str, document: Keys, path: str) -> bool:
    """Whether a JMESPath expression is true of a document. One that meets a value of the wrong type is not."""
    jmespath = _library("jmespath", "The key `where`")
    try:
        found = jmespath.search(expression, document)
    except (jmespath.exceptions.JMESPathTypeError, TypeError, ArithmeticError):
        return False
    except (ValueError, RecursionError) as error:
        problem = str(error).partition("\n")[0].removesuffix(", for expression:").rstrip(":")[:120]
        raise InputError(
            path, f"{shown(expression)} is not a JMESPath test ({problem}); {fix_for(expression)}"
        ) from None
    return found is not False and found not in (None, "", [], {})
