"""The job and the three modules under real Ansible. The hosts are this machine, and probe it on loopback."""

import json
import sys

import pytest
import yaml

from support import playbook
from support.checkout import ROOT
from support.networks import open_and_closed_port


@pytest.fixture
def ports():
    with open_and_closed_port() as ports:
        yield ports


def write_inventory(folder, hosts, voters=(), **variables):
    variables = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, **variables}
    groups = {"quorate_hosts": {"hosts": hosts, "vars": {"quorate_ledger": f"{folder}/ledger.db"}}}
    if voters:
        groups["quorate_voters"] = {"hosts": voters}
    path = folder / "inventory.json"
    path.write_text(json.dumps({"all": {"vars": variables, "children": groups}}))
    return path


def run_tasks(folder, inventory, tasks, **variables):
    play = folder / "play.yml"
    play.write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    return playbook.run(play, inventory, folder=folder, variables=variables)


AFTER_THE_JOB = """
- {quorate.cluster.coordinate_info: {near: h3}, register: known}
- ansible.builtin.assert:
    that:
      - known.nodes | map(attribute='Node') | first == 'h3'
      - known.nodes | quorate.cluster.nearest('h3') | sort == ['arbiter', 'h1', 'h2']
      - known.datacenters | map(attribute='Datacenter') | list == ['b', 'default']
"""


def test_the_job_measures_beside_a_dead_host(tmp_path, ports):
    open_port, closed = ports
    dead = {"ansible_connection": "ssh", "ansible_host": "127.0.0.1", "ansible_port": closed}
    hosts = {"dead": dead, "h1": {}, "h2": {}, "h3": {"quorate_host": {"zone": "b"}}}
    voters = {"arbiter": {"quorate_probe": {"address": "127.0.0.1", "port": str(open_port)}}}
    inventory = write_inventory(tmp_path, hosts, voters, ansible_port=closed)

    trial = playbook.run("coordinates", inventory, "--check", "-e", "quorate_probe_peers=2", folder=tmp_path)
    assert trial.succeeded().artifact["error"]["pairs"] > 3  # the first round gave a chain, and the second added to it
    assert "Would write 4 updates" in trial.output
    assert not (tmp_path / "ledger.db").exists()

    done = playbook.run("coordinates", inventory, folder=tmp_path).succeeded()
    assert "4 of 5 hosts have a coordinate" in done.output
    assert "Relative error on 1 held-out pair" in done.output
    assert "[WARNING]" not in done.output
    assert [done.artifact[key] for key in ("job", "complete", "changed")] == ["coordinates", True, True]
    assert [(f["kind"], f["subject"]) for f in done.artifact["findings"]] == [
        ("host_unknown", "dead"),
        ("isolated", "dead"),
    ]
    assert done.artifact["unreachable"] == [sorted(["dead", peer]) for peer in ("arbiter", "h1", "h2", "h3")]
    run_tasks(tmp_path, inventory, yaml.safe_load(AFTER_THE_JOB)).succeeded()


def test_a_refusal_comes_before_any_probe_and_sets_the_artifact(tmp_path):
    inventory = write_inventory(tmp_path, {"h1": {}, "h2": {"quorate_probe": {"prot": 22}}})
    refused = playbook.run("coordinates", inventory, folder=tmp_path).failed("quorate_probe of h2", "mean port?")
    assert (refused.artifact["complete"], refused.artifact["changed"]) == (False, False)


MODULES = """
- quorate.cluster.rtt_info: {peers: [n1, localhost, "127.0.0.1:{{ closed }}"], count: "2"}
  register: probed
- ansible.builtin.assert:
    that:
      - probed.samples | map(attribute='source') | list == ['localhost', 'localhost']
      - probed.samples[0].target == 'n1' and probed.samples[0].rtt_ms >= 0
      - probed.unreached == ['127.0.0.1:' ~ closed]
      - probed.samples | quorate.cluster.fit_coordinates | length == 2

- {quorate.cluster.coordinate: {coordinates: "{{ updates }}"}, check_mode: true, register: trial}
- {quorate.cluster.coordinate: {updates: "{{ updates }}", batch_size: 2, max_batches: 2}, register: part}
- {quorate.cluster.coordinate: {updates: "{{ updates }}", batch_size: 2, max_batches: 2}, register: rest}
- {quorate.cluster.coordinate: {node: N1, coord: "{{ updates[1].Coord }}"}, register: same}
- {quorate.cluster.coordinate: {node: ghost, coord: "{{ updates[1].Coord }}"}, register: ghost, ignore_errors: true}
- {quorate.cluster.coordinate_info: {index: "{{ rest.index }}", wait: 100ms, near: n6}, register: waited}
- {quorate.cluster.coordinate_info: {wait: 1, timeout: 1}, register: twice, ignore_errors: true}
- {quorate.cluster.coordinate: {node: [n0, n2], state: absent}}
- {quorate.cluster.coordinate_info: {index: "{{ rest.index }}", nodes: [n0, N1], segment: ""}, register: newer}
- ansible.builtin.assert:
    that:
      - trial is changed and trial.written == 7 and trial.index == 1
      - "[part.written, part.batches, part.discarded, rest.written, rest.discarded] == [4, 2, 3, 3, 0]"
      - same is not changed and same.index == rest.index
      - ghost is failed and 'does not hold ghost' in ghost.msg
      - waited.timed_out and waited.nodes == updates | reverse | list
      - twice.msg is search('timeout is another name for wait')
      - not newer.timed_out and newer.nodes == [updates[1]]
"""


def test_the_modules_and_the_filters_examples(tmp_path, ports):
    open_port, closed = ports
    hosts = {f"n{number}": {"quorate_probe": {"address": "127.0.0.1", "port": open_port}} for number in range(7)}
    flat = {"Error": 0.5, "Adjustment": 0, "Height": 0}
    updates = [{"Node": f"n{n}", "Segment": "", "Coord": {"Vec": [n / 1000] * 8, **flat}} for n in range(7)]
    tasks = yaml.safe_load(MODULES)
    for name in ("fit_coordinates", "rtt", "nearest"):
        tasks += yaml.safe_load(yaml.safe_load((ROOT / f"plugins/filter/{name}.yml").read_text())["EXAMPLES"])

    outcome = run_tasks(tmp_path, write_inventory(tmp_path, hosts), tasks, updates=updates, closed=closed)

    assert "[WARNING]: Discarded 3 coordinate updates" in outcome.succeeded().output
