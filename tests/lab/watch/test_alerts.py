"""The manual's alert rules under the real promtool, on the metrics that `status` writes of a simulated cluster."""

import copy
import json
import subprocess

import pytest
import yaml

from support.checkout import ROOT
from support.night import Night
from support.simulation import vm
from support.voting_cluster import VotingCluster

RULES = ROOT / "docs/examples/prometheus/alerts.yml"
MINUTES = 300


def firing(folder, metrics, expected, at=MINUTES, is_fresh=True):
    """Prometheus has scraped these metrics each minute."""
    series = [line.rpartition(" ") for line in metrics.splitlines() if not line.startswith("#")]
    inputs = [
        {
            "series": name,
            "values": f"0+{60 * is_fresh}x{MINUTES}" if "status_timestamp" in name else f"{value}+0x{MINUTES}",
        }
        for name, _space, value in series
    ]
    samples = [{"labels": f'{{alertname="Quorate{name}"}}', "value": 1} for name in expected]
    query = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{at}m",
        "exp_samples": samples,
    }
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": [query]}
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [test]}))
    done = subprocess.run(["promtool", "test", "rules", folder / "test.yml"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(expected)


@pytest.fixture
def sim(memory_path):
    with Night(memory_path, hosts=2, instances=[vm("web", home="h2")]).running() as night:
        yield night


def test_each_alert_fires_on_its_fault_and_none_on_a_sound_cluster(sim, tmp_path):
    subprocess.run(["promtool", "check", "rules", RULES], check=True, capture_output=True)
    seen = set()

    def expect(*alerts, of=sim, at=MINUTES, is_fresh=True, **variables):
        of.play("status", metrics=str(tmp_path / "metrics"), **variables)
        seen.update(firing(tmp_path, (tmp_path / "metrics").read_text(), alerts, at, is_fresh))

    seen |= firing(tmp_path, "up 1", ["StatusMissing"])
    sim.play("place").succeeded()
    expect("HealNeverRan")
    sim.play("heal").succeeded()
    expect()
    expect("StatusStale", is_fresh=False)
    expect("WatcherSilent", heal={"max_silence": 0.000001})
    sim.play("pause", reason="new switches").succeeded()
    expect(at=200)
    expect("HealPaused")
    sim.play("resume").succeeded()

    sim.power_off("h2")
    sim.play("evacuate", target="h2").succeeded()
    expect("HostFenced", "NoSpareCapacity")
    sim.world.power_on("h2")
    sim.play("restore", target="h2").succeeded()
    sim.guest("web").update(running=False, condition={"state": "stopped", "reason": "crashed"})
    sim.play("heal", heal={"restarts": 0}).failed()
    expect("HealNeedsPerson", at=1)
    expect("HealNeedsPerson", "InstanceDown")
    sim.play("start").succeeded()
    sim.machines["h1"].guests.update(copy.deepcopy(sim.machines["h2"].guests))
    sim.check = lambda: None  # the simulation itself would stop at two copies
    expect("HealNeedsPerson", "RunningTwice", at=1)

    voters = VotingCluster(tmp_path, ["h1", "h2", "h3"])
    voters.masters["db"].edit("h1", serving=False)
    expect("MasterDown", of=voters, at=10)
    assert {f"Quorate{name}" for name in seen} == {
        rule["alert"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]
    }
