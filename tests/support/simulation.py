"""Runs jobs in this process: the real engine, ledger and host agent, without Ansible between them."""

import base64
import json
import os
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from unittest.mock import patch

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.host import agent, orders, stamp
from ansible_collections.quorate.cluster.plugins.module_utils.ledger.sqlite import SqliteStore
from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS
from ansible_collections.quorate.cluster.plugins.plugin_utils import jobs
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.result import with_result
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect

from .model_provider import World, provider_in
from .plays import PlainPlay, finish

NO_SUCH_PID = 2**22 + 1


class Killed(BaseException):
    """The controller is gone, as after kill -9."""


@dataclass
class Result:
    text: str
    artifact: dict
    ok: bool

    def succeeded(self, changed=None):
        assert self.ok, self.text
        assert changed is None or self.artifact["changed"] == changed, self.text
        return self

    def failed(self, *words, changed=None):
        assert not self.ok, self.text
        assert changed is None or self.artifact["changed"] == changed, self.text
        for word in words:
            assert word in self.text, f"{word!r} is not in:\n{self.text}"
        return self

    @property
    def steps(self):
        return [(step["action"], step["instance"]) for wave in self.artifact["plan"]["waves"] for step in wave]


class Simulation:
    """`on_event` is called before and after each write to the ledger, each call to a provider, and each fence."""

    def __init__(self, folder, hosts=3, **variables):
        self.folder = folder
        self.world = World([f"h{number}" for number in range(1, hosts + 1)])
        self.machines = self.world.machines
        self.host_vars = {
            name: {"quorate_state_dir": str(folder / name), "quorate_fence": {"agent": "fence_test"}}
            for name in self.machines
        }
        self.ledger_path = folder / "ledger.db"
        self.vars = {"provider": "model", "ledger": str(self.ledger_path), "inventory": "main", **variables}
        self.on_event = lambda what: None
        self.on_hook = lambda hook, host, errand: None
        self.on_download = lambda host, arguments: {}
        self.fence_works = True
        self.fenced = []
        self.groups = {}

    def play(self, job, check=False, hosts=None, alive=False, may_slip=False, **variables):
        """Variables go without their prefix. Unless `alive`, other runs take this one for dead."""
        shared = {f"quorate_{name}": value for name, value in {**self.vars, **variables}.items()}
        play = PlainPlay(
            {"quorate_hosts": hosts or list(self.host_vars), **self.groups}, shared, self._variables_by_host()
        )
        context = play.context(job, check)
        context.pid = os.getpid() if alive else NO_SUCH_PID
        with self._wired():
            result = finish(with_result(jobs.start, context), lambda title, call: self._reply(title, call), titled=True)
        text = "\n".join([*play.said, *result.summary])
        assert may_slip or "Traceback" not in text, text
        return Result(text, json.loads(json.dumps(result.as_json())), result.reason is None)

    def _variables_by_host(self):
        return self.host_vars

    def _reply(self, title, call):
        call = json.loads(json.dumps(asdict(call)))
        if "file" in call:
            return {"error": self.on_hook(title, call["host"], call)}
        name = self.host_vars[call["fence_of"] or call["host"]]["quorate_state_dir"].rpartition("/")[2]
        if call["fence_of"]:
            state = call["arguments"]["state"]
            return {} if state == "validate" else self._watched("fence", self._switch)(name, state)
        machine = self.machines[name]
        if machine.on and not machine.cut and call["module"] == "ansible.builtin.get_url":
            return self.on_download(name, call["arguments"])
        if machine.on and not machine.cut:
            boot = str(machine.boots)
            with patch.object(agent, "boot_id", lambda: boot), patch.object(stamp, "boot_id", lambda: boot):
                reply = json.dumps(agent.handle(json.loads(call["arguments"]["request"]), PROVIDERS))
            if machine.on and not machine.cut:
                return {"reply": base64.b64encode(reply.encode())}
        return Silence("No route to host")

    def _switch(self, host, state):
        if not self.fence_works:
            return {"failed": True, "msg": "Connection timed out"}
        self.fenced += [host] if state == "off" else []
        (self.power_off if state == "off" else self.world.power_on)(host)
        return {"state": state}

    def power_off(self, host):
        self.world.power_off(host)

    def _wired(self):
        apply = orders._apply

        def call(provider, order):
            machine = self.machines[provider.request.state_dir.rpartition("/")[2]]
            if not machine.on or machine.fault or order["op"] in machine.failing:
                error = machine.failing.get(order["op"], machine.fault or "the power is off")
                raise QuorateError(error) if isinstance(error, str) else error
            return apply(provider, order)

        stack = ExitStack()
        stack.enter_context(patch.dict(PROVIDERS, model=lambda: provider_in(self.world)))
        if not hasattr(apply, "watched"):  # a run may start inside another's event
            stack.enter_context(patch.object(orders, "_apply", self._watched("provider", call)))
            stack.enter_context(patch.object(SqliteStore, "commit", self._watched("ledger", SqliteStore.commit)))
            stack.enter_context(patch.object(orders, "STOPS_AT_ONCE", 1))
            stack.enter_context(patch("os.fsync"))
        return stack

    def _watched(self, what, function):
        def watched(*arguments):
            detail = arguments[1]["op"] if what == "provider" else what
            self.on_event(f"before {detail}")
            result = function(*arguments)
            self.check()
            self.on_event(f"after {detail}")
            return result

        watched.watched = True
        return watched

    def check(self):
        self.world.tick()

    def at(self, event, action):
        """Call `action` once: at the first event of that name, or at the event with that number."""
        seen = []

        def on_event(what):
            seen.append(what)
            if event in (what, len(seen)):
                self.on_event = lambda what: None
                action()

        self.on_event = on_event
        return seen

    def guests(self):
        """The hosts on which each guest is defined, with its state there."""
        found = defaultdict(dict)
        for host, machine in self.machines.items():
            for guest in machine.guests.values():
                found[guest["definition"]["name"]][host] = guest
        return dict(found)

    def guest(self, name):
        (guest,) = self.guests()[name].values()
        return guest

    def where(self):
        return {name: host for name, copies in self.guests().items() for host, one in copies.items() if one["running"]}

    def table(self, name):
        with connect({"quorate_ledger": str(self.ledger_path)}) as ledger:
            return ledger.read(name).tables[name]


def kill():
    raise Killed


def vm(name, **keys):
    return {"name": name, "vcpus": 1, "memory_mb": 1024, "storage": "nfs", **keys}
