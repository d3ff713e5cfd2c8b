"""pg_basebackup into the folders that the server has, on their own disks. The old data is set aside, never deleted.

The copy grows inside each folder. Once it is whole, renames exchange the data, and the server's own files stay put.
"""

from __future__ import annotations

import os
import re
import stat
import time

from ...errors import QuorateError
from . import layout
from .copier import Copier
from .journal import Journal, Place
from .layout import STAGING
from .server import Server

_CONFIGURATION = ("postgresql.conf", "postgresql.auto.conf", "pg_hba.conf", "pg_ident.conf")
_NOT_NEEDED_TO_START = ("log", "pg_log", "lost+found")
_STAYING = ("PG_VERSION", "standby.signal")  # by these the folder is found, and never starts as a primary


def plan(server: Server, master_tablespaces: dict[str, str], stamp: str) -> list[Place]:
    """The data folder, then each folder that one of its links leads to, or will."""
    root, links = os.path.realpath(server.data_dir), layout.links(server)
    old = {root: [name for name in layout.entries(root) if layout.is_data(name)]}
    for link in (link for link in links if link not in layout.SCRATCH):
        folder = os.path.realpath(server.path(link))
        old[folder] = _data_behind(server, link, folder)
    for link, text in master_tablespaces.items():
        if link not in links and (folder := os.path.realpath(text)) not in old:
            if found := _data_behind(server, link, folder):  # perhaps the master's own, on a machine that they share
                raise QuorateError(f"{folder}/{found[0]} is in the way of a tablespace of the master; move it away")
            old[folder] = []
    return [Place(folder, names, _aside(folder, stamp)) for folder, names in old.items()]


def asides(places: list[Place]) -> str:
    return " and ".join(place.aside for place in places if place.names)


def fetch(copier: Copier, source: dict[str, str], master_tablespaces: dict[str, str], journal: Journal) -> Journal:
    """Changes no data. `exchange` does the rest."""
    server = copier.server
    places = plan(server, master_tablespaces, time.strftime("%Y%m%dT%H%M%S"))
    links = {**master_tablespaces, **layout.links(server)}
    try:
        _make_room(server, places)
        _run_basebackup(copier, source, master_tablespaces, links)
        _lay_out(server, links)
        _leave_out_own_files(server)
        layout.flush(*(place.folder for place in places))
    except (QuorateError, OSError):
        for place in places:
            layout.remove(os.path.join(place.folder, STAGING))
        raise
    said = "copied afresh" + (f"; the old data is in {kept}" if (kept := asides(places)) else "")
    moved = {place.folder: place.aside for place in places if place.names}
    old_links = tuple((link, moved.get(os.path.realpath(server.path(link)), "")) for link in layout.links(server))
    return Journal("setting_aside", (*journal.said, said), (), old_links, tuple(places))


def exchange(copier: Copier, journal: Journal) -> Journal:
    """Ends the steps `setting_aside` and `moving_in`. In between there is no `global`, so nothing can start."""
    server, folders = copier.server, [place.folder for place in journal.places]
    journal.write(copier.folder)
    if journal.step == "setting_aside":
        server.write("standby.signal", "")
        for place in (place for place in journal.places if place.names):
            layout.make_folder(server, place.aside)
            _move(place.folder, place.aside, sorted(set(place.names) - {*_STAYING}, key=lambda name: name != "global"))
        if journal.places[0].names:
            _make_startable(server, journal.places[0].aside, journal.links)
        layout.flush(*folders)
        journal._replace(step="moving_in").write(copier.folder)
    for folder in reversed(folders):
        staging = os.path.join(folder, STAGING)
        _move(staging, folder, sorted(layout.entries(staging), key=lambda name: name == "global"))
        layout.remove(staging)
    layout.flush(*folders)
    return Journal("whole", journal.said).write(copier.folder)


