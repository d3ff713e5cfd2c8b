"""The pause, the notices, what status shows, and the record that holds them."""

import json

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils import register
from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.heal import read_heal
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.heal.record import parse
from support.checkout import ROOT


def kinds(sim, job="status", **variables):
    return [one["kind"] for one in sim.play(job, **variables).artifact["findings"]]


@pytest.mark.parametrize(("job", "options"), [("status", {}), ("master_check", {"hosts": 0, "voters": list("abc")})])
def test_a_pause_and_a_silent_watcher_are_findings(night, job, options):
    sim = night(**options)
    assert kinds(sim, job) == [] and sim.play(job).artifact["heal"]["outcome"] == "well"
    sim.play("pause", check=True, reason="new switch").succeeded(changed=True)
    assert kinds(sim, job) == []
    for changed in (True, False):
        sim.play("pause", reason="new switch").succeeded(changed=changed)
    sim.play(job, fail_on_findings="heal_paused").failed("new switch")
    for changed in (True, False):
        sim.play("resume").succeeded(changed=changed)
    sim.wait(301)
    assert kinds(sim, job) == ["watcher_silent"] and kinds(sim, job, heal={"max_silence": 0}) == []
    sim.heal(check=True)
    assert kinds(sim, job) == ["watcher_silent"]
    sim.heal()
    assert kinds(sim, job) == []


def test_nothing_is_done_until_the_pause_ends(night):
    sim = night()
    sim.play("pause", reason="new switch", until="2 H").succeeded()
    sim.cut("h1")
    sim.fall("web2")
    assert "new switch" in sim.heal().succeeded(changed=False).text
    sim.wait(7200)
    sim.heal().succeeded(changed=True)


def test_a_pause_holds_for_an_inventory_with_other_groups(night):
    sim = night(voters=list("abc"))
    for giver, taker in ((None, ["quorate_voters"]), (["quorate_voters"], None)):
        sim.play("pause", reason="upgrade", groups=giver).succeeded()
        assert sim.heal(groups=taker).artifact["outcome"] == "paused"
        sim.play("resume").succeeded(changed=True)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({}, "quorate_reason: is not set"),
        ({"reason": "x", "until": 30}, "has no unit"),
        ({"reason": "x", "until": "2027-03-01 06:00"}, "has no time zone"),
        ({"reason": "x", "until": "2020-03-01T06:00Z"}, "coming year"),
        ({"reason": "x", "until": "tomorrow"}, "is no time"),
    ],
)
def test_a_pause_with_bad_input_is_refused(night, variables, words):
    night(1).play("pause", **variables).failed(words, changed=False)


def test_a_pause_may_end_at_a_time(night):
    assert "until 2027-03-01 05:00 UTC" in night(1).play("pause", reason="x", until="2027-03-01 06:00+01:00").text


def test_settings_as_people_type_them():
    typed = {"grace": "1.5 Min", "window": "7200", "restarts": "2", "max_fences": None, "max_age": "1d"}
    settings = read_heal(Variables({"quorate_heal": typed}))
    assert settings[:5] == (90, None, 7200, 2, 86400)
    assert [settings.fences_for(hosts) for hosts in (1, 7, 8, 100)] == [1, 1, 2, 25]


@pytest.mark.parametrize(
    "typed", [{"grace": 0}, {"grace": "10 ms"}, {"window": 0}, {"restart": 1}, {"max_fences": "25%"}]
)
def test_bad_settings_are_told_of_and_nothing_is_done(night, typed):
    sim = night()
    sim.cut("h1")
    for _ in range(2):
        sim.heal(heal=typed).failed("quorate_heal", next(iter(typed)), changed=False)
    assert len(sim.notices) == 1 and not sim.fenced


def test_a_trouble_is_told_again_if_the_hook_failed_or_if_it_returns(night):
    sim = night()
    sim.machines["h1"].fault, sim.notify_error = "libvirtd is down", "no mail server"
    sim.heal().failed("no mail server")
    sim.notify_error = None
    sim.finish(sim.start(), sim.start(), sim.start())
    assert len(sim.notices) == 1 and "heal_needs_person" in kinds(sim)
    sim.machines["h1"].fault = None
    sim.heal().succeeded()
    assert kinds(sim) == []
    sim.machines["h1"].fault = "libvirtd is down"
    sim.heal().failed()
    assert len(sim.notices) == 2


def test_a_run_that_finds_the_lease_taken_leaves_its_time_and_ends_no_trouble(night):
    sim = night()
    sim.fall("web1", "ioerror")
    sim.heal().failed()
    sim.wait(400)
    place = sim.start("place")
    sim.until_round(place, "claim")
    place.is_killed = place.is_remote = True
    assert "as far as it could look" in sim.heal().succeeded().text
    assert "heal_needs_person" in kinds(sim)
    sim.wait(60)
    sim.heal().failed()
    assert len(sim.notices) == 1


def test_the_metrics(night):
    sim = night()
    sim.play("pause", reason="x")
    sim.play("status", metrics=str(sim.folder / "m.prom"))
    lines = [line for line in (sim.folder / "m.prom").read_text().splitlines() if line.startswith("quorate_heal")]
    assert [float(line.split()[1]) for line in lines] == [pytest.approx(sim.now, abs=10), 1, 0]


@pytest.mark.parametrize(
    ("record", "words", "is_mended"), [({"format": 1}, "resume", True), ({"format": 2}, "newer", False)]
)
def test_a_record_that_cannot_be_read_stops_it(night, record, words, is_mended):
    sim = night()
    with connect({"quorate_ledger": str(sim.ledger_path)}) as ledger:
        ledger.swap("heal", {"record": record}, {})
    sim.cut("h1")
    sim.heal().failed(words)
    assert not sim.fenced and "heal_needs_person" in kinds(sim)
    assert sim.play("resume").ok == sim.heal().ok == is_mended


def test_a_voters_share_refuses_older_ballots_and_survives(tmp_path):
    def order(op, number=0, value=None):
        return register.handle(
            {"op": op, "state_dir": str(tmp_path), "ballot": {"number": number, "run": "r"}, "value": value}
        )

    order("accept", 2, "two")
    order("promise", 4)
    order("accept", 3, "three")
    assert (order("read")["value"], order("promise", 1)["promised"]["number"]) == ("two", 4)
    for content, words in (("{", "damaged"), ('{"format": 2}', "newer")):
        (tmp_path / "heal.json").write_text(content)
        with pytest.raises(QuorateError, match=words):
            order("accept", 9)


def test_the_first_format_opens(tmp_path):
    (tmp_path / "heal.json").write_bytes((ROOT / "tests/formats/heal-1.json").read_bytes())
    value = register.handle({"op": "read", "state_dir": str(tmp_path)})["value"]
    record = parse(json.loads(json.dumps(value)), "the sample")
    assert (record["pause"]["reason"], record["fences"][0]["host"], record["last"]["verdict"]) == (
        "new switch",
        "a",
        "healed",
    )
