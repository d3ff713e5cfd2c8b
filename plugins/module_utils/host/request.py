"""What the controller asks of a host in one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Request(NamedTuple):
    """Without a token it is a look; with one, a claim; with a token and a boot, a list of orders."""

    name: str
    state_dir: str
    provider: str
    settings: Mapping[str, Any] = {}
    cluster: str | None = None
    ledger: str | None = None
    token: dict[str, Any] | None = None
    known_tokens: Sequence[dict[str, Any]] = ()
    adopt: bool = False
    boot: str | None = None
    settle: Sequence[str] = ()
    probe: Sequence[str] = ()
    known_digests: Sequence[str] = ()
    wait_idle: float = 0
    linger: float = 0
    timeout: float = 600
    parallel: int = 2
    check: Sequence[dict[str, Any]] = ()  # restarts that a look is to judge
    orders: Sequence[dict[str, Any]] = ()
