"""A ledger at `etcd://a:2379,b:2379`, and the credentials for it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ...module_utils import values
from ...module_utils.errors import InputError
from ...module_utils.ledger.etcd import EtcdStore
from ...module_utils.ledger.etcd_gateway import Access
from ...module_utils.ledger.store import Store
from ..config import table
from ..config.variables import Variables
from ..fleet import Keys
from .location import Location

DEFAULT_PORT = 2379
DEFAULT_ROOT = "quorate"
FILES = ("ca_cert", "client_cert", "client_key")
SETTINGS = (*FILES, "username", "password", "timeout")

_SCHEME = re.compile(r"(?:^|(?<=,))\s*(etcds?)://", re.IGNORECASE)
_ENDPOINT = re.compile(r"(?:\[([0-9a-f:.]+)\]|((?:[\w-]{1,63}\.)*[\w-]{1,63}\.?))(?::([0-9]{1,5}))?", re.IGNORECASE)


@dataclass(frozen=True)
class EtcdLocation(Location):
    kind = "etcd"
    endpoints: tuple[tuple[str, int], ...]
    root: str
    tls: bool

    @classmethod
    def parse(cls, address: str, cluster: str, path: str) -> Location | None:
        if not _SCHEME.match(address):
            return None
        if "@" in address:
            raise InputError(path, "holds a user or a password, which logs would show; move them to quorate_etcd")
        members, __, root = _SCHEME.sub("", address).partition("/")
        endpoints = tuple(_endpoint(member.strip(), path) for member in values.entries(members, path))
        if not endpoints:
            raise InputError(path, f"{values.shown(address)} names no member; write etcd://a:2379,b:2379")
        if not re.fullmatch(r"[\w./-]*", root):
            raise InputError(path, f"{values.shown(root)} is not a key prefix; write etcd://a:2379,b:2379/prefix")
        tls = "etcds" in map(str.lower, _SCHEME.findall(address))
        return cls(cluster, endpoints, root.strip("/") or DEFAULT_ROOT, tls)

    def open(self, variables: Variables) -> Store:
        prefix = f"/{self.root}/{quote(self.cluster, safe='')}/"
        return EtcdStore(str(self), self.endpoints, prefix, _access(variables, self.tls))

    def __str__(self) -> str:
        members = ",".join(f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in self.endpoints)
        return f"{'etcds' if self.tls else 'etcd'}://{members}{'' if self.root == DEFAULT_ROOT else '/' + self.root}"


def _endpoint(member: str, path: str) -> tuple[str, int]:
    match = _ENDPOINT.fullmatch(member)
    if not match or not 0 < int(match[3] or DEFAULT_PORT) < 65536:
        raise InputError(path, f"{values.shown(member)} is not a host and a port; write etcd://a:2379,b:2379")
    return match[1] or match[2], int(match[3] or DEFAULT_PORT)


def _access(variables: Variables, tls: bool) -> Access:
    settings = _settings(variables)
    for name in FILES:
        if name in settings:
            settings[name] = _file(settings[name], f"quorate_etcd.{name}")
    for name, partner in (("client_key", "client_cert"), ("password", "username")):
        if name in settings and partner not in settings:
            raise InputError("quorate_etcd", f"{name} is given without {partner}; add it")
    if "username" in settings:
        settings["username"] = values.text(settings["username"], "quorate_etcd.username")
    if "password" in settings:
        settings["password"] = str(settings["password"])
    if "timeout" in settings:
        settings["timeout"] = values.number(settings["timeout"], "quorate_etcd.timeout", least=1)
    return Access(tls=tls or any(name in settings for name in FILES), **settings)


def _settings(variables: Variables) -> Keys:
    """`quorate_etcd` over the environment, which is how an AWX credential arrives."""
    given = table.ETCD.read(variables)
    if not isinstance(given, (dict, type(None))):  # not shown: it may hold the password
        raise InputError("quorate_etcd", f"is not a mapping; write one with any of {', '.join(SETTINGS)}")
    inherited = {name: value for name in SETTINGS if (value := os.environ.get(f"QUORATE_ETCD_{name.upper()}"))}
    return inherited | values.keys(given, "quorate_etcd", SETTINGS)


def _file(value: Any, path: str) -> str:
    file = os.path.expanduser(values.text(value, path))
    if "-----BEGIN" in file:
        raise InputError(path, "holds a certificate or a key; put it in a file, and give that file's path")
    if not os.path.isfile(file):
        raise InputError(path, f"{values.shown(file)} is not a file on the controller; correct the path")
    return file
