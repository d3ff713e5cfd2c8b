"""The schedules of `schedules`, with a client that commits while the runs go on.

A log is a number, since no two logs part unless a commit is lost. No run here accepts a loss.
"""

from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import standby_names

from .schedules import Explorer, Schedule
from .world import World


class LostCommit(AssertionError):
    pass


def _scenario(servers, witnesses, synchronous):
    world = World.founded(servers, witnesses, synchronous=synchronous)
    voters, members = servers + witnesses, {"members": world.members}
    jobs = [("failover", voters, members)] * 3 + [("failover", voters, {**members, "candidate": "b"})]
    return world, [*jobs, ("switchover", voters, members), ("check", voters, members)]


def synchronous():
    return [
        *(_scenario("abc", "vw", rule) for rule in ("ANY 1 (*)", "FIRST 1 (a, b, c)", "a, c")),
        _scenario("abc", "", "ANY 1 (*)"),
        _scenario("abcd", "w", "ANY 2 (*)"),
    ]


def asynchronous():
    """A standby that streams keeps up, so only one that has not streamed since its boot can lack a commit."""
    return [_scenario("ab", "w", ""), _scenario("abc", "vw", "")]


def lagging():
    """Standbys that streamed once, and then fell behind, as a check has seen."""
    world, jobs = _scenario("abc", "", "")
    members = {name: {"max_lag": 5} for name in "abc"}
    world.edit("a", position=10)
    world.play("check")
    return [(world, [(kind, voters, {**more, "members": members}) for kind, voters, more in jobs])]


class CommitExplorer(Explorer):
    def _schedule(self, chance, hosts):
        return _CommitSchedule(self, chance, hosts)


class _CommitSchedule(Schedule):
    def play(self, nodes):
        self.acknowledged = self._state("a").position
        if self.chance.random() < 0.3:
            self._power_cut(self.chance.choice(self.names[1:]))
        if self.chance.random() < 0.7:
            self._commit()
        self._accident()
        super().play(nodes)

    def _accident(self):
        super()._accident()
        if self.chance.random() < 0.3:
            self._commit()

    def _state(self, name):
        return self.values[self.hosts[name]]

    def _commit(self):
        master = next((host for host in map(self._state, self.names) if host.serving), None)
        if not master:
            return
        standbys = [host for host in map(self._state, self.names) if host.on and host.record.follows == master.name]
        if master.synchronous:
            count, names = standby_names.parse(master.synchronous)
            listed = [host for host in standbys if host.name in names or "*" in names]
            if len(listed) < count:
                return
            standbys = self.chance.sample(listed, count)  # the others may be cut off
        elif master.record.epoch > 1 or master.record.promises:
            return  # what is committed while the standbys are repointed may be lost, as the summary says
        self.acknowledged = master.position + 1
        self.explorer.events["commits"] += 1
        for host in (master, *standbys):
            self.hosts[host.name] = self.explorer._host(host._replace(position=self.acknowledged, streamed=True))

    def _set(self, name, number):
        was = self._state(name)
        super()._set(name, number)
        if self._state(name).serving > was.serving:
            self.explorer.events["takeovers"] += name != "a" and not self._state("a").on
            if was.position < self.acknowledged:
                raise LostCommit(name, self.acknowledged, [self._state(host) for host in self.names])
