"""What the controller asks of a host in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..tokens import Token
    from .protocol import CpuQuery, Keys, Order

SETTLE_SECONDS = 120  # to end the moves that an earlier run left going


class Request(NamedTuple):
    """Without a token it is a look; with one, a claim; with a token and a boot, a list of orders."""

    name: str
    state_dir: str
    provider: str
    settings: Keys = {}  # noqa: RUF012
    cluster: str | None = None
    ledger: str | None = None
    token: Token | None = None
    known_tokens: Sequence[Token] = ()
    adopt: bool = False
    boot: str | None = None
    settle: Sequence[str] = ()
    probe: Sequence[str] = ()
    known_digests: Sequence[str] = ()
    wait_idle: float = 0
    linger: float = 0
    timeout: float = 600
    observe_timeout: float = 30
    parallel: int = 2
    check: Sequence[Order] = ()  # restarts that a look is to judge
    cpu_times: CpuQuery | None = None  # asked in place of an observation
    orders: Sequence[Order] = ()

    @property
    def look_seconds(self) -> float:
        """For a look or a claim, with the waits that it asks for."""
        pause = self.cpu_times["seconds"] if self.cpu_times else 0
        return self.observe_timeout * (1 + len(self.check)) + self.wait_idle + pause
