"""A simulated cluster whose hosts or guests are also the voters of masters, which live in memory too."""

from ansible_collections.quorate.cluster.plugins.module_utils.encoding import decoded, encoded
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Call, Silence

from . import world
from .simulation import Simulation


class VotingCluster(Simulation):
    """The first voter is each master. A voter is off while its host or guest is, and runs its guard when it boots."""

    def __init__(self, folder, voters, hosts=3, masters=("db",), **variables):
        declared = [{"name": name, "service": "systemd", "unit": name} for name in masters]
        super().__init__(folder, hosts, **variables)
        self.masters = {name: world.World.founded(voters) for name in masters}
        self.groups = {"quorate_voters": list(voters)}
        self.vars["master"] = declared
        self.voter_vars = {voter: {} for voter in voters if voter not in self.machines}
        self.reachable = set()  # the hosts to which voters can connect
        self.fewest_up = len(voters)
        self.masters_lost = []  # voters that went down while they served
        self._boots, self._placed = {}, set()

    def serving(self, name="db"):
        self.check()
        return [host.name for host in self.masters[name].hosts.values() if host.serving]

    def check(self):
        super().check()
        for voter in self.groups["quorate_voters"]:
            boot = self._boot_of(voter)
            if self._boots.setdefault(voter, boot) != boot:
                self._boots[voter] = boot
                for master in self.masters.values():
                    self._switch_voter(master, voter, on=boot is not None)
        up = [host.on for host in next(iter(self.masters.values())).hosts.values()]
        self.fewest_up = min(self.fewest_up, sum(up))

    def _boot_of(self, voter):
        if voter in self.machines:
            return self.machines[voter].boots if self.machines[voter].on else None
        self._placed.update(self.where())
        return "runs" if voter in self.where() or voter not in self._placed else None

    def _switch_voter(self, master, voter, on):
        host = master.hosts[voter]
        self.masters_lost += [voter] * host.serving
        answers = {name: its.record for name, its in master.hosts.items() if its.on and name not in master.silent}
        master.hosts[voter] = world.run_guard(host.booted(), answers) if on else host.switched_off()

    def _variables_by_host(self):
        return {**self.voter_vars, **self.host_vars}

    def _reply(self, title, call):
        if isinstance(call, Call) and call.module == "_heal":
            return self._keep_record(call)
        if not (isinstance(call, Call) and call.module == "_voter"):
            return super()._reply(title, call)
        self.check()
        replies = [self._vote(call.host, decoded(text)) for text in call.arguments["requests"]]
        return Silence("timed out") if "silent" in replies[0] else {"replies": list(map(encoded, replies))}

    def _keep_record(self, call):
        self.check()
        return next(iter(self.masters.values())).keep_record(call)

    def _vote(self, voter, request):
        order = request["order"]
        if order["op"] == "reach":
            return {"open": [host for host, _port in order["endpoints"] if host in self.reachable]}
        return self.masters[request["settings"]["name"]].deliver(voter, order)
