"""What the controller and a host's agent say to each other. `request.Request` is the envelope.

The files that every call loads import these types under TYPE_CHECKING, as building them takes a few ms.
"""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from ..tokens import Token

Keys = dict[str, Any]  # as a user wrote them, in their plain spelling

Operation = Literal[
    "create", "restart", "start", "stop", "mark", "resize", "rebuild", "delete", "import_image",
    "receive", "send", "arrive", "release", "discard", "copy_disks", "switch_disks",
]  # fmt: skip


class GroupRecord(TypedDict):
    id: str
    keys: Keys
    inventory: str | None  # None if the module server_group made it


class MarkContent(TypedDict):
    name: str
    inventory: str | None
    state: str
    returns_to: list[str]
    instance: Keys
    groups: dict[str, GroupRecord]


class Mark(MarkContent):
    """Written on each guest, so that a lost ledger can be rebuilt. The token and the serial say which step wrote it."""

    cluster: str
    ledger: str
    token: int
    serial: int


class _FileToCopy(TypedDict):
    kind: Literal["disk", "seed", "nvram", "tpm"]
    path: str


class FileToCopy(_FileToCopy, total=False):
    """A file of a guest that no other host reaches. Disks and seeds have all keys."""

    target: str
    format: str
    capacity: int
    space: int  # in bytes, after a cold move
    live_space: int
    volume: list[str] | None  # the group and name of a logical volume


class HugePages(TypedDict, total=False):
    """Those that a host has, or a guest takes."""

    resources: dict[str, int]  # pages, under a name for each size
    hugepages_mb: int  # the part of memory_mb that they make up


class _Condition(TypedDict):
    state: Literal["stopped", "paused", "panicked", "suspended"]
    reason: str  # in the provider's own word


class Condition(_Condition, total=False):
    """Why a guest does not run. One that is paused, panicked or suspended counts as `running` for all plans."""

    detail: str


class DiskReport(TypedDict):
    target: str
    names: list[str]  # its own, if it has one, and then its real path, its backing files and its names before a move
    format: str | None  # none where its storage decides that
    capacity: int
    space: int  # the bytes that a copy of it takes
    storage: str
    counted: bool  # in its guest's disk_gb
    made: bool  # by this collection
    shareable: bool
    no_growth: str | None
    no_copy: str | None


class Hardware(TypedDict):
    """The devices of a running guest and of its definition, to compare with its `spec`."""

    disks: list[DiskReport]  # those that it writes, the root disk first
    seed: DiskReport | None
    targets: list[str]  # of all its drives
    unsaved: list[str]  # the targets and MACs that only the running guest has, or only its definition
    nics: list[Keys]  # as in a spec. One that a spec cannot describe has neither `bridge` nor `network`
    firmware: str
    variables: str | None  # the file of its UEFI variables
    limits: dict[str, int]  # max_vcpus and, with a balloon, max_memory_mb, at its next start
    free_ports: int | None  # for devices that are added while it runs, where those are scarce
    address: str | None  # in its seed
    cloud_init: str | None  # the digest of its seed's data
    no_disk_move: str | None


class _DeviceChange(TypedDict):
    op: Literal["attach_disk", "grow_disk", "detach_disk", "attach_nic", "reconnect_nic", "detach_nic", "set_limits"]
    device: str  # a disk's target, or a NIC's MAC
    words: str


class DeviceChange(_DeviceChange, total=False):
    spec: Keys  # the device's entry
    capacity: int


class _Guest(HugePages):
    uuid: str
    name: str
    state: Literal["running", "stopped", "in_transit"]
    defined: bool
    vcpus: int
    memory_mb: int
    disk_gb: int
    storage: str
    arch: str | None
    cpu_features: list[str]
    needs: list[str]
    autostart: bool
    addresses: list[str]
    immovable: str | None  # this and the other obstacles are reasons for people to read
    cold_only: str | None
    live_limits: dict[str, int]  # up to which it grows with no restart
    mark: Mark | None
    cargo: list[FileToCopy]  # the disks to copy in a move; the ledger stores them under this key


