"""A client writes without pause through random faults, while an operator fails over, switches over and repairs.

QUORATE_FAULTS is their number, and QUORATE_FAULT_SEED chooses them. `pytest -s` prints the story as it goes.
"""

import os
import random
from collections import Counter

from lab.harness import wait_until
from lab.master import faults
from lab.master.database import DATA, Database

FAULTS = int(os.environ.get("QUORATE_FAULTS") or 3)
SEED = int(os.environ.get("QUORATE_FAULT_SEED") or 1)
SERVERS, WITNESSES = ["h1", "h2", "h3"], ["h4", "h5"]  # so that a majority outlasts the loss of two servers
COMMIT_SECONDS = 20


class Story:
    def __init__(self, lab, dice):
        self.lab, self.dice = lab, dice
        self.database = database = Database(lab)
        self.master = "h1"
        self.may_lose = False  # a run that accepted a loss has acted, and no master has been looked at since
        self.given_up = set()
        self.tally = Counter()
        for host in WITNESSES:
            database.as_postgres(host, f"pg_ctl -D {DATA} -w stop")
            database.sql("h1", f"select pg_drop_replication_slot('{host}')")
            lab.host_vars[host]["quorate_voter"] = {"witness": True}
        lab.vars["quorate_step_timeout"] = 60
        lab.job("master_init").succeeded()
        database.start_writing()

    def strike(self, count):
        """Returns what undoes the faults. The master's comes last, so that it has written past the standbys' faults."""
        standbys = [host for host in SERVERS if host != self.master]
        hits_master = self.dice.random() < 0.7
        undo = []
        for host in [*self.dice.sample(standbys, count - hits_master), *[self.master] * hits_master]:
            fault = self.dice.choice(faults.OF_MASTERS if host == self.master else faults.OF_STANDBYS)
            self._tell(fault.__name__, f"{host}, the master" if host == self.master else host)
            undo.append(fault(self.database, host, self.dice))
        return hits_master, list(filter(None, undo))

    def react(self, master_is_hit):
        job = "master_failover" if master_is_hit else self.dice.choice(["master_switchover"] * 2 + ["master_check"])
        accepts = self.dice.random() < 0.5
        if "quorate_accept_loss" in (self.run(job).artifact["reason"] or "") and accepts:
            self.run(job, accept_loss=True)

    def repair(self, undo):
        """With all servers back, no loss need be accepted."""
        for step in undo:
            step()
        for host in SERVERS:
            if not self.lab.powered(host):
                self.lab.power_on(host)
        for host in SERVERS:
            self.database.guard(host)
        if not self._primaries() or self.database.address_holders() != self._primaries():
            self.run("master_failover").succeeded()
        (self.master,) = self._primaries()
        self.run("master_rejoin", target=[host for host in self.lab.hosts if host != self.master]).succeeded()
        self.database.await_writes()
        wait_until(self._both_stream, "both standbys to stream")

    def run(self, job, **variables):
        outcome = self.lab.job(job, **variables)
        assert "Traceback" not in outcome.output, outcome.output
        facts = outcome.artifact
        ending = "failed" if outcome.code else "changed" if facts["changed"] else "ok"
        self._tell(f"{job}{' accepting loss' * ('accept_loss' in variables)} {ending}", *facts["summary"])
        self.may_lose |= "accept_loss" in variables and facts["changed"]
        primaries = self._primaries()
        assert len(primaries) <= 1, f"two masters: {primaries}"
        if primaries:
            self._check_rows(primaries[0])
        if outcome.code == 0:
            assert primaries == [facts["master"]]
            is_told = "do not complete" in "\n".join(facts["summary"])
            assert is_told or self._ask(primaries[0], "insert into rows values (0)", COMMIT_SECONDS) is not None
        return outcome

    def _check_rows(self, primary):
        lost = self.database.lost_rows(primary) - self.given_up
        assert self.may_lose or not lost, f"acknowledged rows are missing on {primary}: {sorted(lost)}"
        self.given_up |= lost
        self.may_lose = False

    def _ask(self, host, statement, seconds):
        """None if the server does not answer in time, as a frozen one never does."""
        line = f"PGCONNECT_TIMEOUT=5 timeout {seconds} psql -XAtqc '{statement}'"
        done = self.database.as_postgres(host, line, check=False)
        return None if done.returncode else done.stdout.strip()

    def _primaries(self):
        powered = filter(self.lab.powered, SERVERS)
        return [host for host in powered if self._ask(host, "select pg_is_in_recovery()", 10) == "f"]

    def _both_stream(self):
        return (
            self.database.sql(self.master, "select count(*) from pg_stat_replication where state = 'streaming'") == "2"
        )

    def _tell(self, event, *lines):
        self.tally[event] += 1
        print(f"== {event}", *lines, sep="\n", flush=True)


def test_no_acknowledged_row_is_lost_and_no_hanging_commit_goes_untold(make_lab):
    dice = random.Random(SEED)
    story = Story(make_lab(hosts=5, libvirt=False), dice)
    left = FAULTS
    while left:
        count = min(left, dice.choice([1, 2, 2]))
        left -= count
        master_is_hit, undo = story.strike(count)
        story.react(master_is_hit)
        story.repair(undo)
        if dice.random() < 0.2:
            story.master = story.run("master_switchover").succeeded().artifact["master"]
    story.run("master_check").succeeded()
    for host in SERVERS:
        story.database.await_replay(host)
    rows = f"{len(story.database.acknowledged())} rows acknowledged, {len(story.given_up)} lost as accepted"
    print(f"Seed {SEED}: {rows}", dict(story.tally))
