"""Everything that one call does on a host: check who asks, carry out the orders, and say what is there."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import deadline
from ..errors import QuorateError
from ..files import boot_id
from ..providers.base import Provider, Providers, digest_of
from ..values import choice
from .orders import carry_out, check, failure
from .request import SETTLE_SECONDS, Request
from .stamp import Refused, Stamp

if TYPE_CHECKING:
    from .protocol import AgentReply, CpuQuery, CpuTime, Observation


def handle_in_time(asked: Mapping[str, Any], providers: Providers) -> AgentReply:
    """As `handle`, but it also replies while the provider or a mount hangs."""
    request = _read(asked)
    try:
        return deadline.within(request.look_seconds, partial(handle, asked, providers))
    except deadline.Overdue as overdue:
        reply: AgentReply = overdue.progress or _blank_reply()
        is_in_an_order = len(reply["results"]) < len(request.orders)
        what, limit = ("an order", "step") if is_in_an_order else ("the look", "observe")
        cause = providers[request.provider]().find_stall(request)
        late = f"{what} did not end within {overdue.seconds:g} s"
        reply["error"] = (
            f"{cause}, so {late}" if cause else f"{late}; if it is only slow, raise quorate_{limit}_timeout"
        )
        return _with_all_results(reply, request)


def handle(asked: Mapping[str, Any], providers: Providers) -> AgentReply:
    """Expected trouble is part of the reply: `refused` if this run may not act, `error` if the host cannot."""
    request, reply = _read(asked), _blank_reply()
    stamp = Stamp(request)
    try:
        try:
            provider_class = providers[choice(request.provider, "quorate_provider", providers)]()
            _serve(provider_class(request, stamp.is_overtaken), request, stamp, reply)
        finally:
            reply["stamp"], reply["busy"] = stamp.read(), stamp.busy()
    except Refused as refusal:
        reply["refused"] = {"cause": refusal.cause, "message": str(refusal)}
    except (QuorateError, OSError) as error:
        reply["error"] = _sentence(error)
    return _with_all_results(reply, request)


def _read(asked: Mapping[str, Any]) -> Request:
    request = Request(**{key: value for key, value in asked.items() if value is not None})
    return request._replace(state_dir=os.path.expanduser(request.state_dir))


def _blank_reply() -> AgentReply:
    return {
        "boot": boot_id(),
        "stamp": None,
        "busy": None,
        "refused": None,
        "error": None,
        "observation": None,
        "results": [],
    }


def _with_all_results(reply: AgentReply, request: Request) -> AgentReply:
    for _order in request.orders[len(reply["results"]) :]:
        cause = reply["refused"]["message"] if reply["refused"] else reply["error"]
        reply["results"].append(failure(cause or "an order needs a token and a boot"))
    return reply


def _sentence(error: Exception) -> str:
    if isinstance(error, PermissionError):
        return f"{error}; connect as root, set ansible_become, or choose another quorate_state_dir"
    return str(error)


def _serve(provider: Provider, request: Request, stamp: Stamp, reply: AgentReply) -> None:
    if request.cpu_times:
        reply["cpu_times"] = _cpu_times(provider, request.cpu_times)
    elif not request.token:
        _wait_until_idle(stamp, request.wait_idle)
        stamp.try_writing()
        reply["checked"] = [check(provider, order) for order in request.check]
        reply["observation"] = _observe(provider, request)
    elif request.boot:
        _obey(provider, request, stamp, reply)
    else:
        _claim(provider, request, stamp, reply)


def _claim(provider: Provider, request: Request, stamp: Stamp, reply: AgentReply) -> None:
    """It waits only briefly for an earlier run's step, which may hang with its host. The controller asks again."""
    stamp.claim()
    reply["stamp"] = stamp.read()
    deadline.allow(request.observe_timeout, reply)
    if request.settle or stamp.busy() == "running":
        _observe(provider, request)  # a host that hangs must miss the look's deadline, and not a longer one
        deadline.allow(SETTLE_SECONDS, reply)
        with provider.plain_errors():
            for uuid in request.settle:
                provider.settle(uuid)
        deadline.allow(request.observe_timeout, reply)
    with stamp.stepping(min(request.timeout, request.observe_timeout / 3)):
        reply["observation"] = _observe(provider, request)


def _obey(provider: Provider, request: Request, stamp: Stamp, reply: AgentReply) -> None:
    stamp.check_step()
    deadline.allow(request.timeout + request.observe_timeout, reply)
    with stamp.stepping(request.timeout):
        carry_out(provider, request, stamp, reply)
        deadline.allow(request.observe_timeout, reply)
        reply["observation"] = _observe(provider, request)


def _wait_until_idle(stamp: Stamp, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and stamp.busy():
        time.sleep(0.1)


def _cpu_times(provider: Provider, query: CpuQuery) -> dict[str, CpuTime]:
    if query["since"] is not None:
        passed = max(0.0, time.monotonic() - query["since"])  # a boot sets the clock back
        time.sleep(max(0.0, query["seconds"] - passed))
    with provider.plain_errors():
        return provider.cpu_times()


def _probe(provider: Provider, needs: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The needs that the host meets; and those of which it cannot tell, with why."""
    met, unreadable = [], {}
    for need in needs:
        try:
            met += [need] * provider.meets(need)
        except OSError as error:
            unreadable[need] = str(error)
    return met, unreadable


def _observe(provider: Provider, request: Request) -> Observation:
    with provider.plain_errors():
        observation = provider.observe()
        found, observation["unreadable"] = _probe(provider, request.probe)
    host, known = observation["host"], set(request.known_digests)
    host["offers"] = sorted({*host["offers"], *found})
    observation["guests"].sort(key=lambda guest: (guest["name"], guest["uuid"]))
    for guest in observation["guests"]:
        guest["digest"] = digest_of(guest["definition"])
        if guest["digest"] in known:
            del guest["definition"]
    return observation
