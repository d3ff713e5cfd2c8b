"""The user's own tasks, and an INI inventory as people type it."""

import shlex

from support.cluster import Cluster

INVENTORY = """\
[quorate_hosts]
{hosts}

[guests]
0815 quorate_instance="{{'flavor': 'small', 'storage': 'nfs', 'spec': {{'command': 'sleep 3600'}}}}"

[quorate_hosts:vars]
quorate_provider=Process
quorate_ledger={ledger}
quorate_host={{"vcpus": "8", "memory": "8 GB", "storage": "nfs", "rack": ""}}
quorate_flavors={{"small": {{"vcpus": "1", "memory": "1g"}}}}
quorate_hooks={{"maintain": "maintain.yml"}}
quorate_max_batch=
"""

MAINTAIN = """\
- name: Count the visit
  ansible.builtin.shell: echo {{ inventory_hostname }} {{ quorate_batch | join }} >>{{ inventory_dir }}/visits
- name: Fail at the second
  ansible.builtin.fail:
    msg: dpkg was interrupted
  when: lookup('file', inventory_dir ~ '/visits').splitlines() | length == 2
"""


def test_a_rolling_run_that_fails_is_finished_by_the_next(tmp_path):
    with Cluster(tmp_path, hosts=2) as cluster:
        keys = ("ansible_connection", "ansible_python_interpreter", "quorate_state_dir")
        hosts = [
            " ".join([name, *(f"{key}={shlex.quote(own[key])}" for key in keys)])
            for name, own in cluster.host_vars.items()
        ]
        inventory = tmp_path / "site" / "hosts.ini"
        inventory.parent.mkdir()
        inventory.write_text(INVENTORY.format(hosts="\n".join(hosts), ledger=cluster.ledger), newline="\r\n")
        (tmp_path / "site" / "maintain.yml").write_text("- import_tasks: steps.yml")
        (tmp_path / "site" / "steps.yml").write_text(MAINTAIN)

        cluster.play("place", inventory=inventory).succeeded()
        cluster.play("rolling", inventory=inventory).failed("The maintain hook failed", "dpkg was interrupted")
        outcome = cluster.play("rolling", inventory=inventory).succeeded()

        first, second, again = (tmp_path / "site" / "visits").read_text().splitlines()
        assert {first, second} == {"h1 h1", "h2 h2"}
        assert again == second
        assert outcome.artifact["plan"]["complete"]
        assert cluster.where().keys() == {"0815"}
