"""A simulated cluster with a clock of its own, on which several runs of heal go on at once, a round at a time."""

import heapq
import itertools
import json
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from ansible_collections.quorate.cluster.plugins.module_utils import register
from ansible_collections.quorate.cluster.plugins.module_utils.encoding import decoded, encoded
from ansible_collections.quorate.cluster.plugins.plugin_utils import jobs
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Hook, Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.result import with_result
from ansible_collections.quorate.cluster.plugins.plugin_utils.state import waiting

from . import world
from .plays import PlainPlay
from .simulation import Result, Simulation

CALL_SECONDS, SSH_TIMEOUT, REACH_SECONDS = 0.4, 10, 2


@dataclass
class Run:
    pid: int
    play: PlainPlay
    job: object
    replies: list | None = None
    result: Result | None = None
    is_killed: bool = False
    is_remote: bool = False  # so nobody sees that it has died
    title: str = ""


class Night(Simulation):
    """A voter is a host, the instance of its name, or else a machine of its own. The first one is the master `db`."""

    def __init__(self, folder, hosts=4, voters=(), synchronous="*", **variables):
        (folder / "notify.yml").touch()
        super().__init__(folder, hosts, hooks={"notify": str(folder / "notify.yml")}, **variables)
        self.now, self.notices, self.notify_error = 1.8e9, [], None
        self.behind_the_controller = set()  # its peers reach them
        self.nameless = set()  # no peer can look their names up
        self.fences = []  # that took a machine's power, each with its time
        self.on_fence = lambda victim: None
        self.master = world.World.founded(voters, synchronous=synchronous) if voters else None
        self.voters, self._guest_boots, self._seen_at = list(voters), {}, dict.fromkeys(voters, self.now)
        if voters:
            self.vars["master"] = {"name": "db", "service": "systemd", "unit": "db"}
        self._runs, self._agenda, self._numbers = {}, [], itertools.count(1)

    @contextmanager
    def running(self):
        """Everything else happens within this."""

        def sleep(seconds):
            self.now += seconds

        def state_of(pid):
            run = self._runs[pid]
            return "ended" if run.result or (run.is_killed and not run.is_remote) else "running"

        with ExitStack() as stack:
            for name, fake in {"time": lambda: self.now, "monotonic": lambda: self.now, "sleep": sleep}.items():
                stack.enter_context(patch(f"time.{name}", fake))
            stack.enter_context(patch.object(waiting, "state_of", state_of))
            stack.enter_context(patch.dict("os.environ", XDG_STATE_HOME=str(self.folder / "state")))
            stack.enter_context(self._wired())
            yield self

    # Time

    def after(self, seconds, action):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._numbers), action))

    def wait(self, seconds):
        end = self.now + seconds
        self.after(seconds, lambda: None)
        self._go_on_until(lambda: self.now >= end)

    def _go_on_until(self, is_over):
        while not is_over():
            due, _, action = heapq.heappop(self._agenda)
            self.now = max(self.now, due)
            action()
            self.check()

    # Runs

    def start(self, job="heal", check=False, groups=None, **variables):
        shared = {f"quorate_{name}": value for name, value in {**self.vars, **variables}.items()}
        own = {voter: {"quorate_fence": {"agent": "fence_test"}} for voter in self.voters if not self._instance(voter)}
        members = {"quorate_hosts": list(self.machines), "quorate_voters": self.voters}
        play = PlainPlay({group: members[group] for group in groups or members}, shared, {**own, **self.host_vars})
        context = play.context(job, check)
        context.pid = next(self._numbers)
        run = self._runs[context.pid] = Run(context.pid, play, with_result(jobs.start, context))
        self.after(0, lambda: self._take_round(run))
        return run

    def finish(self, *runs):
        self._go_on_until(lambda: all(run.result or run.is_killed for run in runs))
        return runs[0].result

    def play(self, job, check=False, **variables):
        return self.finish(self.start(job, check, **variables))

    def heal(self, **variables):
        return self.play("heal", **variables)

    def until_round(self, run, title):
        """Its calls have been made, and it has not read the replies."""
        self._go_on_until(lambda: run.result or title in run.title)
        assert not run.result, run.result.text

    def _take_round(self, run):
        if run.is_killed:
            return
        began = self.now
        try:
            round_ = run.job.send(run.replies)
        except StopIteration as end:
            text = "\n".join([*run.play.said, *end.value.summary])
            assert "Traceback" not in text, text
            run.result = Result(text, json.loads(json.dumps(end.value.as_json())), end.value.reason is None)
            return
        slept, self.now = self.now - began, self.now if round_.calls else began  # others go on while it waits
        run.title, run.replies = round_.title, [self._reply(round_.title, call) for call in round_.calls]
        seconds = max(map(_duration, round_.calls, run.replies), default=slept)
        self.after(seconds, lambda: self._take_round(run))

    # Machines

    def _instance(self, voter):
        return any(one["name"] == voter for one in self.vars.get("instances", ()))

    def _machine_of(self, name):
        return self.machines.get(self.where().get(name) if self._instance(name) else name)

    def is_on(self, name):
        return self.machines[name].on if name in self.machines else self.master.hosts[name].on

    def is_on_the_network(self, name):
        machine = self._machine_of(name)
        is_cut = (machine and machine.cut) or (self.master and name in self.master.silent)
        return self.is_on(name) and not is_cut

    def answers(self, name):
        return self.is_on_the_network(name) and name not in self.behind_the_controller

    def cut(self, name, is_cut=True):
        if name in self.machines:
            self.machines[name].cut = is_cut
        else:
            (self.master.silent.add if is_cut else self.master.silent.discard)(name)

    def power_off(self, name):
        if name in self.machines:
            self.world.power_off(name)
        if name in self.voters:
            self.master.hosts[name] = self.master.hosts[name].switched_off()
        self.check()

    def power_on(self, name):
        was_on = self.is_on(name)
        self.cut(name, False)
        if name in self.machines:
            self.world.power_on(name)
        if name in self.voters and not was_on:
            self._boot_voter(name)

    def _boot_voter(self, name):
        hosts = self.master.hosts
        votes = {peer: its.record for peer, its in hosts.items() if self.is_on_the_network(peer)}
        hosts[name] = world.run_guard(hosts[name].booted(), votes)._replace(streamed=True)

    def fall(self, name, reason="crashed"):
        guest = self.machines[self.where()[name]].guests[self.table("instances")[name]["uuid"]]
        is_frozen = reason in ("panicked", "ioerror", "user")
        state = "stopped" if not is_frozen else "panicked" if reason == "panicked" else "paused"
        guest.update(running=is_frozen, condition={"state": state, "reason": reason})
        self.check()

    def check(self):
        super().check()
        for voter in filter(self._instance, self.voters):
            host = self.where().get(voter)
            if self._guest_boots.setdefault(voter, host) != host and voter in self.guests():
                was_placed, self._guest_boots[voter] = self._guest_boots[voter] or not self.is_on(voter), host
                if was_placed and host:
                    self._boot_voter(voter)
                elif not host:
                    self.master.hosts[voter] = self.master.hosts[voter].switched_off()
        assert len(self.serving()) <= 1, "two masters"

    def serving(self):
        return [host.name for host in self.master.hosts.values() if host.serving] if self.master else []

    # Calls

    def _reply(self, title, call):
        if isinstance(call, Hook) and title == "notify":
            self.notices += [] if self.notify_error else [call.result]
            return {"error": self.notify_error}
        if isinstance(call, Hook):
            return super()._reply(title, call)
        if call.fence_of and call.arguments["state"] == "on":
            self.power_on(call.fence_of)
            return {"state": "on"}
        if call.fence_of:
            return super()._reply(title, call)
        if not self.answers(call.host):
            return Silence("Connection timed out")
        if call.knock:
            return {}
        if call.module == "_heal":
            return {"reply": encoded(self._serve_heal(call.host, decoded(call.arguments["request"])))}
        if call.module == "_voter":
            return {
                "replies": [encoded(self._vote(call.host, decoded(one)["order"])) for one in call.arguments["requests"]]
            }
        return super()._reply(title, call)

    def _switch(self, host, state):
        if self.fence_works and state == "off":
            self._note_fence(host)
        return super()._switch(host, state)

    def _note_fence(self, victim):
        self.on_fence(victim)
        self.fences += [(victim, self.now)] * self.is_on(victim)

    def _serve_heal(self, host, request):
        if "endpoints" in request:
            return self._reach(request["endpoints"])
        shares = self.master.shares
        shares[host] = register.after(shares.get(host, register.blank()), request["order"])
        return shares[host]

    def _reach(self, endpoints):
        found = {"open": [], "closed": [], "unknown": []}
        for host, port in endpoints:
            if host in self.nameless:
                found["unknown"].append(f"{host} port {port}")
            elif host in (*self.machines, *self.voters) and self.is_on_the_network(host):
                found["open"].append(f"{host} port {port}")
        return found

    def _vote(self, voter, order):
        if order["op"] == "reach":
            return self._reach(order["endpoints"])
        if order["op"] == "fence" and order["victims"] and not self.fence_works:
            return {"failed": "Connection timed out"}
        standbys = [one for one in self.voters if one != voter and self.is_on_the_network(one)]
        self.master.tell(voter, standbys=standbys if self.master.hosts[voter].serving else [])
        were_on = {victim: self.is_on(victim) for victim in order.get("victims", ()) if order["op"] == "fence"}
        reply = self.master.deliver(voter, order)
        for victim in (victim for victim in were_on if not {"refused", "failed"} & reply.keys()):
            self.on_fence(victim)
            self.fenced.append(victim)
            self.fences += [(victim, self.now)] * were_on[victim]
            self.power_off(victim)
        if order["op"] == "remember":
            self._seen_at[voter] = self.now
        if reply.get("last_seen"):
            reply["last_seen"]["age"] = self.now - self._seen_at[voter]
        return reply


def _duration(call, reply):
    if isinstance(reply, Silence):
        return call.knock or SSH_TIMEOUT
    asks_peers = not isinstance(call, Hook) and "endpoints" in str(_request_of(call))
    return CALL_SECONDS + REACH_SECONDS * asks_peers


def _request_of(call):
    if call.module == "_voter":
        return [decoded(one)["order"] for one in call.arguments["requests"]]
    return decoded(call.arguments["request"]) if call.module == "_heal" and call.arguments else None
