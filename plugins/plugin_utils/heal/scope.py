"""What `heal`, `pause` and `resume` have to work with: hosts, voters, or both."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...module_utils.errors import InputError
from ...module_utils.ledger.holder import Holder
from ..config import checks, table
from ..config.identity import inventory_names
from ..config.variables import Variables
from ..engine.job import Context
from ..state.connect import connect
from ..state.heal.stores import LedgerStore, Store, VoterStore
from ..state.waiting import holder_of


class Scope(NamedTuple):
    context: Context
    hosts: list[str]
    voters: list[str]  # none if they have no master
    variables: Variables  # of the first of them
    holder: Holder

    @contextmanager
    def store(self) -> Iterator[Store]:
        if self.hosts:
            with connect(self.variables) as ledger:
                yield LedgerStore(ledger)
        else:
            yield VoterStore(self.context.play)


def read_scope(context: Context) -> Scope:
    play = context.play
    hosts, voters = (play.require(group) if play.members(group) else [] for group in table.GROUPS_OF_A_CLUSTER)
    of_voters = {host: play.variables_of(host) for host in voters}
    if not any(map(table.MASTER.is_set, of_voters.values())):
        voters = []
    if not (hosts or voters):
        lack = f"the group {table.HOSTS_GROUP} is missing or empty, and no voter has quorate_master"
        raise InputError("inventory", f"{lack}; put your hosts in it, and check -i")
    variables = play.variables_of((hosts or voters)[0])
    if outside := {host: of_voters[host] for host in voters if host not in hosts}:
        checks.check_names(outside, context.job, context.warn)
        own = [table.CLUSTER, *((table.HEAL,) if table.HEAL.is_set(next(iter(outside.values()))) else ())]
        checks.require_alike({variables.host: variables, **outside}, own)
    holder = holder_of(variables, context.job, inventory_names(variables).name, context.pid)
    return Scope(context, hosts, voters, variables, holder)
