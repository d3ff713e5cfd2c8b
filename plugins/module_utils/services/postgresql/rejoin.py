"""Makes a follower of a server that cannot simply be pointed at the master."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...errors import QuorateError
from ...files import locked
from ..protocol import Leader
from . import divergence, fresh_copy, journal, layout, rewind, slots, wal
from .copier import Copier
from .divergence import Divergence
from .follower import Follower, timeline_of
from .journal import Journal


class Rejoin:
    def __init__(self, follower: Follower, leader: Leader, recopy: bool) -> None:
        self._follower = follower
        self._server = follower.server
        self._folder = follower.context.folder
        self._leader = leader
        self._recopy = recopy

    def foresee(self) -> str | None:
        """What `run` would do beyond pointing it at the master. Changes nothing."""
        step = journal.read(self._folder).step
        if step in ("restoring", "setting_aside", "moving_in"):
            return "finish a rejoin that was interrupted"
        if step == "whole" and self._is_following():
            return None
        if step != "whole" or self._wants_copy():
            places = fresh_copy.plan(self._server, self._leader["details"]["tablespaces"], "TIME")
            kept = f", and set the old data aside in {aside}" if (aside := fresh_copy.asides(places)) else ""
            return "; ".join([f"copy {self._leader['host']} afresh{kept}", *self._lost_by_copy(step != "whole")])
        with self._advising_a_copy():
            found = self._diverged()
            if not self._needs_rewind(found):
                return None
        kept = f", and keep {self._kept(found)}" if found else ""
        return "; ".join([f"rewind it with pg_rewind{kept}", *self._lost_slots()])

    def run(self) -> str | None:
        """Whether it succeeds or fails, it says where it has put data aside."""
        try:
            with locked(os.path.join(self._folder, "postgresql-rejoin.lock"), self._follower.context.timeout) as lock:
                copied = self._repair(Copier(self._server, self._folder, lock))
            with self._advising_a_copy(unless=copied):
                how = self._follower.follow(self._leader)
        except (QuorateError, OSError) as error:
            said = self._take_said()
            raise QuorateError(f"so far: {'; '.join(said)}. But {error}" if said else str(error)) from None
        return "; ".join(filter(None, [*self._take_said(), how])) or None

    def _repair(self, copier: Copier) -> bool:
        """Leaves data from which the server can follow. Returns whether that is a fresh copy."""
        self._restore_kept_settings()
        progress = journal.read(self._folder)
        if progress.step in ("setting_aside", "moving_in"):
            fresh_copy.exchange(copier, progress)
            self._recopy = False
            progress = journal.read(self._folder)
        if progress.step in ("restoring", "rewinding"):
            progress = rewind.put_own_files_back(copier, progress)
        if progress.step == "whole" and self._is_following():
            return False
        if progress.step == "broken" or self._wants_copy():
            self._copy(copier, progress)
            return True
        with self._advising_a_copy():
            if self._needs_rewind(self._diverged()):
                self._rewind(copier, progress)
        return False

    def _copy(self, copier: Copier, progress: Journal) -> None:
        source = self._follower.login_for(self._leader)
        self._server.stop()
        lost = self._lost_by_copy(progress.step == "broken")
        progress = fresh_copy.fetch(copier, source, self._leader["details"]["tablespaces"], progress)
        fresh_copy.exchange(copier, progress._replace(said=(*progress.said, *lost)))

    def _rewind(self, copier: Copier, progress: Journal) -> None:
        source = self._follower.login_for(self._leader)
        self._server.stop()
        if found := self._diverged():  # again, now that it receives no more
            divergence.keep(self._server, found, found.folder(self._server, self._folder))
            earlier = [said for said in progress.said if found.folder(self._server, self._folder) not in said]
            progress = progress._replace(said=(*earlier, f"kept {self._kept(found)}")).write(self._folder)
        lost = self._lost_slots()
        progress = rewind.rewind(copier, source, progress)
        progress._replace(said=("rewound by pg_rewind", *progress.said, *lost)).write(self._folder)

    def _is_following(self) -> bool:
        return bool(self._server.version) and self._follower.streams_from(self._leader)

    def _wants_copy(self) -> bool:
        return self._recopy or layout.is_empty(self._server)

    def _diverged(self) -> Divergence | None:
        self._server.require_data()
        self._follower.check_system(self._leader)
        return divergence.find(self._server, self._leader)

    def _needs_rewind(self, found: Divergence | None) -> bool:
        """Raises if a rewind is needed and will not do."""
        server = self._server
        if server.is_standby() and not found:
            return False
        if wal.timeline(server) == timeline_of(self._leader):
            raise QuorateError(
                f"it may have written to timeline {wal.timeline(server)}, which is also that of "
                f"{self._leader['host']}, so pg_rewind cannot tell where they parted"
            )
        rewind.require_safe(server)
        return True

    def _kept(self, found: Divergence) -> str:
        return f"{found.describe(self._leader['host'])}, in {found.folder(self._server, self._folder)}"

    def _lost_by_copy(self, broken: bool) -> list[str]:
        if broken:
            return ["that data is of no use, as an earlier pg_rewind stopped half way"]
        found = None
        with suppress(QuorateError, OSError):  # it may be too damaged to tell, and is kept whole anyway
            found = self._diverged()
        return [*([f"it has {found.describe(self._leader['host'])}"] if found else []), *self._lost_slots()]

    def _lost_slots(self) -> list[str]:
        """Neither pg_rewind nor pg_basebackup leaves a slot."""
        others = slots.of_others(self._server, self._folder, [self._leader["details"], *self._leader["followers"]])
        return [f"it loses the {'logical ' * slot['logical']}slot {slot['name']}" for slot in others]

    def _take_said(self) -> tuple[str, ...]:
        progress = journal.read(self._folder)
        if progress.step == "whole":
            journal.forget(self._folder)
        return progress.said

    @contextmanager
    def _advising_a_copy(self, unless: bool = False) -> Iterator[None]:
        try:
            yield
        except QuorateError as error:
            if unless:
                raise
            raise QuorateError(
                f"{error}. To copy the master afresh and set the old data folder aside, "
                f"add -e quorate_confirm={self._follower.context.host}"
            ) from None

    def _restore_kept_settings(self) -> None:
        """A killed rejoin of the first release left the server's own settings in this file."""
        path = os.path.join(self._folder, "postgresql-settings.json")
        if os.path.exists(path):
            with open(path, encoding="utf-8") as file:
                for name, text in json.load(file).items():
                    self._server.write(name, text)
            os.unlink(path)
