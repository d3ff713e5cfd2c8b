"""What the job `verify` asks of a host, and what comes of it."""

from __future__ import annotations

from typing import Literal, TypedDict

from ..host.protocol import Keys, Route
from ..voter.protocol import Settings

Name = Literal[
    "listen", "connect", "stop_listening",
    "write_sample", "read_samples", "remove_sample", "sweep",
    "boot", "list_guests", "guard", "sbd",
]  # fmt: skip


class Sample(TypedDict):
    """Something in a pool that one host has, and that the others must see alike."""

    name: str  # a file in the pool's folder, an RBD image, or a device
    content: str  # of a device, its size and volume group


class Listening(TypedDict):
    uuid: str  # libvirt's, of the host
    port: int


class GuestIdentity(TypedDict):
    name: str
    uuid: str
    macs: list[str]
    addresses: list[str]


class SbdDaemon(TypedDict):
    slots: dict[str, int]  # that it watches, by the UUID of each disk
    has_watchdog: bool
    follows_pacemaker: bool


class Arguments(TypedDict, total=False):
    """Each trial's docstring names the keys that it reads."""

    lifetime: float
    target: Route
    listening: Listening
    pool: str
    samples: list[Sample]
    relist: bool
    endpoints: list[tuple[str, int]]
    voter: Settings


class Trial(Arguments):
    name: Name
    run: str  # differs in every run
    seconds: float
    host: str
    state_dir: str
    settings: Keys  # the provider's


class Outcome(TypedDict, total=False):
    fault: str  # why the trial failed
    part: str  # which part of it did, where the fixes differ

    listening: Listening
    samples: list[Sample]
    written: bool  # the samples are this run's own, and must be removed
    intact: bool  # what the run had set up was still there at its end
    listed: bool  # libvirt lists other hosts' samples, and will go on doing so once they are gone
    guests: list[GuestIdentity]
    neighbours: dict[str, str]  # the MAC of each endpoint on one of the host's own networks
    unheard: dict[str, str]  # the peers that the guard cannot ask, with why
    sbd: SbdDaemon
    note: str
