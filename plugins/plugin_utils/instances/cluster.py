"""What one run knows of the cluster: the inventory's word, the ledger's, and the hosts'."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils.host.protocol import Guest, HostFacts, PoolReport, StampRecord
from ...module_utils.ledger.holder import Holder
from ...module_utils.ledger.ledger import Ledger
from ...module_utils.ledger.records import Identity
from ...module_utils.tokens import Token
from ..config.identity import InventoryNames
from ..config.variables import Variables
from ..engine.job import Context
from ..state.records import InstanceRecord, PlainFleet
from ..state.snapshot import Snapshot
from ..status.details import Observed
from ..status.findings import Finding
from .declared import Declared, DeclaredHost
from .options import Options
from .progress import Progress


@dataclass
class HostObservation:
    """A host as it last answered."""

    boot: str
    stamp: StampRecord | None
    facts: HostFacts
    left_disk_gb: int
    guests: dict[str, Guest]  # by UUID
    pools: dict[str, PoolReport]
    addresses: list[str]
    free: dict[str, int]
    unreadable: dict[str, str]
    local_folder: str | None = None
    image_folder: str | None = None


class Blocker(NamedTuple):
    """Why no step may touch an instance. It counts on the `also_on` hosts as on its own."""

    kind: str
    message: str
    also_on: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # the silent hosts whose fence would end it


class Picture(NamedTuple):
    """The cluster as a plan's page shows it."""

    fleet: PlainFleet
    findings: list[Finding]
    observed: dict[str, Observed]


@dataclass
class Cluster:
    context: Context
    variables: Variables  # of its first host
    options: Options
    declared: Declared
    hosts: dict[str, DeclaredHost]
    ledger: Ledger
    holder: Holder
    inventory_names: InventoryNames
    acts: bool  # the job is one that changes things, though perhaps not in this run

    snapshot: Snapshot = field(default_factory=Snapshot)
    identity: Identity | None = None
    token: Token | None = None
    token_is_recorded: bool = True  # every host that may hold the token has it in its record

    seen: dict[str, HostObservation] = field(default_factory=dict)
    silent: dict[str, str] = field(default_factory=dict)  # those that were asked and not seen, with the reason
    degraded: set[str] = field(default_factory=set)  # those of them that answer, with a fault or too late
    fenced: set[str] = field(default_factory=set)  # in this run; a check run assumes it
    probed: set[str] = field(default_factory=set)  # the needs that each host is asked about
    is_discovered: bool = False
    blockers: dict[str, Blocker] = field(default_factory=dict)
    faulty_selectors: dict[str, str] = field(default_factory=dict)  # why, by instance
    lacking_pools: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # why, by host and pool
    redefined: set[str] = field(default_factory=set)  # the UUIDs whose definition differed from the kept one
    unsettled: set[str] = field(default_factory=set)  # the instances whose open step a run that only looks has foreseen
    in_progress: set[str] = field(default_factory=set)  # those whose step `status` sees a live run taking

    picture: Picture | None = None

    progress: Progress = field(default_factory=Progress)

    @property
    def inventory(self) -> str:
        """The name under which the ledger knows this inventory."""
        return self.holder["inventory"]

    @property
    def check(self) -> bool:
        return self.context.check

    @property
    def writes(self) -> bool:
        return self.acts and not self.check

    def onlooker(self) -> Cluster:
        """For a look on the side, which takes no lease and leaves no trace in this run."""
        given = (self.context, self.variables, self.options, self.declared, self.hosts, self.ledger, self.holder)
        return Cluster(*given, self.inventory_names, acts=False)

    def save(self) -> None:
        if self.token:
            self.snapshot.write(self.ledger, self.token)

    def why_unseen(self, host: str) -> str:
        """It follows the host's name."""
        if host not in self.silent:
            return "is not in this inventory" if host not in self.hosts else "is off"
        return f"{'is degraded' if host in self.degraded else 'does not answer'} ({self.silent[host]})"

    def guest(self, host: str | None, uuid: str) -> Guest | None:
        seen = self.seen.get(host or "")
        return seen.guests.get(uuid) if seen else None

    def guest_of(self, record: InstanceRecord) -> Guest | None:
        return self.guest(record["host"], record["uuid"])

    def owns(self, record: InstanceRecord) -> bool:
        return record["inventory"] in (None, self.inventory) or self.options.all_inventories
