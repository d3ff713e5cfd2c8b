"""The end of `heal`: it leaves its time and verdict, and has the hook `notify` tell of each event once."""

from __future__ import annotations

import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from ...module_utils.errors import QuorateError
from ...module_utils.ledger.ledger import Ledger
from ...module_utils.ledger.sqlite import SqliteStore
from ..config import table
from ..config.heal import HealSettings
from ..engine.job import Hook, Job, Silence, ask
from ..engine.result import Result
from ..state.file import default_path
from ..state.heal.record import HealRecord, LastRun
from ..state.heal.stores import LedgerStore, Store
from . import budgets
from .healing import Outcome
from .report import result_of, verdict_of
from .scope import Scope

MAX_REASONS, MAX_REASON = 5, 500


@dataclass
class Ending:
    scope: Scope
    settings: HealSettings | None  # None if they could not be read
    outcome: Outcome
    hook: str | None
    run: str = field(default_factory=lambda: uuid.uuid4().hex)

    def conclude(self) -> Job[Result]:
        if not self.scope.context.check:
            with ExitStack() as stack:
                store, record = yield from self._leave_verdict(stack)
                claim = record["claims"].get("notify") if record else None
                has_news = bool(claim and claim["run"] == self.run) or not record
                if self.hook and (has_news or self.outcome.changed):
                    yield from self._notify(self.hook, store)
        return result_of(self.scope.context, self.outcome)

    def _leave_verdict(self, stack: ExitStack) -> Job[tuple[Store | None, HealRecord | None]]:
        """If the record is out of reach, this controller remembers by itself that it has said so."""
        own_path = os.path.expanduser(default_path(f"{table.CLUSTER.read(self.scope.variables)}.notified"))
        try:
            store = stack.enter_context(self.scope.store())
            record = yield from store.change(self._with_verdict)
        except QuorateError as error:
            self.outcome.troubles.setdefault("run", str(error))
        else:
            with suppress(OSError):
                os.remove(own_path)
            return store, record
        with suppress(QuorateError, OSError):
            if self.hook:
                store = stack.enter_context(_own_store(own_path))
                return store, (yield from store.change(self._with_verdict))
        return None, None

    def _with_verdict(self, record: HealRecord) -> HealRecord:
        outcome, now = self.outcome, time.time()
        if self.settings:
            record = budgets.pruned(record, self.settings.window, outcome.answering, outcome.began)
        lasting = [key for key in record["notified"] if key in outcome.troubles or not outcome.saw_all]
        record = {**record, "notified": lasting, "last": self._last_run(record["last"], now)}
        if self.hook and outcome.troubles.keys() - set(lasting) and not budgets.rival(record, "notify", self.run):
            until = now + budgets.CLAIM_SECONDS
            return budgets.with_claim(record, "notify", {"run": self.run, "holder": self.scope.holder, "until": until})
        return record

    def _last_run(self, earlier: LastRun | None, now: float) -> LastRun:
        """A run that could not look at everything does not say that a trouble is over."""
        outcome, controller = self.outcome, socket.gethostname()
        if (
            earlier
            and earlier["verdict"] == "needs_person"
            and not (outcome.saw_all or outcome.troubles or outcome.pause)
        ):
            return {**earlier, "time": now, "controller": controller}
        reasons = [text[:MAX_REASON] for text in list(outcome.troubles.values())[:MAX_REASONS]]
        return {"time": now, "controller": controller, "verdict": verdict_of(outcome), "reasons": reasons}

    def _notify(self, file: str, store: Store | None) -> Job[None]:
        """A trouble counts as told only once the hook has succeeded."""
        outcome, context = self.outcome, self.scope.context
        candidates = ("localhost", *sorted(outcome.answering), *self.scope.hosts, *self.scope.voters)
        host = next(host for host in candidates if context.play.has(host))
        told = set(outcome.troubles)
        hook = Hook(host, file, [host], result=result_of(context, outcome).as_json())
        reply = (yield from ask("notify", {host: hook}))[host]
        if error := reply.reason if isinstance(reply, Silence) else reply["error"]:
            outcome.troubles["notify"], told = f"The notify hook failed on {host}: {error}", set()

        def with_told(record: HealRecord) -> HealRecord:
            last = self._last_run(record["last"], time.time()) if error else record["last"]
            notified = sorted({*record["notified"], *told})
            return {**budgets.without_claims(record, self.run), "notified": notified, "last": last}

        with suppress(QuorateError):  # then it is told once more
            if store:
                yield from store.change(with_told)


@contextmanager
def _own_store(path: str) -> Iterator[Store]:
    with Ledger(SqliteStore(path), "notified") as ledger:
        ledger.create()
        yield LedgerStore(ledger)