def _data_behind(server: Server, link: str, folder: str) -> list[str]:
    """Servers of several versions may share the folder of a tablespace."""
    ours = f"PG_{server.version}_" if server.version else "PG_"
    prefix = ours if link.startswith("pg_tblspc/") else ""
    return [name for name in layout.entries(folder) if name.startswith(prefix) and name != "lost+found"]


def _aside(folder: str, stamp: str) -> str:
    """On the same disk, so inside a mount point."""
    parent, name = os.path.split(folder)
    inside = layout.is_mount(folder) or not os.access(parent, os.W_OK)
    return os.path.join(folder if inside else parent, f"{name}{layout.REPLACED}{stamp}")


def _make_room(server: Server, places: list[Place]) -> None:
    for place in places:
        layout.make_folder(server, place.folder)
        os.chown(place.folder, server.owner.pw_uid, -1)
        layout.remove(os.path.join(place.folder, STAGING))
        layout.make_folder(server, os.path.join(place.folder, STAGING))
    if stat.S_IMODE(os.stat(server.data_dir).st_mode) & 0o027:  # a new mount point; PostgreSQL would refuse it
        os.chmod(server.data_dir, 0o700)


def _staging(server: Server, link: str, text: str) -> str:
    return os.path.join(os.path.realpath(os.path.join(server.path(os.path.dirname(link)), text)), STAGING)


def _run_basebackup(copier: Copier, source: dict[str, str], tablespaces: dict[str, str], links: dict[str, str]) -> None:
    server = copier.server
    options = ["-D", server.path(STAGING), "--checkpoint=fast", "--no-password"]
    if "pg_wal" in links:
        options += ["--waldir", _staging(server, "pg_wal", links["pg_wal"])]
    for link, text in tablespaces.items():
        options += ["-T", "=".join(path.replace("=", r"\=") for path in (text, _staging(server, link, links[link])))]
    copier.run("pg_basebackup", *options, "-d", source=source).check()


def _lay_out(server: Server, links: dict[str, str]) -> None:
    """Give the copy the server's links. pg_basebackup knows only those for the WAL and for tablespaces."""
    for link, text in reversed(links.items()):
        path = server.path(f"{STAGING}/{link}")
        if link not in layout.SCRATCH and os.path.isdir(path) and not os.path.islink(path):
            layout.copy([os.path.join(path, name) for name in os.listdir(path)], _staging(server, link, text))
        if link in layout.SCRATCH or os.path.isdir(path):
            layout.relink(server, path, text)


def _leave_out_own_files(server: Server) -> None:
    """A server that had no data takes those of the master that it lacks; any other, only a lost configuration."""
    for name in (name for name in os.listdir(server.path(STAGING)) if not layout.is_data(name)):
        if os.path.lexists(server.path(name)) or (server.version and name not in _CONFIGURATION):
            layout.remove(server.path(f"{STAGING}/{name}"))
    if inherited := server.read(f"{STAGING}/postgresql.auto.conf"):
        server.write(
            f"{STAGING}/postgresql.auto.conf", re.sub(r"(?m)^primary_(conninfo|slot_name)\b.*\n", "", inherited)
        )


def _move(source: str, target: str, names: list[str]) -> None:
    for name in names:
        if os.path.lexists(os.path.join(source, name)):  # else an earlier attempt moved it
            os.rename(os.path.join(source, name), os.path.join(target, name))


def _make_startable(server: Server, aside: str, links: tuple[tuple[str, str], ...]) -> None:
    """The old data can be read with a server of its own, which must not reach the new data through a link."""
    root = os.path.realpath(server.data_dir)
    own = [path for path in layout.own_files(server) if os.path.dirname(path) == root]
    wanted = [path for path in own if os.path.basename(path) not in _NOT_NEEDED_TO_START]
    layout.copy([*wanted, *filter(os.path.exists, map(server.path, _STAYING))], aside, "--remove-destination")
    for link, target in links:
        path = os.path.join(aside, link)
        layout.remove(path)
        if target:
            os.symlink(target, path)
        else:
            layout.make_folder(server, path)
