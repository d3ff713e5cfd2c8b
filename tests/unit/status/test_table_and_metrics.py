import os
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import read
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.findings import KINDS, with_fixes
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.metrics import metrics_text
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.output import publish
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.table import WIDTH, status_text
from support.invented import finding, seeded_fleet

ODD = 'k"v\\m{3}'
FLEET = read(
    {
        "hosts": {
            "kvm10": {"vcpus": 4, "memory_mb": 8192, "state": "unknown"},
            "kvm2": {"vcpus": 4, "memory_mb": 9216, "reserved_memory_mb": 1024, "disk_gb": 100, "rack": "r1"},
            ODD: {"vcpus": 4, "memory_mb": 8192, "unmanaged": {"memory_mb": 2048}},
        },
        "instances": {
            "db": {"vcpus": 2, "memory_mb": 4096, "disk_gb": 30, "host": "kvm2"},
            "web": {"vcpus": 2, "memory_mb": 2048, "disk_gb": 50, "host": "kvm2", "storage": "nfs", "state": "stopped"},
            "lost": {"vcpus": 1, "memory_mb": 1024, "host": "kvm10"},
        },
    }
)
FINDINGS = [finding("group_broken", "g10"), finding("group_broken", "g9"), finding("host_unknown", "kvm10")]
MASTERS = {"pg": {"outcome": "agreed", "master": "kvm2", "silent": ["kvm10"], "dissenting": []}}


def test_the_table_shows_assigned_sizes_over_what_is_usable():
    text = status_text(FLEET, [], MASTERS, [{"instance": "big", "reason": "no room"}], {})
    assert [re.split(r"\s{2,}", line) for line in text.splitlines()[1:4]] == [
        [ODD, "up", "-", "25% of 8 GiB", "0% of 16", "0 GiB", "-"],
        ["kvm2", "up", "r1", "75% of 8 GiB", "25% of 16", "30% of 100 GiB", "db, web(stopped)"],
        ["kvm10", "unknown", "-", "13% of 8 GiB", "6% of 16", "0 GiB", "lost"],
    ]
    assert "Master of pg: kvm2 (agreed; silent: kvm10)" in text and "big: no room" in text
    assert text.endswith("No findings.")


def test_findings_come_gravest_first_and_each_with_a_fix():
    fixed = with_fixes([finding("newly_invented", "x"), *FINDINGS])
    assert [one["subject"] for one in fixed] == ["kvm10", "g9", "g10", "x"]
    text = status_text(FLEET, fixed, {}, [], {})
    assert all(one["message"] in text and one["mend"] in text for one in fixed)


def test_the_table_of_a_large_fleet_is_short_and_starts_with_what_needs_a_look():
    large = seeded_fleet(300)
    large["hosts"][250]["state"] = "down"
    findings = [finding("overcommitted", f"kvm{number}") for number in range(260, 300)]
    lines = status_text(read(large), findings, {}, [], {}).splitlines()
    assert lines[1].startswith("kvm251 ") and max(map(len, lines)) <= WIDTH
    assert any("200 more hosts" in line for line in lines) and any("20 more;" in line for line in lines)


def test_prometheus_reads_the_same_figures_in_base_units():
    text = metrics_text("c", FLEET, FINDINGS, {"membersDown": True}, MASTERS, 1234, {})
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert all(sample.labels.pop("cluster") == "c" for sample in samples)
    value = {(sample.name.removeprefix("quorate_"), *sample.labels.values()): sample.value for sample in samples}
    assert len(value) == len(samples), "node_exporter refuses a series that comes twice"
    expected = {
        ("status_timestamp_seconds",): 1234,
        ("host_usable_memory_bytes", "kvm2"): 8 * 2**30,
        ("host_assigned_memory_bytes", ODD): 2 * 2**30,
        ("host_assigned_disk_bytes", "kvm2"): 30 * 2**30,
        ("host_usable_disk_bytes", "kvm10"): None,
        ("host_usable_vcpus", "kvm2"): 16,
        ("host_state", "kvm10", "unknown"): 1,
        ("host_instances", "kvm10", "running"): 0,
        ("host_instances", "kvm10", "unknown"): 1,
        ("host_unrestartable_instances", "kvm2"): 1,
        ("finding", "host_unknown", "kvm10"): 1,
        ("master_agreed", "pg"): 1,
        ("member_state_rollup", "membersDown"): 1,
        **{("findings", kind): {"group_broken": 2, "host_unknown": 1}.get(kind, 0) for kind in KINDS},
    }
    assert {key: value.get(key) for key in expected} == expected


def test_a_report_replaces_its_file_whole_and_keeps_its_mode_and_link(tmp_path):
    target, link = tmp_path / "new folder" / "status.prom", tmp_path / "link"
    link.symlink_to(target)
    publish(link, "old", "quorate_metrics")
    target.chmod(0o640)
    with target.open() as reader:
        publish(link, "new", "quorate_metrics")
        assert reader.read() == "old"
    assert (link.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)
    assert os.listdir(target.parent) == [target.name]


@pytest.mark.parametrize(("path", "words"), [(".", "not a plain file"), ("file/below", "cannot be written")])
def test_a_path_that_cannot_hold_a_report_is_named(tmp_path, path, words):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"quorate_report: .*{words}"):
        publish(tmp_path / path, "text", "quorate_report")
