"""pg_rewind, with the server's own files out of its way.

It would replace them with the master's or delete them, and it stops at a link or a file that it may not write.
"""

from __future__ import annotations

import os
import re

from ...errors import QuorateError
from . import layout
from .copier import Copier
from .journal import Journal
from .server import Server

_HAS_BEGUN_TO_WRITE = re.compile(r"need to copy|%\) copied")


def require_safe(server: Server) -> None:
    """pg_rewind deletes all that the master lacks, also behind a link."""
    tablespaces = layout.tablespaces(server)
    for link in (".", "pg_wal", *tablespaces):
        folder = os.path.realpath(server.path(link))
        for name in os.listdir(folder):
            other_version = link in tablespaces and re.match(rf"PG_(?!{server.version}_)", name)
            if other_version or layout.REPLACED in name:
                raise QuorateError(f"pg_rewind would delete {os.path.join(folder, name)}; move that away")


def rewind(copier: Copier, source: dict[str, str], journal: Journal) -> Journal:
    server = copier.server
    if not server.control()["Database cluster state"].startswith("shut down"):
        _finish_crash_recovery(copier)
    journal = _take_own_files_out(copier, journal)
    moved = [key for key, path in source.items() if any(layout.is_within(path, own) for own in journal.own_files)]
    source = {**source, **{key: _shelter(copier) + source[key] for key in moved}}  # such as a client certificate
    journal._replace(step="rewinding").write(copier.folder)
    options = ("-D", server.data_dir, "--no-ensure-shutdown", "--progress", "--source-server")
    done = copier.run("pg_rewind", *options, source=source)
    is_sound = done.code == 0 or not _HAS_BEGUN_TO_WRITE.search(done.errors)
    journal = put_own_files_back(copier, journal._replace(step="restoring" if is_sound else "rewinding"))
    done.check()
    return journal


def put_own_files_back(copier: Copier, journal: Journal) -> Journal:
    """Ends the steps `restoring` and `rewinding`. The master's own files do not stay."""
    server, shelter = copier.server, _shelter(copier)
    journal.write(copier.folder)
    for path in {*layout.own_files(server), *journal.own_files}:
        layout.remove(path)
    for path in journal.own_files:
        layout.copy([shelter + path], os.path.dirname(path))
    for link, text in journal.links:
        layout.relink(server, server.path(link), text)
    server.write("standby.signal", "")
    layout.flush(server.data_dir, *journal.own_files)
    journal = Journal("whole" if journal.step == "restoring" else "broken", journal.said).write(copier.folder)
    layout.remove(shelter)
    return journal


def _take_own_files_out(copier: Copier, journal: Journal) -> Journal:
    server, shelter = copier.server, _shelter(copier)
    own = layout.own_files(server)
    scratch = {link: text for link, text in layout.links(server).items() if link in layout.SCRATCH}
    layout.remove(shelter)
    layout.make_folder(server, shelter)
    for path in own:
        layout.make_folder(server, shelter + os.path.dirname(path))
        layout.copy([path], shelter + os.path.dirname(path))
    layout.flush(shelter)
    journal = Journal("restoring", journal.said, tuple(own), tuple(scratch.items())).write(copier.folder)
    for path in (*own, *map(server.path, scratch)):
        layout.remove(path)
    return journal


def _shelter(copier: Copier) -> str:
    return layout.beside(copier.server, "own-files", copier.folder)


def _finish_crash_recovery(copier: Copier) -> None:
    """pg_rewind would do this itself, but let the checkpoint remove the very log that it then needs."""
    server = copier.server
    layout.remove(server.path("standby.signal"))  # a single-user server refuses it
    options = ("-D", server.data_dir, *server.start_options(), "-c", "wal_keep_size=1000TB")
    try:
        copier.run("postgres", "--single", *options, "template1").check()
    finally:
        server.write("standby.signal", "")
