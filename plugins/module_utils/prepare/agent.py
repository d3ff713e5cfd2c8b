"""Takes one step of `prepare` on a host, within its deadline."""

from __future__ import annotations

import os
import platform
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..deadline import Overdue, allow, within
from ..errors import QuorateError, Refusal
from ..providers.libvirt.connection import connect_here, plain_errors
from ..providers.libvirt.settings import DEFAULT_URI
from ..services import units
from . import packages, services, trust
from .pools import HostPools
from .protocol import Outcome, Request, Survey


def handle(request: Request, system: tuple[str, str], check: bool) -> Outcome:
    """`system` is the ID and the ID_LIKE of os-release."""
    try:
        return within(request["seconds"], _Step(request, system, check).take)
    except Overdue as error:
        return {"changes": error.progress or [], "error": f"{request['step']}: {error}", "unfinished": True}


class _Step:
    def __init__(self, request: Request, system: tuple[str, str], check: bool) -> None:
        self._request, self._system, self._check = request, system, check
        self._seconds, self._ssh = request["seconds"], Path("~root/.ssh").expanduser()
        self._pool_types = {pool["type"] for pool in request["pools"].values()}
        self._outcome: Outcome = {"changes": []}

    def take(self) -> Outcome:
        os.umask(0o022)
        steps = {
            "look": self._look,
            "services": self._services,
            "trust": self._trust,
            "pools": self._pools,
            "login": self._login,
        }
        try:
            with plain_errors():
                for change in steps[self._request["step"]]() or ():
                    self._outcome["changes"].append(change)
                    allow(self._seconds, progress=self._outcome["changes"])
        except (QuorateError, OSError) as error:
            self._outcome["error"] = str(error)
        return self._outcome

    def _host_pools(self, must_answer: bool) -> HostPools:
        uri, host = self._request["settings"].get("uri", DEFAULT_URI), self._request["host"]
        with suppress(*[] if must_answer else [QuorateError]):
            return HostPools(connect_here(uri, host))
        return HostPools(None)

    def _look(self) -> None:
        survey: Survey = {
            "package_manager": "",
            "missing_packages": [],
            "host_keys": [],
            "secret_uuids": {},
            "refusals": [],
        }
        self._outcome["survey"] = survey
        try:
            if os.geteuid():
                raise Refusal("Ansible is not root there; set ansible_user: root, or ansible_become: true")
            pools = self._host_pools(must_answer=False)
            survey["host_keys"], survey["secret_uuids"] = trust.host_keys(), pools.secret_uuids()
            if self._request["is_target"]:
                self._look_at_target(survey, pools)
        except Refusal as refusal:
            survey["refusals"].append(str(refusal))

    def _look_at_target(self, survey: Survey, pools: HostPools) -> None:
        family = packages.family_of(*self._system)
        if not units.is_running():
            raise Refusal("it does not run systemd; set it up by hand, and leave it out of quorate_target")
        needed = packages.needed(family, platform.machine(), self._pool_types)
        survey["package_manager"] = family.manager
        survey["missing_packages"] = sorted(set(needed) - packages.installed(family, self._seconds))
        survey["refusals"] += pools.refusals(self._request["pools"])

    def _services(self) -> Iterator[str]:
        """Also root's key, which the others need in the next step."""
        check, seconds = self._check, self._seconds
        yield from trust.make_root_key(self._ssh, check)
        self._outcome["root_key"] = trust.root_key(self._ssh)
        if not self._request["is_target"]:
            return
        found = services.read_units()
        yield from services.start_no_guests_at_boot(packages.family_of(*self._system).guests_settings, check, seconds)
        if self._pool_types:
            yield from services.wait_for_network_at_boot(found, check)
        if "nfs" in self._pool_types:
            yield from services.let_qemu_use_nfs(check, seconds)
        yield from services.start_libvirt(found, check, seconds)
        pools = self._host_pools(must_answer=not check)
        if "rbd" in self._pool_types and pools.lacks_rbd_driver():
            yield from services.load_drivers(found, check, seconds)
        self._outcome["notes"] = services.firewall_notes(seconds)

    def _trust(self) -> Iterator[str]:
        request = self._request
        yield from trust.know_hosts(self._ssh, request["peers"], self._check)
        if trust.ssh_arguments(request["host"], request["address"], request["settings"]):
            yield from trust.authorize(self._ssh, request["peers"], self._check)

    def _pools(self) -> Iterator[str]:
        """One whose server is down does not keep the others from starting."""
        pools, faults = self._host_pools(must_answer=not self._check), []
        for name, pool in self._request["pools"].items():
            try:
                yield from pools.set_up(name, pool, self._check)
            except QuorateError as error:
                faults.append(str(error))
        if faults:
            raise QuorateError("; ".join(faults))

    def _login(self) -> None:
        for peer in self._request["peers"]:
            trust.log_in(peer, self._seconds * 0.9)
