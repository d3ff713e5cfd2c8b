"""A voter that is one of the cluster's own guests is fenced through its host."""

from contextlib import suppress

import pytest

from support.simulation import Killed, kill, vm
from support.voting_cluster import VotingCluster

GUESTS = ["db1", "db2", "db3"]


def cluster(folder, homes=("h1", "h2", "h3"), masters=("db",), storage="nfs"):
    """The master db1 runs on, but nobody hears of it."""
    instances = [vm(name, home=[host], storage=storage) for name, host in zip(GUESTS, homes, strict=True)]
    sim = VotingCluster(folder, GUESTS, 4, masters, instances=instances)
    sim.play("place").succeeded()
    sim.check()
    for master in sim.masters.values():
        master.silent.add("db1")
    return sim


def test_it_is_switched_off_on_its_host_and_does_not_serve_after_its_next_boot(tmp_path):
    sim = cluster(tmp_path, masters=("db", "web"))
    assert "would be switched off on h1" in sim.play("master_failover", check=True).succeeded().text
    assert "db1" in sim.where()
    assert "Fenced db1 through its host" in sim.play("master_failover").succeeded().text
    assert "db1" not in sim.where() and not sim.fenced
    sim.play("start").succeeded()
    assert sim.serving("db") == sim.serving("web") == ["db2"]


def test_its_silent_host_is_fenced_unless_that_shows_a_sign_of_life(tmp_path):
    sim = cluster(tmp_path)
    sim.machines["h1"].cut, sim.reachable = True, {"h1"}
    for check in (True, False):
        sim.play("master_failover", check=check).failed("can still connect", "quorate_confirm=h1", changed=False)
    sim.reachable, sim.fence_works = set(), False
    sim.play("master_failover").failed("The fence of h1 failed", changed=False)
    assert sim.serving() == ["db1"]
    sim.fence_works = True
    assert "evacuate -e quorate_target=h1" in sim.play("master_failover").succeeded().text
    assert (sim.fenced, sim.serving(), sim.table("hosts")["h1"]["state"]) == (["h1"], ["db2"], "down")


def test_a_host_on_which_another_voter_answers_is_not_fenced(tmp_path):
    sim = cluster(tmp_path, homes=("h1", "h1", "h3"))
    sim.machines["h1"].cut = True
    sim.play("master_failover").failed("db2 answers from there", changed=False)


def test_a_degraded_host_is_fenced_only_on_a_persons_word(tmp_path):
    sim = cluster(tmp_path)
    sim.machines["h1"].fault = "libvirtd hangs"
    sim.play("master_failover").failed("h1, which is degraded", "quorate_confirm=h1", changed=False)
    sim.play("master_failover", confirm_fenced="h1").failed("but it is not off", changed=False)
    sim.play("master_failover", confirm="h1").succeeded()
    assert (sim.fenced, sim.serving()) == (["h1"], ["db2"])


@pytest.mark.parametrize("stays_defined", [True, False])
def test_a_guest_that_was_moved_by_hand_to_a_silent_host_is_not_taken_for_off(tmp_path, stays_defined):
    sim = cluster(tmp_path)
    old, new = sim.machines["h1"], sim.machines["h4"]
    uuid, guest = old.guests.popitem()
    new.guests[uuid], new.cut = guest, True
    if stays_defined:
        old.guests[uuid] = guest | {"running": False, "told": {"condition": {"state": "stopped", "reason": "migrated"}}}
    sim.play("master_failover").failed("may run on h4", changed=False)
    new.cut = False
    assert "switched off on h4" in sim.play("master_failover").succeeded().text


def test_a_voter_that_is_no_guest_and_can_be_stopped_needs_no_fence(tmp_path):
    sim = VotingCluster(tmp_path, GUESTS)
    sim.masters["db"].edit("db1", serving=False)
    sim.play("master_failover", confirm="db1").succeeded()
    assert sim.serving() == ["db2"]


def test_an_earlier_fence_is_renewed_or_vouched_for(tmp_path):
    sim = cluster(tmp_path, storage="local")
    sim.power_off("h1")
    sim.play("evacuate", target="h1", confirm_fenced="h1")
    sim.fence_works = False
    sim.play("master_failover").failed("quorate_confirm_fenced=h1")
    assert "The fence of h1 counts" in sim.play("master_failover", confirm_fenced="h1").succeeded().text


def test_the_fence_of_its_old_host_does_not_count_once_it_was_restarted(tmp_path):
    sim = cluster(tmp_path)
    sim.machines["h1"].cut = True
    sim.play("evacuate", target="h1").succeeded()
    assert sim.serving() == ["db1"]  # its guard has let it
    sim.play("master_failover", confirm_fenced="h1").succeeded()
    assert sim.serving() == ["db2"] and "db1" not in sim.where()


@pytest.mark.parametrize("event", range(1, 17))
def test_it_is_found_wherever_a_killed_move_has_left_it(tmp_path, event):
    sim = cluster(tmp_path)
    sim.at(event, kill)
    with suppress(Killed):
        sim.play("migrate", target="db1", destination="h4")
    sim.on_event = lambda what: None
    sim.machines["h4" if event % 2 else "h1"].cut = True
    result = sim.play("master_failover")
    assert sim.serving() == ["db2" if result.ok else "db1"], result.text
    assert result.ok or "nobody can tell" in result.text, result.text


def test_its_own_agent_comes_first(tmp_path):
    sim = cluster(tmp_path)
    sim.voter_vars["db1"] = {"quorate_fence": {"agent": "fence_virsh"}}
    sim.masters["db"].before = lambda host, order: {"failed": "no login"} if order["op"] == "fence" else None
    assert "through its host" in sim.play("master_failover").succeeded().text
    (tmp_path / "other").mkdir()
    sim = cluster(tmp_path / "other")
    sim.voter_vars["db1"] = {"quorate_fence": {"agent": "fence_virsh"}}
    assert "Fenced db1 from db2" in sim.play("master_failover", ledger="etcd://127.0.0.1:1").succeeded().text


def test_only_this_inventorys_guest_of_that_name_is_the_voter(tmp_path):
    sim = cluster(tmp_path)
    sim.play("master_failover", inventory="other").failed("belongs to the inventory main", changed=False)
    sim.voter_vars["db1"] = {"quorate_instance": {"name": "gone"}}
    sim.play("master_failover").failed("quorate_fence[db1]: is not set", changed=False)
    assert sim.serving() == ["db1"]
