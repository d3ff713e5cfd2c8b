"""The user's tasks around a promotion. They run on the host that is promoted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..engine.job import Hook, Job, Silence, ask
from .election.run import Run


@dataclass
class Hooks:
    files: Mapping[str, str]
    run: Run
    promoted: str | None = None  # the host for which after_promote is due

    def before_promote(self, host: str) -> Job[str | None]:
        """Returns why the host must not be promoted."""
        run = self.run
        error = None if run.statuses[host].serving else (yield from self._run("before_promote", host))
        if error and host == run.standing.master:
            # Or a hook that always fails would leave a switchover no way back.
            run.faults.append(f"The before_promote hook failed on {host}, which was the master already: {error}")
            return None
        return error and f"the before_promote hook failed: {error}"

    def note_promotion(self, host: str) -> None:
        """A failover or a switchover that finds the host serving ends the work of a run that was cut short."""
        if not self.run.statuses[host].serving or self.run.request.kind in ("failover", "switchover"):
            self.promoted = host

    def after_promote(self) -> Job[None]:
        """Once the followers follow, since a commit may wait for them."""
        host = self.promoted
        if host and host in self.run.serving() and (error := (yield from self._run("after_promote", host))):
            self.run.faults.append(
                f"{host} serves, but the after_promote hook failed: {error}. Clients may not find {host} until you"
                f" have run these tasks there yourself: {self.files['after_promote']}"
            )

    def _run(self, hook: str, host: str) -> Job[str | None]:
        if hook not in self.files:
            return None
        run = self.run
        promotion = {
            "name": run.request.name,
            "master": host,
            "address": run.request.member(host).address,
            "previous": run.standing.master,
        }
        run.changed = True
        reply = (yield from ask(hook, {host: Hook(host, self.files[hook], [host], promotion=promotion)}))[host]
        error = reply.reason if isinstance(reply, Silence) else reply["error"]
        if not error:
            run.actions.append(f"Ran the {hook} hook on {host}.")
        return error
