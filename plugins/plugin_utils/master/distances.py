"""Round trips between the voters, from the ledger's coordinates if they can be had at once."""

from __future__ import annotations

import threading
from contextlib import suppress
from itertools import permutations

from ..config.variables import Variables
from ..coordinates.measuring.table import stored_coordinates
from ..fleet.distance import Map
from ..state.connect import connect

WAIT_SECONDS = 3


def round_trips(variables: Variables, voters: list[str]) -> dict[tuple[str, str], float]:
    """They only break a tie, and the ledger may well be on the host that has failed."""
    found: list[Map] = []

    def read() -> None:
        with suppress(Exception), connect(variables) as ledger:
            found.append(Map(stored_coordinates(ledger)))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(WAIT_SECONDS)
    pairs = permutations(voters, 2) if found else ()
    return {pair: rtt for pair in pairs if (rtt := found[0].rtt_ms(*pair)) is not None}
