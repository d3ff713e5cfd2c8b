"""A run's copy of the ledger's tables, with the changes that are still to be written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from ...module_utils.errors import InputError, QuorateError
from ...module_utils.host.protocol import GroupRecord
from ...module_utils.ledger.ledger import Ledger
from ...module_utils.memory import collecting_seldom
from ...module_utils.providers.base import digest_of
from ...module_utils.tokens import Token
from ..fleet import schema
from .records import (
    FLEET_TABLES,
    HostRecord,
    InstanceRecord,
    PlainFleet,
    QuotaRecord,
    RollingRecord,
    StepRecord,
    host_entry,
    instance_entry,
)
from .shapes import check_of

TABLES = (*FLEET_TABLES, "steps", "runs")

_Record = TypeVar("_Record", bound=Mapping[str, Any])
_Unwritten = dict[tuple[str, str], Any]


class Damage(NamedTuple):
    table: str
    name: str
    fault: str

    def __str__(self) -> str:
        return f"in the ledger's {self.table}, the record of {self.name} {self.fault}"

    @property
    def advice(self) -> str:
        return f"{self}; run quorate.cluster.adopt, which writes it anew from the hosts"


class Table(dict[str, _Record], Generic[_Record]):
    """Records are replaced through `put`, never edited in place.

    A damaged record is not in it. A stand-in may take its place, but is not written until it is `repaired`.
    """

    def __init__(self, name: str, unwritten: _Unwritten) -> None:
        self._name, self._unwritten = name, unwritten
        self.damaged: dict[str, Damage] = {}

    def load(self, records: Mapping[str, Any], check: Callable[[Any], str | None]) -> None:
        for name, record in records.items():
            if fault := check(record):
                self.damaged[name] = Damage(self._name, name, fault)
            else:
                self[name] = record

    def put(self, name: str, record: _Record | None) -> bool:
        """None deletes. Returns whether that is a change."""
        if self.get(name) == record:
            return False
        if record is None:
            del self[name]
        else:
            self[name] = record
        if name not in self.damaged:
            self._note(name)
        return True

    def repaired(self, name: str) -> None:
        """Write the stand-in over the damaged record; with none, delete that."""
        if self.damaged.pop(name, None):
            self._note(name)

    def _note(self, name: str) -> None:
        self._unwritten.pop((self._name, name), None)
        self._unwritten[self._name, name] = self.get(name)


class Snapshot:
    @collecting_seldom()
    def __init__(self, ledger: Ledger | None = None, tables: Iterable[str] = TABLES) -> None:
        self._unwritten: _Unwritten = {}
        self.hosts = Table[HostRecord]("hosts", self._unwritten)
        self.instances = Table[InstanceRecord]("instances", self._unwritten)
        self.groups = Table[GroupRecord]("groups", self._unwritten)
        self.quotas = Table[QuotaRecord]("quotas", self._unwritten)
        self.steps = Table[StepRecord]("steps", self._unwritten)
        self.runs = Table[RollingRecord]("runs", self._unwritten)
        self.damaged_definitions: dict[str, Damage] = {}  # by instance; only of those that were read
        self._definitions: dict[str, str] = {}
        read = ledger.read(*tables, tolerant=True) if ledger else None
        self.revision, found = (read.revision, read.tables) if read else (0, {})
        self.hosts.load(found.get("hosts", {}), _check_host)
        self.instances.load(found.get("instances", {}), _with_keys(InstanceRecord, schema.REQUEST))
        self.groups.load(found.get("groups", {}), _with_keys(GroupRecord, schema.GROUP))
        self.quotas.load(found.get("quotas", {}), _with_keys(QuotaRecord, schema.QUOTA))
        self.steps.load(found.get("steps", {}), check_of(StepRecord))
        self.runs.load(found.get("runs", {}), check_of(RollingRecord))

    @property
    def tables(self) -> dict[str, Table[Any]]:
        return dict(
            zip(TABLES, (self.hosts, self.instances, self.groups, self.quotas, self.steps, self.runs), strict=True)
        )

    def damage(self) -> Iterator[Damage]:
        for table in self.tables.values():
            yield from table.damaged.values()
        yield from self.damaged_definitions.values()

    def sound(self) -> Snapshot:
        """For a reader with no host to ask, to whom nothing can stand in for a damaged record."""
        for damage in self.damage():
            raise QuorateError(f"A record is damaged: {damage.advice}")
        return self

    def fleet(self) -> PlainFleet:
        """As the last job that held the lease saw it."""
        return {
            "hosts": [host_entry(name, record) for name, record in self.hosts.items()],
            "groups": [{"name": name, **record["keys"]} for name, record in self.groups.items()],
            "instances": [instance_entry(name, record) for name, record in self.instances.items()],
            "quotas": {project: record["keys"] for project, record in self.quotas.items()},
        }

    def keep_definition(self, uuid: str, text: str | None) -> None:
        self._unwritten.pop(("definitions", uuid), None)
        self._unwritten["definitions", uuid] = None if text is None else {"text": text}
        self._definitions.pop(uuid, None)
        self._definitions.update({} if text is None else {uuid: text})

    def definitions(self, ledger: Ledger, records: Mapping[str, InstanceRecord]) -> dict[str, str]:
        """The sound ones, by instance. They are large, so each is read only when something needs it."""
        unread = {name: record for name, record in records.items() if record["uuid"] not in self._definitions}
        uuids = [record["uuid"] for record in unread.values() if record["digest"]]
        found = ledger.get("definitions", uuids, tolerant=True) if uuids else {}
        for name, record in unread.items():
            text = found.get(record["uuid"], {}).get("text")
            # Another run may have kept a newer one since the instance's record was read.
            if isinstance(text, str) and (digest_of(text) == record["digest"] or _is_current(ledger, name, text)):
                self._definitions[record["uuid"]] = text
            elif record["digest"]:
                self.damaged_definitions[name] = Damage("definitions", name, "is missing or not whole")
        return {
            name: self._definitions[one["uuid"]] for name, one in records.items() if one["uuid"] in self._definitions
        }

    def drop_instance(self, name: str) -> None:
        uuid = self.instances[name]["uuid"]
        self.instances.put(name, None)
        self.keep_definition(uuid, None)

    def write(self, ledger: Ledger, token: Token) -> None:
        """Renews the lease too. A large write may be cut short, so a step closes only after what it changed."""
        changes = [(table, name, record) for (table, name), record in self._unwritten.items()]
        ledger.write(token, sorted(changes, key=lambda change: change[0] == "steps" and change[2] is None))
        self._unwritten.clear()


def _is_current(ledger: Ledger, name: str, definition: str) -> bool:
    return ledger.get("instances", [name], tolerant=True).get(name, {}).get("digest") == digest_of(definition)


def _why_not_keys(keys: Any, readers: schema.Schema) -> str | None:
    try:
        schema.record(keys, "keys", readers)
    except InputError as error:
        return f"has bad {error}"
    return None


def _with_keys(kind: type, readers: schema.Schema) -> Callable[[Any], str | None]:
    check = check_of(kind)
    return lambda record: check(record) or _why_not_keys(record["keys"], readers)


def _check_host(record: Any) -> str | None:
    if fault := check_of(HostRecord)(record):
        return fault
    faults = (_why_not_keys(pair[1], schema.HOST) if len(pair) == 2 else "has bad keys" for pair in record["declared"])
    return next(filter(None, faults), None)
