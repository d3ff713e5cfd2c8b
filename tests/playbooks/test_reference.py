"""ansible-doc shows everything public, and the examples of the reference and the manual run."""

import json
import subprocess

import pytest
import yaml

from support import manual, reference
from support.checkout import ROOT
from support.cluster import Cluster, instance
from support.playbook import BIN, environment


def ansible_doc(folder, kind, names):
    command = [BIN / "ansible-doc", "--json", "--type", kind, *(reference.PREFIX + name for name in names)]
    done = subprocess.run(command, env=environment(folder), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    shown = json.loads(done.stdout)
    return [shown[reference.PREFIX + name] for name in names]


@pytest.mark.parametrize("kind", reference.KINDS)
def test_each_plugin_has_options_examples_and_returns(tmp_path, kind):
    for shown in ansible_doc(tmp_path, kind, reference.names(kind)):
        assert shown["doc"]["description"] and shown["examples"].strip()
        assert shown["doc"]["options"] or kind == "lookup"
        assert shown["return"] or kind == "inventory"


def test_each_role_is_described(tmp_path):
    for shown in ansible_doc(tmp_path, "role", reference.ROLES):
        assert shown["entry_points"]["main"]["description"] and shown["entry_points"]["main"]["options"]


def from_page(name, words):
    (text,) = [text for text in manual.blocks(ROOT / "docs" / f"{name}.md", "yaml") if words in text]
    return yaml.safe_load(text)


def from_reference(kind, *names):
    return [task for name in names for task in reference.described(kind, name)["examples"]]


def test_the_examples_run(tmp_path):
    variables = {
        "samples": [{"source": "kvm1", "target": "kvm2", "rtt_ms": 1}],
        "quorate_groups": {"db": {"policy": "anti-affinity"}},  # the lookup knows no group of the ledger's
    }
    tasks = [
        *from_reference("filter", *reference.names("filter")),
        *from_reference("lookup", *reference.names("lookup")),
        *from_page("status", "register: pending"),
        *from_page("status", "register: spark"),
        *from_reference("module", "fleet_info", "cluster_status_info", "server_group_info"),
        {"ansible.builtin.add_host": {"name": "{{ item }}"}, "loop": ["kvm1", "kvm2"]},
        *from_reference("module", "coordinate"),
    ]
    plays = [
        *from_page("placement", "plan_placement"),
        *from_page("server-groups", "import_playbook"),
        {"hosts": "h1", "gather_facts": False, "vars": variables, "tasks": tasks},
    ]
    (tmp_path / "examples.yml").write_text(yaml.safe_dump(plays))
    with Cluster(tmp_path, quorate_instances=[instance("db", count=2, groups=["db"])]) as cluster:
        cluster.play(tmp_path / "examples.yml").succeeded()
        assert len(set(cluster.where().values())) == 2
