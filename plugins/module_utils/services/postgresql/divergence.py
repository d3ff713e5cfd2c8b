"""The WAL that a server holds and the master lacks."""

from __future__ import annotations

import os
import re
import struct
from typing import NamedTuple

from ..protocol import Leader
from . import layout, wal
from .follower import timeline_of
from .server import Server

History = list[tuple[int, int]]  # each timeline, and where it ends

_OPEN_END = 1 << 64
_SEGMENT = re.compile(r"([0-9A-F]{8})([0-9A-F]{8})([0-9A-F]{8})(\.partial)?")
_COMMITS = re.compile(r"(?m)^Transaction/COMMIT(?:_PREPARED)?\s+(\d+)")
_PAGE_ADDRESS = struct.Struct("=8xQ")  # in the header of each page


class Span(NamedTuple):
    timeline: int
    start: int
    end: int


class Divergence(NamedTuple):
    spans: list[Span]
    segments: list[str]  # the files that hold them, as far as pg_wal still has those
    commits: int | None  # None if some of the WAL cannot be read

    def describe(self, master: str) -> str:
        size, first = sum(span.end - span.start for span in self.spans), self.spans[0]
        counted = {None: "an unknown number of commits", 0: "no commit", 1: "1 commit"}
        commits = counted.get(self.commits) or f"{self.commits:,} commits"
        start = f"{wal.spell_lsn(first.start)} on timeline {first.timeline}"
        return f"{size:,} bytes of WAL that {master} lacks, from {start}, with {commits}"

    def folder(self, server: Server, voter_folder: str) -> str:
        """Named by the fork, so that a second attempt makes no second copy."""
        return layout.beside(server, f"diverged-{self.spans[0].timeline}-{self.spans[0].start:X}", voter_folder)


def beyond(own: History, master: History) -> list[Span]:
    """The parts of one history that are not in the other."""
    spans, start, shared = [], 0, True
    for (timeline, end), (other, other_end) in zip(own, [*master, *[(0, 0)] * len(own)]):
        shared = shared and timeline == other
        spans.append(Span(timeline, max(start, other_end) if shared else start, end))
        start, shared = end, shared and end == other_end
    return [span for span in spans if span.start < span.end]


def find(server: Server, leader: Leader) -> Divergence | None:
    size = int(server.control()["Bytes per WAL segment"])
    written = _written_segments(server, size)
    timeline, end = wal.position_at_rest(server)
    end = max([end, *(start for line, start in written.values() if line == timeline)])  # past a damaged record too
    master = [*map(tuple, leader["details"]["forks"]), (timeline_of(leader), _OPEN_END)]
    if not (spans := beyond([*wal.forks(server), (timeline, end)], master)):
        return None
    segments = [
        name
        for name, (line, start) in written.items()
        if any(line == span.timeline and span.start - size < start <= span.end for span in spans)
    ]
    counts = [_count_commits(server, span) for span in spans]
    return Divergence(spans, segments, None if None in counts else sum(filter(None, counts)))


def keep(server: Server, divergence: Divergence, folder: str) -> None:
    histories = [name for name in os.listdir(server.path("pg_wal")) if name.endswith(".history")]
    layout.make_folder(server, folder)
    layout.copy([server.path(f"pg_wal/{name}") for name in (*divergence.segments, *histories)], folder)
    layout.flush(folder)


def _written_segments(server: Server, size: int) -> dict[str, tuple[int, int]]:
    """The timeline and start of each. One that is only recycled for later use begins with an older address."""
    found = {}
    for match in filter(None, map(_SEGMENT.fullmatch, sorted(os.listdir(server.path("pg_wal"))))):
        start = (int(match[2], 16) << 32) + int(match[3], 16) * size
        with open(server.path(f"pg_wal/{match[0]}"), "rb") as file:
            header = file.read(_PAGE_ADDRESS.size).ljust(_PAGE_ADDRESS.size, b"\0")
        if _PAGE_ADDRESS.unpack(header)[0] == start:
            found[match[0]] = (int(match[1], 16), start)
    return found


def _count_commits(server: Server, span: Span) -> int | None:
    bounds = ("-t", str(span.timeline), "-s", wal.spell_lsn(span.start), "-e", wal.spell_lsn(span.end))
    dump = server.run("pg_waldump", "-p", server.path("pg_wal"), *bounds, "--stats=record")
    return sum(map(int, _COMMITS.findall(dump.output))) if dump.code == 0 else None
