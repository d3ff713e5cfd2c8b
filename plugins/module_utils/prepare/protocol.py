"""What the job `prepare` asks of a host, and what it gets back."""

from __future__ import annotations

from typing import Literal, TypedDict, Union

from ..host.protocol import Keys

Step = Literal["look", "services", "trust", "pools", "login"]


class NfsPool(TypedDict):
    type: Literal["nfs"]
    server: str
    export: str
    path: str
    options: list[str]


class Monitor(TypedDict):
    name: str
    port: int | None


class RbdPool(TypedDict):
    type: Literal["rbd"]
    pool: str
    monitors: list[Monitor]
    user: str | None  # none without cephx, and then there is no key and no secret
    key: str | None  # in base64, as Ceph prints it
    secret_uuid: str | None  # none until the job has chosen one


Pool = Union[NfsPool, RbdPool]


class Peer(TypedDict):
    """Another host, as the target and the source of moves."""

    name: str
    address: str | None
    settings: Keys
    host_keys: list[str]
    root_key: str | None  # none under --check, if it is yet to be made


class _Request(TypedDict):
    step: Step
    host: str
    address: str | None
    settings: Keys  # quorate_libvirt
    pools: dict[str, Pool]
    is_target: bool  # any other host only comes to trust the targets
    seconds: float


class Request(_Request, total=False):
    peers: list[Peer]  # for trust and login


class Survey(TypedDict):
    package_manager: str
    missing_packages: list[str]
    host_keys: list[str]
    secret_uuids: dict[str, str]  # of its RBD pools, by the pool's name
    refusals: list[str]


class Outcome(TypedDict, total=False):
    changes: list[str]  # what was done, also before an error; under --check, what would be
    notes: list[str]
    error: str
    unfinished: bool  # it was given up, so `changes` may lack some
    survey: Survey
    root_key: str | None
