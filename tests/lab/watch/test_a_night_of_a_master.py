"""PostgreSQL dies under the watcher, and then its host under real ansible-rulebook. Nobody types a command."""

import json

from lab.harness import wait_until
from lab.harness.lab import TOOLS
from lab.harness.watcher import Watcher
from lab.master.database import DATA, Database
from lab.watch.notices import Notices

from support.cluster import instance


class Rulebook(Watcher):
    HAS_HEALED = "heal: "

    def command(self):
        program = TOOLS / "rulebook/bin/ansible-rulebook"
        assert program.exists(), "run tests/lab/install.sh"
        return [program, "--rulebook", "quorate.cluster.heal"]


def test_a_night_of_a_master(make_lab):
    lab = make_lab(libvirt=False)
    database, notices = Database(lab), Notices(lab.folder)
    # All that a copy of the inventory would lose: group_vars, relative paths, and the name that owns the instance.
    beside = {"quorate_master": lab.vars.pop("quorate_master"), "quorate_heal": {"grace": 3}}
    beside |= {"quorate_ledger": "ledger.db", "quorate_hooks": {"notify": notices.hook.name}}
    beside |= {"quorate_provider": "process", "quorate_instances": [instance("worker", home="h1", storage="local")]}
    (lab.folder / "group_vars").mkdir()
    (lab.folder / "group_vars/all.json").write_text(json.dumps(beside))
    lab.play("master_init").succeeded()
    lab.play("place").succeeded()
    database.start_writing()

    def has_failed_over(old):
        (new,) = wait_until(lambda: [host for host in database.address_holders() if host != old], "a new master", 180)
        database.await_writes()
        assert database.primaries() == [new] and not database.lost_rows(new)
        return new

    with Watcher(lab) as watcher:
        kill = f"pid=$(head -1 {DATA}/postmaster.pid); kill -KILL $pid $(pgrep -P $pid)"
        watcher.after(lambda: lab.on("h1", kill), "h1 port 5432 is closed", "heal exited")
        second = has_failed_over("h1")
    assert lab.powered("h1") and len(notices.all()) == 1

    lab.job("master_rejoin", target="h1").succeeded()
    lab.on("h1", "kill -KILL $(pgrep -xf 'sleep 3600')")
    with Rulebook(lab):
        assert lab.on("h1", "pgrep -xf 'sleep 3600'", check=False).stdout
        lab.power_off(second)
        wait_until(lambda: notices.of_fence(second), "the notice", 180)
        has_failed_over(second)
    assert lab.times_fenced(second) <= 1 and [path.name for path in lab.folder.glob("**/quorate/*.db")] == []