class Guest(_Guest, total=False):
    definition: str  # the agent leaves it out if the controller knows its digest
    digest: str  # the agent adds it
    paused: bool
    condition: Condition | None
    media: list[str]  # the images in its CD and floppy drives
    host_hardware: str | None  # why no other host can run it
    not_live: str | None  # what a person must clear away before a live move
    hardware: Hardware
    no_rebuild: str | None
    live_needs: list[str]
    space: dict[str, dict[str, int]]  # for a `live` and a `cold` move, the bytes that it takes in each folder
    prepare: bool  # its target must get ready for it, even with nothing to copy
    snapshots: list[str]
    saved_memory: bool


class Unmanaged(TypedDict, total=False):
    vcpus: int
    memory_mb: int
    disk_gb: int
    resources: dict[str, int]


class HostFacts(HugePages, total=False):
    vcpus: int
    memory_mb: int
    disk_gb: int
    arch: str
    cpu_features: list[str]
    storage: list[str]
    networks: list[str]
    offers: list[str]
    unmanaged: Unmanaged  # the controller adds it


class _PoolReport(TypedDict):
    folder: str | None
    fault: str | None
    declared: bool  # in the inventory
    identity: str | None  # of the folder or volume group, if no server vouches that it is the same on all hosts
    inode: int | None
    empty: bool
    clock: int  # a time, in ns by the clock of the pool's server, that is not later than the look
    offers: list[str]


class PoolReport(_PoolReport, total=False):
    """A pool as one host sees it."""

    free: int  # bytes


class _Observation(TypedDict):
    host: HostFacts
    left_disk_gb: int  # of local disks that count for no guest
    guests: list[Guest]


class Observation(_Observation, total=False):
    pools: dict[str, PoolReport]
    addresses: list[str]
    free: dict[str, int]  # bytes, by local folder
    local_folder: str  # in which new local disks are made
    image_folder: str  # to which an image is fetched
    unreadable: dict[str, str]  # the needs of which the host cannot tell, with why


class CpuTime(TypedDict):
    """One reading of the CPU time that a running guest has had, or has waited for."""

    process: str  # it differs once the count has begun anew
    clock: float  # the host's time.monotonic()
    seconds: float


class CpuQuery(TypedDict):
    since: float | None  # the clock of an earlier reading, after which the host lets `seconds` pass
    seconds: float


class Route(TypedDict):
    """How the source of a move reaches its target."""

    name: str
    address: str | None
    addresses: list[str]
    settings: Keys
    state_dir: str


class _Order(TypedDict):
    op: Operation
    uuid: str
    name: str


class Order(_Order, total=False):
    """Each operation's docstring in `providers.base.Provider` names the keys that it reads."""

    mark: Mark | None
    start: bool
    autostart: bool
    instance: Keys
    may_restart: bool
    force: bool
    revive: bool
    definition: str | None
    digest: str | None
    clocks: dict[str, int]
    confirmed: bool
    cargo: list[FileToCopy]
    live: bool
    cold: bool
    target: Route
    bandwidth: int | None  # MiB/s, for each move
    disks: bool
    abandoned: bool
    lost: list[str]
    file: str
    devices: list[DeviceChange]
    storage: str
    targets: list[str]


class Details(TypedDict, total=False):
    notes: list[str]
    kept_disks: list[str]
    snapshots_in: str
    locked: bool  # a later try may do better
    final: bool  # no other host would


class OrderResult(TypedDict):
    ok: bool
    error: str | None
    details: Details


class StampRecord(TypedDict):
    cluster: str
    ledger: str
    host_id: str
    token: Token


class RefusalReport(TypedDict):
    cause: str
    message: str


class _AgentReply(TypedDict):
    boot: str
    stamp: StampRecord | None
    busy: str | None
    refused: RefusalReport | None  # this run may not act
    error: str | None  # the host cannot
    observation: Observation | None
    results: list[OrderResult]


class AgentReply(_AgentReply, total=False):
    checked: list[OrderResult]
    cpu_times: dict[str, CpuTime]  # by UUID
