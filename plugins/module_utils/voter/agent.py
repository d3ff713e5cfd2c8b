"""Turns one order of a job into a reply. `refused` ends the run; `failed` is for the job to weigh."""

from __future__ import annotations

import base64
import json
import os
import time
from collections.abc import Callable

from ..deadline import Overdue, within
from ..errors import QuorateError, Refusal, Unavailable
from ..fence import power, validate
from ..files import LockTimeout
from ..services import units
from . import installation, probe
from .assembly import assemble
from .guard_program import ask_peers
from .protocol import READ_ONLY, InstallGuardReply, Look, LookReply, Order, Reach, ReachReply, Reply, Settings
from .voter import LOCK_SECONDS, Voter


def handle(settings: Settings, order: Order, deadline: float | None = None) -> Reply:
    if deadline:
        try:
            return within(deadline, lambda: _reply(settings, order))
        except Overdue as error:
            return {"degraded": f"{error}; look for a service or a mount that hangs"}
        except QuorateError as error:
            return {"degraded": str(error)}
    if order["op"] in READ_ONLY:
        return _reply(settings, order)
    return _detached(lambda: _reply(settings, order))


def _reply(settings: Settings, order: Order) -> Reply:
    fences = order["fences"] if order["op"] == "fence" else {}
    told: Reply = {}

    def switch_off(victim: str) -> None:
        fence = fences[victim]
        if facts := power(fence["agent"], fence["options"], "off", fence["timeout"]).get("sbd"):
            told["sbd_wait"] = facts["wait"]

    try:
        return {**_dispatch(assemble(settings, switch_off), settings, order), **told}
    except LockTimeout as error:
        return {"refused": f"{error}; let it end, or switch the host off if it hangs"}
    except Refusal as error:
        return {"refused": str(error)}
    except Unavailable as error:
        return {"failed": str(error), "unavailable": True}
    except QuorateError as error:
        return {"failed": str(error)}
    except OSError as error:
        return {"failed": f"{error}; check quorate_state_dir, and that the job runs with become"}


def _dispatch(voter: Voter, settings: Settings, order: Order) -> Reply:
    if order["op"] == "vote":
        record = voter.store.read()
        return {"record": record.to_json() if record else None}
    if order["op"] == "look":
        return {**_look(voter, order)}
    if order["op"] == "reach":
        return {**_reach(voter, order)}
    if order["op"] == "try_login":
        voter.service.try_login(order["leader"])
        return {}
    if order["op"] == "listen":
        return {"heard": voter.service.listen(order["seconds"])}
    if order["op"] == "remember":
        voter.remember(order["seen"])
        return {}
    if order["op"] == "validate_fences":
        for fence in order["fences"].values():
            validate(fence["agent"], fence["options"], fence["timeout"])
        return {}
    if order["op"] == "foresee_rejoin":
        return {"how": voter.service.foresee_rejoin(order["leader"], order["recopy"])}
    if order["op"] == "install_guard":
        return {**_install_guard(voter, settings, base64.b64decode(order["archive"]))}
    return voter.carry_out(order)


def _look(voter: Voter, order: Look) -> LookReply:
    """Given a `goal`, wait a while for the position to reach it."""
    deadline = time.monotonic() + order.get("seconds", 0)
    while True:
        status = voter.look()
        if list(status.get("position") or ()) >= list(order.get("goal", ())) or time.monotonic() >= deadline:
            return {**status, "guard": installation.installed_digest(voter.store.folder)}
        time.sleep(0.2)


def _reach(voter: Voter, order: Reach) -> ReachReply:
    follows_it = not voter.witness and voter.look().get("follows") in order["silent"]
    return probe.reach(
        [*((host, port) for host, port in order["endpoints"]), *(voter.service.sources() if follows_it else ())]
    )


def _install_guard(voter: Voter, settings: Settings, archive: bytes) -> InstallGuardReply:
    folder = voter.store.folder
    automatic = settings["guard"] == "systemd" and units.is_running() and os.geteuid() == 0
    unit = None if voter.witness else voter.service.unit()
    if voter.witness:
        unheard = {}
    else:
        unheard = installation.try_through_systemd(folder, archive) if automatic else ask_peers(settings)[1]
    with voter.store.locked(LOCK_SECONDS):
        if automatic and not voter.witness:
            installation.install_units(folder, settings["name"], unit)
        installation.install_program(folder, archive)  # last, since its digest says that all is in place
    return {"path": installation.guard_path(folder), "automatic": automatic, "unit": unit, "unheard": unheard}


def _detached(act: Callable[[], Reply]) -> Reply:
    """Act in a session of its own. Were it killed with the run, its commands would go on without the lock."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            try:
                reply = act()
            except Exception as error:
                reply = {"failed": f"{type(error).__name__}: {error}"}
            with open(writing, "w", encoding="utf-8") as pipe:
                json.dump(reply, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, encoding="utf-8") as pipe:
        printed = pipe.read()
    os.waitpid(child, 0)
    return json.loads(printed) if printed else {"failed": "the action was killed on the host"}
