"""Jobs as AWX runs them: ansible-runner, the example project and credentials, survey answers as text, etcd over TLS."""

import shutil
from itertools import count
from pathlib import Path

import ansible_runner
import pytest

from support.awx import EXAMPLES, inject, load
from support.cluster import Cluster, instance
from support.etcd import EtcdCluster
from support.playbook import Outcome, environment

FENCE_PASSWORD = "p{{ a }}ss 'word"
TEMPLATES = {template["name"]: template for template in load("templates.yml")["job_templates"]}


class Awx:
    def __init__(self, cluster, credentials):
        self._cluster, self._credentials, self._jobs = cluster, credentials, count(1)

    def launch(self, job, answers=None, check=False, **injected):
        """Each job has a folder of its own. A question that is not answered arrives as empty text."""
        number, template = next(self._jobs), TEMPLATES[f"Quorate {job}"]
        folder = self._cluster.folder / f"job-{number}"
        shutil.copytree(EXAMPLES, folder / "project")
        survey = {question["variable"]: "" for question in template["related"].get("survey_spec", {}).get("spec", ())}
        assert set(answers or ()) <= set(survey)
        meta = {"awx_job_id": number, "awx_job_template_name": template["name"], "awx_inventory_name": "KVM hosts"}
        settings = {name: value for name, value in environment(folder).items() if "CALLBACK" not in name}
        runner = ansible_runner.run(
            private_data_dir=str(folder),
            playbook=template["playbook"],
            inventory=str(shutil.copy(self._cluster.inventory(), folder)),
            extravars=survey | (answers or {}) | meta | injected,
            envvars=settings | self._credentials,
            cmdline="--check -vvv" if check else "-vvv",
            quiet=True,
        )
        events = list(runner.events)
        (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
        for secret in ("QUORATE_FENCE_PASSWORD", "QUORATE_ETCD_PASSWORD"):
            assert self._credentials[secret][:8] not in str(events)
        return Outcome(runner.rc, "\n".join(event["stdout"] for event in events), stats["artifact_data"]["quorate"])


@pytest.fixture
def etcd(tmp_path):
    with EtcdCluster(tmp_path / "etcd", members=1, tls=True, flags=["--bcrypt-cost=4"]) as server:
        yield server


def test_check_approve_run_and_evacuate(tmp_path, etcd):
    password = etcd.enable_users({"awx": ["/quorate/default/"]})
    files = {name: Path(path).read_text() for name, path in etcd.certificates.items()}
    credentials = inject("Quorate etcd", tmp_path, username="awx", password=password, **files)
    credentials |= inject("Quorate fence", tmp_path, username="admin", password=FENCE_PASSWORD)
    members = [instance("web", count=2, groups="web")]
    variables = {"quorate_groups": {"web": {"policy": "anti-affinity"}}, "quorate_instances": members}

    with Cluster(tmp_path, quorate_ledger=etcd.address, **variables) as cluster:
        heard = tmp_path / "heard-by-the-agent"
        for host in cluster.host_vars.values():
            fence = host["quorate_fence"]
            agent = Path(fence["agent"]).with_name("listening-fence")
            agent.write_text(f"#!/bin/sh\ntee {heard} | {fence['agent']}\n")
            agent.chmod(0o755)
            fence["agent"] = str(agent)
            fence["options"]["password"] = "{{ lookup('env', 'QUORATE_FENCE_PASSWORD') }}"
        awx = Awx(cluster, credentials)

        awx.launch("place", quorate_ledger=str(cluster.ledger)).failed("AWX throws away")
        awx.launch("place", awx_workflow_job_name="Quorate place").failed("job slices")
        assert not cluster.running()
        placed = awx.launch("place", {"quorate_allow_partial": "no"}).succeeded().artifact
        first = cluster.where()
        assert (placed["job"], placed["complete"], placed["plan"]["assignments"]) == ("place", True, first)

        # A workflow hands the check's artifact to the run, as a variable.
        answers = {"quorate_target": f"{first['web-1']}\r\n {first['web-2']}\r\n", "quorate_waive": "web\n"}
        workflow = {"awx_workflow_job_name": "Quorate drain with approval"}
        checked = awx.launch("drain", answers, check=True, **workflow).succeeded().artifact
        assert cluster.where() == first
        drained = awx.launch("drain", answers, quorate=checked, **workflow).succeeded().artifact
        assert drained["plan"]["assignments"] == checked["plan"]["assignments"] == cluster.where()
        assert drained["plan"]["waived"] == ["web"]

        (last,) = set(cluster.where().values())
        awx.launch("restore", {"quorate_target": ", ".join(first.values())}).succeeded()
        cluster.hosts[first["web-1"]].cut()
        saved = awx.launch("evacuate", {"quorate_target": first["web-1"]}).succeeded().artifact
        assert saved["plan"]["assignments"] == {"web-1": last}
        assert cluster.where() == first | {"web-1": last}
        assert f"password={FENCE_PASSWORD}\n" in heard.read_text()
