"""A voter's share of one value that a majority keeps: an acceptor of Paxos, with the whole value in each proposal."""

from __future__ import annotations

import json
import os
from typing import Any, Literal, TypedDict

from .errors import QuorateError
from .files import locked, write_json

FORMAT = 1
FILE = "heal.json"

_LOCK_SECONDS = 5


class Ballot(TypedDict):
    number: int
    run: str


class Share(TypedDict):
    promised: Ballot
    accepted: Ballot
    value: Any


class _Order(TypedDict):
    op: Literal["read", "promise", "accept"]
    state_dir: str


class Order(_Order, total=False):
    ballot: Ballot
    value: Any


def rank(ballot: Ballot) -> tuple[int, str]:
    return int(ballot["number"]), str(ballot["run"])


def handle(order: Order) -> Share:
    """The share as it is afterwards. It has obeyed if it has promised the order's ballot."""
    folder = os.path.expanduser(order["state_dir"])
    path = os.path.join(folder, FILE)
    if order["op"] == "read":
        return _read(path)
    os.makedirs(folder, exist_ok=True)
    with locked(f"{path}.lock", _LOCK_SECONDS):
        share = after(_read(path), order)
        write_json(path, {**share, "format": FORMAT})
    return share


def after(share: Share, order: Order) -> Share:
    if order["op"] == "read" or rank(order["ballot"]) < rank(share["promised"]):
        return share
    if order["op"] == "promise":
        return {**share, "promised": order["ballot"]}
    return {"promised": order["ballot"], "accepted": order["ballot"], "value": order["value"]}


def blank() -> Share:
    return {"promised": {"number": 0, "run": ""}, "accepted": {"number": 0, "run": ""}, "value": None}


def _read(path: str) -> Share:
    try:
        with open(path, "rb") as file:
            stored = json.load(file)
        if stored["format"] <= FORMAT:
            if rank(stored["accepted"]) > rank(stored["promised"]):
                raise ValueError
            return {"promised": stored["promised"], "accepted": stored["accepted"], "value": stored["value"]}
    except FileNotFoundError:
        return blank()
    except (ValueError, KeyError, TypeError):
        raise QuorateError(f"{path} is damaged; remove it") from None
    raise QuorateError(f"{path} is newer than this release reads; upgrade the collection")
