"""How far a server's write-ahead log goes, read from its files."""

from __future__ import annotations

import os
import re

from ...errors import QuorateError
from ..shell import Done
from .server import Server

_SEGMENT = re.compile(r"[0-9A-F]{24}")
_RECORD = re.compile(r"len \(rec/tot\):\s*\d+/\s*(\d+),.*? lsn: ([0-9A-F]+/[0-9A-F]+), prev \S+ desc: (SWITCH)?")
_BROKE_OFF = re.compile(r"error in WAL record at ([0-9A-F]+/[0-9A-F]+)")  # the last one that was whole
_PAGE_HEADER, _SEGMENT_HEADER, _ALIGNMENT = 24, 40, 8


def read_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


def timeline(server: Server) -> int:
    """The control file lags behind until the next checkpoint; the names of the segments do not."""
    return max((int(name[:8], 16) for name in _segments(server)), default=1)


def forks(server: Server) -> list[tuple[int, int]]:
    """Each earlier timeline in this server's history, and where it was left."""
    lines = re.findall(r"(?m)^\s*(\d+)\s+([0-9A-F]+/[0-9A-F]+)", server.read(f"pg_wal/{timeline(server):08X}.history"))
    return [(int(line), read_lsn(lsn)) for line, lsn in lines]


def position_at_rest(server: Server, timeout: float | None = None) -> tuple[int, int]:
    """The end of the last whole record of a server that is not running. Raises if its log is gone."""
    control, line = server.control(), timeline(server)
    page, size = int(control["WAL block size"]), int(control["Bytes per WAL segment"])
    checkpoint = read_lsn(control["Latest checkpoint location"])
    # The control file may still point into an earlier timeline, and pg_waldump reads only one.
    start = max(checkpoint, read_lsn(control["Minimum recovery ending location"]), *(at for __, at in forks(server)))
    begins = [(int(name[8:16], 16) << 32) + int(name[16:], 16) * size for name in _segments(server)]
    if last := _last_record(server, line, start, max(begins, default=0), size, timeout):
        length, lsn, is_switch = last
        end = record_end(read_lsn(lsn), int(length), page, size)
        return line, -(-end // size) * size if is_switch else end
    if start == checkpoint or not any(begin <= start <= begin + size for begin in begins):
        raise QuorateError(f"its WAL cannot be read at {spell_lsn(start)}; see whether pg_wal is lost or damaged")
    return line, start


def _last_record(
    server: Server, line: int, start: int, last_segment: int, size: int, timeout: float | None
) -> tuple[str, str, str] | None:
    """Printing gigabytes of log takes minutes, so a quiet pass first finds where it ends."""

    def dump(at: int, *options: str) -> Done:
        bounds = ("-t", str(line), "-s", spell_lsn(at), "-e", spell_lsn(last_segment + size))
        return server.run("pg_waldump", "-p", server.path("pg_wal"), *bounds, *options, timeout=timeout)

    if start >= last_segment + size:
        return None
    quiet = dump(start, "--quiet")
    broke_off = _BROKE_OFF.search(quiet.errors)
    near = max(start, read_lsn(broke_off[1]) if broke_off else last_segment if quiet.code == 0 else start)
    for at in dict.fromkeys((near, start)):
        if records := _RECORD.findall(dump(at).output):
            return records[-1]
    return None


def _segments(server: Server) -> list[str]:
    """Those of its newest timeline."""
    names = sorted(filter(_SEGMENT.fullmatch, os.listdir(server.path("pg_wal"))))
    return [name for name in names if name[:8] == names[-1][:8]]


def record_end(start: int, length: int, page: int, segment: int) -> int:
    at, left = start, length
    while left > (room := page - at % page):
        at, left = at + room, left - room
        at += _PAGE_HEADER if at % segment else _SEGMENT_HEADER
    return -(-(at + left) // _ALIGNMENT) * _ALIGNMENT


def spell_lsn(lsn: int) -> str:
    return f"{lsn >> 32:X}/{lsn & 0xFFFFFFFF:X}"
