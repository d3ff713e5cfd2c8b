"""Root's SSH key, and the lines in its authorized_keys and known_hosts that let moves log in with no question."""

from __future__ import annotations

import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

from .. import files
from ..errors import QuorateError
from ..host.protocol import Keys
from ..providers.libvirt.settings import route
from ..services import shell
from .protocol import Peer

HOST_KEYS = Path("/etc/ssh")

_IDENTITIES = {"id_ed25519": "ed25519", "id_ecdsa": "ecdsa", "id_rsa": "rsa"}  # those that ssh tries unasked
_HOST_NAME = re.compile(r"\w[\w.:%-]*|::[\w.:%]*")  # anything else is a pattern in known_hosts, or an option to ssh
_SECONDS = 60


def _key_in(text: str) -> str:
    """Without its comment."""
    return " ".join(text.split()[:2])


def host_keys() -> list[str]:
    keys = (_key_in(path.read_text("utf-8", "replace")) for path in sorted(HOST_KEYS.glob("ssh_host_*_key.pub")))
    return list(filter(None, keys))


def root_key(folder: Path) -> str | None:
    """The first that needs no passphrase, since libvirt has nobody to ask."""
    for path in (folder / name for name in _IDENTITIES):
        if path.exists() and not (done := shell.run(["ssh-keygen", "-y", "-P", "", "-f", str(path)], _SECONDS)).code:
            return _key_in(done.output)
    return None


def make_root_key(folder: Path, check: bool) -> Iterator[str]:
    if root_key(folder):
        return
    name = next((name for name in _IDENTITIES if not any(folder.glob(f"{name}*"))), None)
    if not name:
        raise QuorateError(f"no key in {folder} opens without a passphrase, and no name is free; move one away")
    if not check:
        folder.mkdir(0o700, exist_ok=True)
        shell.run(["ssh-keygen", "-q", "-t", _IDENTITIES[name], "-N", "", "-f", str(folder / name)], _SECONDS).check()
    yield f"make the key {folder / name}"


def ssh_arguments(name: str, address: str | None, settings: Keys) -> list[str] | None:
    """How libvirt on this host would call ssh to reach that one. None if it would use no SSH."""
    uri = urlsplit(route({"name": name, "address": address, "settings": settings, "addresses": [], "state_dir": ""})[0])
    if "ssh" not in uri.scheme or not uri.hostname:
        return None
    return [
        *(["-p", str(uri.port)] if uri.port else []),
        *(["-l", uri.username] if uri.username else []),
        "--",
        uri.hostname,
    ]


def _way_to(peer: Peer) -> list[str] | None:
    return ssh_arguments(peer["name"], peer["address"], peer["settings"])


def _known_as(peer: Peer, arguments: list[str]) -> str:
    """The name that ssh looks up, after its own configuration, and those that a move takes if DNS changes."""
    names, port = [arguments[-1], peer["name"], peer["address"]], "22"
    if shell.find("ssh"):  # under --check, it may be yet to be installed
        lines = shell.run(["ssh", "-G", *arguments], _SECONDS).check().splitlines()
        options = dict(line.partition(" ")[::2] for line in lines)
        if alias := options.get("hostkeyalias"):
            return alias
        names[0], port = options["hostname"], options["port"]
    plain = sorted({name.lower() for name in names if name and _HOST_NAME.fullmatch(name)})
    return ",".join(name if port == "22" else f"[{name}]:{port}" for name in plain)


def know_hosts(folder: Path, peers: Sequence[Peer], check: bool) -> Iterator[str]:
    wanted = {}
    for peer in peers:
        if (arguments := _way_to(peer)) and (names := _known_as(peer, arguments)):
            wanted[peer["name"]] = [f"{names} {key}" for key in peer["host_keys"]]
    if changed := _keep_lines(folder / "known_hosts", wanted, check):
        yield f"know the host keys of {', '.join(changed)}"


def authorize(folder: Path, peers: Sequence[Peer], check: bool) -> Iterator[str]:
    """A key that someone else has listed keeps the limits that they gave it."""
    path = folder / "authorized_keys"
    theirs = [line for line in _lines(path) if not _owner(line) and not line.lstrip().startswith("#")]
    wanted = {}
    for peer in peers:
        key = peer["root_key"] or "a key that is yet to be made"
        wanted[peer["name"]] = [] if any(key in line for line in theirs) else [key]
    if changed := _keep_lines(path, wanted, check):
        yield f"let root log in from {', '.join(changed)}"


def _lines(path: Path) -> list[str]:
    return [line.decode("utf-8", "surrogateescape") for line in path.read_bytes().splitlines()] if path.exists() else []


def _owner(line: str) -> str | None:
    found = re.search(r" (quorate:\S+)$", line)
    return found[1] if found else None


def _keep_lines(path: Path, wanted: Mapping[str, list[str]], check: bool) -> list[str]:
    """Our lines end in their host's name, so that a reinstalled host's replace its old ones. Returns whose differed."""
    lines, changed = _lines(path), []
    for host, entries in wanted.items():
        owner = f"quorate:{quote(host)}"
        its = [f"{entry} {owner}" for entry in entries]
        if its != [line for line in lines if _owner(line) == owner]:
            lines = [*(line for line in lines if _owner(line) != owner), *its]
            changed.append(host)
    if changed and not check:
        path.parent.mkdir(0o700, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
        files.replace(
            str(path.resolve()), "".join(f"{line}\n" for line in lines).encode("utf-8", "surrogateescape"), mode
        )
    return changed


def log_in(peer: Peer, seconds: float) -> None:
    if not (arguments := _way_to(peer)):
        return
    options = ["-oBatchMode=yes", "-oIdentityAgent=none", "-oControlPath=none", "-oUpdateHostKeys=no"]
    try:
        shell.run(["ssh", *options, *arguments, "true"], seconds).check()
    except QuorateError as error:
        raise QuorateError(
            f"root cannot log in to {peer['name']}: {error}; let its sshd take root's keys from ~/.ssh/authorized_keys"
            " (PermitRootLogin prohibit-password), or correct its quorate_libvirt.migration_uri"
        ) from None
