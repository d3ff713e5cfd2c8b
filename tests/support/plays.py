"""A play without Ansible, for tests that answer a job's calls themselves."""

import os

from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Context, Transport


class PlainPlay:
    """All hosts have the same variables."""

    transport = Transport("ssh", None)

    def __init__(self, groups, variables):
        self.groups, self._variables = groups, variables
        self.left_out, self.said = set(), []

    @property
    def variables(self):
        return self.variables_of("localhost")

    def variables_of(self, host):
        return Variables({**self._variables, "inventory_hostname": host})

    def members(self, group):
        return sorted(set().union(*self.groups.values()) if group == "all" else self.groups.get(group, ()))

    require = members

    def has(self, host):
        return host not in self.left_out

    def context(self, job):
        return Context(job, self, False, os.getpid(), self.said.append, self.said.append)


def finish(job, answer=None):
    """The job's result, with each of its calls given to `answer`."""
    replies = None
    while True:
        try:
            calls = job.send(replies).calls
        except StopIteration as end:
            return end.value
        replies = [answer(call) for call in calls]
