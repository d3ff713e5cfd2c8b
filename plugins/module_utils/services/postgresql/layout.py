"""What lies in a data folder: PostgreSQL's data, the server's own files, and links to other disks."""

from __future__ import annotations

import glob
import os
import re
import shutil

from .. import shell
from .server import Server

COPY_SECONDS = 7 * 86400
STAGING = "quorate-copy"  # where a fresh copy grows, inside each folder that it is for
REPLACED = ".replaced-"
SCRATCH = ("pg_stat_tmp", "base/pgsql_tmp")  # they hold nothing that outlasts a stop

_DATA = re.compile(
    r"base|global|PG_VERSION|postmaster\.pid|current_logfiles|(standby|recovery)\.signal"
    r"|backup_manifest|(backup_label|tablespace_map)(\.old)?"
    r"|pg_(commit_ts|dynshmem|logical|multixact|notify|replslot|serial|snapshots|stat|stat_tmp|subtrans|tblspc"
    r"|twophase|wal|xact|tde)"  # the keys of the extension pg_tde are replicated, like data
)


def entries(folder: str) -> list[str]:
    """Without what a fresh copy has put there."""
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(name for name in names if name != STAGING and REPLACED not in name)


def is_data(name: str) -> bool:
    return bool(_DATA.fullmatch(name))


def is_empty(server: Server) -> bool:
    return set(entries(server.data_dir)) <= {"lost+found"}


def links(server: Server) -> dict[str, str]:
    """The data that lies elsewhere: each link's path in the data folder, and its text. Parents come first."""
    root = glob.escape(server.data_dir)
    paths = [server.path(name) for name in entries(server.data_dir) if is_data(name)]
    paths += sorted(glob.glob(f"{root}/base/*") + glob.glob(f"{root}/pg_tblspc/*"))
    return {os.path.relpath(path, server.data_dir): os.readlink(path) for path in paths if os.path.islink(path)}


def tablespaces(server: Server) -> dict[str, str]:
    return {link: text for link, text in links(server).items() if link.startswith("pg_tblspc/")}


def own_files(server: Server) -> list[str]:
    """The whole paths of all that is not data, in the data folder and beside each tablespace."""
    root = os.path.realpath(server.data_dir)
    linked = [os.path.realpath(server.path(link)) for link in links(server)]
    paths = [os.path.join(root, name) for name in entries(root) if not is_data(name)]
    for folder in (os.path.realpath(server.path(link)) for link in tablespaces(server)):
        paths += [os.path.join(folder, name) for name in entries(folder) if not name.startswith("PG_")]
    return [path for path in paths if not any(is_within(folder, path) for folder in linked)]


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def is_mount(folder: str) -> bool:
    """os.path.ismount misses a bind mount, across which nothing can be renamed either."""
    return shell.run(["mountpoint", "-q", folder], 60).code == 0


def beside(server: Server, suffix: str, voter_folder: str) -> str:
    """A path outside the data folder, on its disk if possible."""
    root = os.path.realpath(server.data_dir)
    parent = os.path.dirname(root) if os.access(os.path.dirname(root), os.W_OK) else voter_folder
    return os.path.join(parent, f"{os.path.basename(root)}.{suffix}")


def make_folder(server: Server, path: str) -> None:
    if not os.path.isdir(path):
        make_folder(server, os.path.dirname(path))
        os.mkdir(path, 0o700)
        os.chown(path, server.owner.pw_uid, server.owner.pw_gid)


def copy(paths: list[str], folder: str, *options: str) -> None:
    """With owners, modes, links and SELinux labels."""
    if paths:
        shell.run(["cp", "-a", "--reflink=auto", *options, "-t", folder, "--", *paths], COPY_SECONDS).check()


def remove(path: str) -> None:
    """A link is not followed, and a mount point is emptied."""
    if os.path.islink(path) or not os.path.isdir(path):
        if os.path.lexists(path):
            os.unlink(path)
    elif is_mount(path):
        for name in os.listdir(path):
            remove(os.path.join(path, name))
    else:
        shutil.rmtree(path)


def relink(server: Server, path: str, text: str) -> None:
    remove(path)
    os.symlink(text, path)
    os.lchown(path, server.owner.pw_uid, server.owner.pw_gid)


def flush(*paths: str) -> None:
    """The whole file system of each."""
    shell.run(["sync", "-f", "--", *filter(os.path.exists, paths)], COPY_SECONDS).check()
