"""The fence module against real agents."""

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.fence import power, validate
from support.cluster import Cluster, instance
from support.voters import Voters

FABRIC = ("fence_scsi is a fabric fence agent", "leaves it running", "use an agent that switches the power off")

TASKS = """
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ wrong.options }}"}
  register: refused
  ignore_errors: true
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ right.options }}"}
  delegate_to: h1
  register: first
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ right.options }}"}
  register: second
- quorate.cluster.fence: {agent: fence_ipmilan, options: "{{ hostvars.h3.quorate_fence.options }}", state: on}
- ansible.builtin.assert:
    that: [refused is failed, first is changed, first.state == 'off', second is not changed]
"""


def test_ipmi_switches_just_the_named_host(make_lab):
    lab = make_lab(libvirt=False)
    lab.cut("h1", "h2")
    lab.power_off("h3")
    play = lab.folder / "fence.yml"
    play.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": yaml.safe_load(TASKS)}]))
    wrong = lab.fence("h2", works=False)

    outcome = lab.play(play, "-vvv", variables={"right": lab.fence("h2"), "wrong": wrong}).succeeded()

    assert [lab.powered(host) for host in lab.hosts] == [True, False, True]
    assert "fence_ipmilan could not switch the power off" in outcome.output
    assert "DeprecationWarning: 'pipes'" not in outcome.output
    assert lab.bmc_password not in outcome.output
    assert wrong["options"]["password"] not in outcome.output


def test_a_value_reaches_a_real_agent_exactly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a=b #c", "ends in a space ", '"quoted"']
    for name in names:
        assert power("fence_dummy", {"status_file": name}, "on") == {"state": "on", "changed": True}
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)


@pytest.mark.parametrize("agent", ["fence_scsi", "fence_mpath", "fence_brocade", "fence_sanbox2"])
def test_a_fabric_agent_is_refused(agent):
    with pytest.raises(QuorateError, match=f"{agent} is a fabric fence agent"):
        validate(agent, {})


@pytest.mark.parametrize("agent", ["fence_ipmilan", "fence_redfish", "fence_apc", "fence_virsh"])
def test_a_power_agent_is_accepted(agent):
    """Each only prints its metadata."""
    assert validate(agent, {}) is None


def test_the_real_fence_sbd_is_known_by_its_metadata_and_needs_its_disks():
    """With none named, sbd itself is not run."""
    with pytest.raises(InputError, match="devices: is missing; name SBD's disks"):
        validate("fence_sbd", {})


def test_a_wrapper_does_not_hide_a_fabric_agent(tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text('#!/bin/sh\nexec /usr/sbin/fence_mpath "$@"\n')
    wrapper.chmod(0o755)
    with pytest.raises(QuorateError, match="wrapper is a fabric fence agent"):
        validate(str(wrapper), {})


def test_instance_jobs_refuse_a_fabric_agent(tmp_path):
    with Cluster(tmp_path, hosts=2, quorate_instances=[instance("db", home="h1")]) as cluster:
        cluster.play("place").succeeded()
        cluster.hosts["h1"].crash()
        cluster.host_vars["h1"]["quorate_fence"] = {"agent": "fence_scsi"}
        for job in ("evacuate", "restore"):
            for mode in (["--check"], []):
                assert not cluster.play(job, *mode, target="h1").failed(*FABRIC).artifact["changed"]
        assert not cluster.hosts["h2"].running()


def test_a_failover_refuses_a_fabric_agent_before_the_vote(tmp_path):
    voters = Voters(tmp_path)
    voters.write("n1", "serving-db")
    voters.play("master_init").succeeded()
    voters.silence("n1")
    voters.host_vars["n1"]["quorate_fence"] = {"agent": "fence_scsi"}
    record = voters.state("n2") / "vote.json"
    before = record.read_text()
    for mode in (["--check"], []):
        voters.play("master_failover", *mode).failed("n1 cannot be fenced", *FABRIC, "quorate_confirm_fenced=n1")
    assert record.read_text() == before and voters.serving() == ["n1"]
