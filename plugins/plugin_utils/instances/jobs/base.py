"""What a kind of job must say. Jobs differ in little but the planner that they call."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from ....module_utils import values
from ....module_utils.errors import InputError
from ...config.variables import Variables
from ...state.records import Record
from .. import discovery
from ..execute import waves
from ..observe import view

if TYPE_CHECKING:
    from ..cluster import Run, Stage, Turn


class Job:
    name: ClassVar[str]
    variables: ClassVar[tuple[str, ...]] = ()  # cluster-wide ones that only this job reads
    writes: ClassVar[bool] = True  # takes the lease
    declares: ClassVar[bool] = False  # records the inventory's instances, groups and quotas
    rebuilds: ClassVar[bool] = False  # accepts hosts that another ledger stamped
    salvages: ClassVar[bool] = False  # does what it can, and then fails naming the rest
    saves_all: ClassVar[bool] = False  # restarts other inventories' instances too
    needs_no_host: ClassVar[bool] = False  # goes on when none answers
    overtakes: ClassVar[tuple[str, ...]] = ()  # jobs whose lease it takes without waiting

    def __init__(self, variables: Variables) -> None:
        """Read the job's own variables."""

    def check_input(self, run: Run) -> None:
        """Before the ledger or any host is touched."""

    def stages(self) -> list[Stage]:
        return [discovery.begin, waves.decide]

    def before_lease(self, run: Run) -> None:
        """For a job that rebuilds: the hosts have been looked at, and nothing is written yet."""

    def after_claim(self, run: Run) -> None:
        """For a job that rebuilds: the hosts are recorded, and their guests not yet."""

    def plan(self, run: Run) -> Record:
        """What is still to do. It is asked again after a step has failed."""
        raise NotImplementedError

    def accept(self, run: Run) -> Turn | None:
        """The plan will be carried out; this comes before its first wave."""
        return None

    def accepting_changes(self, run: Run) -> bool:
        """Whether `accept` would change anything."""
        return False

    def newcomer(self, run: Run, step: Record) -> Record | None:
        """The record of a guest that exists, and that this step brings into the ledger."""
        return None

    def record_after(self, run: Run, step: Record, record: Record) -> Record:
        """The instance's record once the step is done. It has its new host already."""
        owed = record["returns_to"]
        if step["action"] in ("migrate", "restart") and step["target"] in owed:
            return {**record, "returns_to": owed[: owed.index(step["target"])]}
        return {**record, "waits": True} if step["action"] == "stop" else record

    def pending(self, run: Run) -> dict[str, Record]:
        """The requests for instances that are still to be created or deleted."""
        return {}

    def requests(self) -> dict[str, Record]:
        """What the plan was asked for, for the page that draws it."""
        return {}

    def shown(self) -> list[str]:
        """Lines for the summary, below its headline."""
        return []

    def advice(self, run: Run) -> list[str]:
        """What to do next."""
        return []

    def artifact(self, run: Run) -> Record:
        """Beside `job`, `complete` and `changed`."""
        progress = run.progress
        if progress.plan is None:
            return {}
        return {"plan": progress.plan if run.check or progress.refused else progress.as_done()}


def require_target(run: Run, what: str) -> list[str]:
    if not run.options.target:
        raise InputError("quorate_target", f"is not set; name {what}, such as -e quorate_target=one,two")
    return run.options.target


def known(names: Collection[str], place: str, what: str, among: Collection[str]) -> None:
    for name in names:
        if name not in among:
            raise InputError(place, f"there is no {what} {values.shown(name)}; {values.suggestion(name, among)}")


def target_hosts(run: Run, what: str) -> list[str]:
    known(require_target(run, what), "quorate_target", "host in quorate_hosts called", run.hosts)
    return run.options.target


def displaced(record: Record, step: Record, hosts: Collection[str]) -> Record:
    """Remember the way back, for restore."""
    if step["action"] in ("migrate", "restart") and step["source"] in hosts:
        return {**record, "returns_to": list(dict.fromkeys([*record["returns_to"], step["source"]]))}
    return record


def note_strangers(run: Run, hosts: Collection[str]) -> None:
    for host in hosts:
        strangers = sorted(run.books.hosts.get(host, {}).get("strangers", ()))
        if strangers:
            verb = "stay" if view.host_state(run, host) != "down" else "are not restarted, and stay"
            run.progress.note(
                f"Guests that this cluster does not manage {verb} on {host}: {', '.join(strangers)}."
                " quorate.cluster.adopt takes guests in."
            )
