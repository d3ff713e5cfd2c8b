"""A play without Ansible, for tests that answer a job's calls themselves."""

import os

from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Context, Transport


class PlainPlay:
    transport = Transport("ssh", None)

    def __init__(self, groups, variables, host_vars=None):
        self.groups, self._variables = groups, variables
        self._host_vars = host_vars or {}
        self.left_out, self.said = set(), []

    @property
    def variables(self):
        return self.variables_of("localhost")

    def variables_of(self, host):
        return Variables({**self._variables, **self._host_vars.get(host, {}), "inventory_hostname": host})

    def members(self, group):
        return sorted(set().union(*self.groups.values()) if group == "all" else self.groups.get(group, ()))

    require = members

    def has(self, host):
        return host not in self.left_out

    def context(self, job, check=False):
        return Context(job, self, check, os.getpid(), self.said.append, self.said.append)


def finish(job, answer=None, titled=False):
    """The job's result, with each of its calls given to `answer`, and the round's title too if it is `titled`."""
    replies = None
    while True:
        try:
            round_ = job.send(replies)
        except StopIteration as end:
            return end.value
        replies = [answer(round_.title, call) if titled else answer(call) for call in round_.calls]
