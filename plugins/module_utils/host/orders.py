"""Carries out a list of orders, each only while this run still holds the host."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING
from uuid import UUID

from .. import deadline
from ..errors import QuorateError, Refusal
from ..providers.base import OPERATIONS, Locked, Provider
from .request import Request
from .stamp import Refused, Stamp

if TYPE_CHECKING:
    from .protocol import AgentReply, Details, Order, OrderResult

STOPS_AT_ONCE = 16
WAITS_IN_AN_ORDER = 4  # such as a shutdown and a copy, each of which may take the step's timeout


def failure(message: str) -> OrderResult:
    return {"ok": False, "error": message, "details": {}}


def _failure_by(error: Exception) -> OrderResult:
    result = failure(str(error))
    if isinstance(error, Locked):
        result["details"]["locked"] = True
    if isinstance(error, (Locked, Refusal)):
        result["details"]["final"] = True
    return result


def check(provider: Provider, order: Order) -> OrderResult:
    """The result that a restart would have."""
    try:
        with provider.plain_errors():
            _check_is_able(provider, "restart")
            provider.check_restart(order)
    except (QuorateError, OSError) as error:
        return _failure_by(error)
    return {"ok": True, "error": None, "details": {}}


def carry_out(provider: Provider, request: Request, stamp: Stamp, reply: AgentReply) -> None:
    """Add one result for each order. A refusal is raised only once the orders under way have ended."""
    refusals: list[Refused] = []
    results = reply["results"]

    def attempt(order: Order) -> OrderResult:
        result = result_of(order)
        if forced := provider.forced.pop(order["uuid"], None):
            result["details"]["notes"] = [*forced, *result["details"].get("notes", ())]
        return result

    def result_of(order: Order) -> OrderResult:
        try:
            stamp.check_step()
            with provider.plain_errors():
                return {"ok": True, "error": None, "details": _apply(provider, order)}
        except Refused as refusal:
            refusals.append(refusal)
            return failure(str(refusal))
        except (QuorateError, OSError) as error:
            return _failure_by(error)

    widths = {"send": request.parallel, "stop": STOPS_AT_ONCE}
    for op, alike in groupby(request.orders, key=lambda order: order["op"]):
        batch = list(alike)
        deadline.allow(len(batch) * WAITS_IN_AN_ORDER * max(request.timeout, request.observe_timeout), reply)
        if op in widths and len(batch) > 1:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, and most calls need none

            with ThreadPoolExecutor(widths[op]) as pool:
                results.extend(pool.map(attempt, batch))
        else:
            results.extend(map(attempt, batch))
    if refusals:
        raise refusals[0]


def _check_is_able(provider: Provider, operation: str) -> None:
    reasons = [provider.why_not(action) for action in OPERATIONS[operation]]
    if all(reasons):
        raise Refusal(reasons[0])


def _apply(provider: Provider, order: Order) -> Details:
    if order["op"] not in OPERATIONS:
        raise QuorateError(f"{order['op']} is not an operation; known: {', '.join(OPERATIONS)}")
    _check_is_able(provider, order["op"])
    try:
        uuid = str(UUID(order["uuid"]))  # it becomes part of file names
    except ValueError:
        raise QuorateError(f"{order['uuid']!r} is not a UUID") from None
    details: Details | None = getattr(provider, order["op"])({**order, "uuid": uuid})
    return details or {}
