"""How far a server's write-ahead log goes, read from its files."""

from __future__ import annotations

import os
import re

from .server import Server

_SEGMENT = re.compile(r"[0-9A-F]{24}")
_RECORD = re.compile(r"len \(rec/tot\):\s*\d+/\s*(\d+),.*? lsn: ([0-9A-F]+/[0-9A-F]+)")
_PAGE_HEADER, _SEGMENT_HEADER, _ALIGNMENT = 24, 40, 8


def read_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


def timeline(server: Server) -> int:
    """The control file lags behind until the next checkpoint; the names of the segments do not."""
    names = os.listdir(os.path.join(server.data_dir, "pg_wal"))
    return max((int(name[:8], 16) for name in names if _SEGMENT.fullmatch(name)), default=1)


def forks(server: Server) -> list[tuple[int, int]]:
    """Each earlier timeline in this server's history, and where it was left."""
    lines = re.findall(r"(?m)^\s*(\d+)\s+([0-9A-F]+/[0-9A-F]+)", server.read(f"pg_wal/{timeline(server):08X}.history"))
    return [(int(line), read_lsn(lsn)) for line, lsn in lines]


def position_at_rest(server: Server, timeout: float | None = None) -> tuple[int, int]:
    """The end of the last whole record of a server that is not running."""
    control = server.control()
    start = max(read_lsn(control[key]) for key in ("Latest checkpoint location", "Minimum recovery ending location"))
    line = timeline(server)
    arguments = ("-p", os.path.join(server.data_dir, "pg_wal"), "-t", str(line), "-s", spell_lsn(start))
    dump = server.run("pg_waldump", *arguments, timeout=timeout)  # it always fails at the log's end
    records = _RECORD.findall(dump.output)
    if not records:
        return line, start
    length, lsn = records[-1]
    page, segment = int(control["WAL block size"]), int(control["Bytes per WAL segment"])
    return line, record_end(read_lsn(lsn), int(length), page, segment)


def record_end(start: int, length: int, page: int, segment: int) -> int:
    at, left = start, length
    while left > (room := page - at % page):
        at, left = at + room, left - room
        at += _PAGE_HEADER if at % segment else _SEGMENT_HEADER
    return -(-(at + left) // _ALIGNMENT) * _ALIGNMENT


def spell_lsn(lsn: int) -> str:
    return f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"
