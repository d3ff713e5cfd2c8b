"""How far a rejoin has come, so that the next one can finish it after a kill or a power cut."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Literal, NamedTuple

from ...errors import QuorateError
from ...files import write_json

FORMAT = 1
FILE = "postgresql-rejoin.json"

Step = Literal[
    "whole",  # the data folder can be started
    "restoring",  # its data is sound, but its own files are not back in it
    "rewinding",  # pg_rewind may have changed part of it, and its own files are not in it
    "broken",  # only a fresh copy will do
    "setting_aside",  # a fresh copy is ready, and the old data is moving out
    "moving_in",
]


class Place(NamedTuple):
    """A folder whose data a fresh copy replaces."""

    folder: str
    names: list[str]  # of the old data in it
    aside: str  # where those go


class Journal(NamedTuple):
    step: Step = "whole"
    said: tuple[str, ...] = ()  # what the user has yet to be told
    own_files: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()  # the old ones, and where each must lead
    places: tuple[Place, ...] = ()  # the data folder comes first

    def write(self, folder: str) -> Journal:
        write_json(os.path.join(folder, FILE), {"format": FORMAT, **self._asdict()})
        return self


def read(folder: str) -> Journal:
    path = os.path.join(folder, FILE)
    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if stored["format"] > FORMAT:
            raise QuorateError(f"{path} is newer than this release reads; upgrade the collection")
        links = tuple((link, text) for link, text in stored["links"])
        places = tuple(Place(*place) for place in stored["places"])
        return Journal(stored["step"], tuple(stored["said"]), tuple(stored["own_files"]), links, places)
    except FileNotFoundError:
        return Journal()
    except (ValueError, KeyError, TypeError):
        raise QuorateError(f"{path} is damaged; remove it, and run master_rejoin with quorate_confirm") from None


def require_whole(folder: str) -> None:
    if read(folder).step != "whole":
        raise QuorateError("a rejoin of PostgreSQL is unfinished; run master_rejoin")


def forget(folder: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, FILE))
