import pytest

from support.playbook import run
from support.sources import list_inventory, store_fleet, write_files

HOSTS = {"kvm-1": {"zone": "a", "rack": "r1"}, "kvm2": {}}
INSTANCES = {
    "db1": {"host": "kvm-1", "groups": ["db", "eu west"], "project": "shop", "address": "192.0.2.7"},
    "web1": {"host": "kvm2", "address": "192.0.2.8", "image": "{{ 6 * 7 }}"},
    "mail": {"host": "kvm2"},
}


@pytest.fixture
def site(tmp_path):
    """The ledger is named once, for the jobs and for the plugin."""

    def write(instances=INSTANCES, files=None, **options):
        if instances:
            store_fleet({"quorate_ledger": str(tmp_path / "prod.db"), "quorate_cluster": "prod"}, HOSTS, instances)
        shared = {"quorate_cluster": "prod", "quorate_ledger": f"{tmp_path}/{{{{ quorate_cluster }}}}.db"}
        source = {"plugin": "quorate.cluster.instances", **options}
        every = {"group_vars/quorate_hosts.yml": shared, "quorate.yml": source, **(files or {})}
        write_files(tmp_path / "inventory", every)
        return tmp_path

    return write


def groups_of(listing):
    return {name: sorted(group["hosts"]) for name, group in listing.items() if "hosts" in group}


def test_instances_get_their_host_and_their_groups_beside_the_users_own_inventory(site):
    own = {"web1": {"ansible_host": "web.example.org"}, "mx.example.org": {"quorate_instance": {"name": "mail"}}}
    folder = site(
        files={
            "hosts.yml": {"quorate_hosts": {"hosts": dict.fromkeys(HOSTS)}, "mine": {"hosts": own}},
            "host_vars/web1.yml": {"vmhost": "by hand"},
        },
        host_variable="vmhost",
        compose={"gib": "quorate_current.memory_mb // 1024"},
        keyed_groups=[{"key": "quorate_current.rack", "prefix": "rack"}],
        groups={"second": "vmhost == 'kvm2'"},
    )
    outcome = list_inventory(folder).succeeded()
    others, variables = ["mx.example.org", "web1"], outcome.artifact["_meta"]["hostvars"]
    assert groups_of(outcome.artifact) == {
        "quorate_hosts": ["kvm-1", "kvm2"],
        "quorate_instances": ["db1", *others],
        **{
            f"quorate_{name}": ["db1"] for name in ("host_kvm_1", "group_db", "group_eu_west", "zone_a", "project_shop")
        },
        **dict.fromkeys(("quorate_host_kvm2", "quorate_project_default", "mine", "second"), others),
        "rack_r1": ["db1"],
    }
    db1 = variables["db1"]
    assert (db1["vmhost"], db1["quorate_current_host"], db1["ansible_host"]) == ("kvm-1", "kvm-1", "192.0.2.7")
    assert (int(db1["gib"]), variables["web1"]["ansible_host"]) == (2, "web.example.org")
    assert "host_vars set vmhost for 1 of the instances, such as web1" in outcome.output


def test_the_cache_serves_until_a_play_refreshes_it_and_its_values_stay_text(site, tmp_path):
    options = {"cache": True, "cache_plugin": "jsonfile", "cache_connection": str(tmp_path / "cache")}
    options |= {"hostname": "quorate_current.name ~ '.lan'", "group_prefix": ""}
    list_inventory(site(**options)).succeeded()
    site({"web1": {**INSTANCES["web1"], "host": "kvm-1"}}, **options)
    story = """
- hosts: web1.lan
  gather_facts: false
  tasks:
    - ansible.builtin.debug: {msg: "cached: {{ quorate_current_host }} {{ quorate_current.image }}"}
    - ansible.builtin.meta: refresh_inventory
    - ansible.builtin.debug: {msg: "fresh: {{ quorate_current_host }} {{ quorate_current.image }}"}
"""
    write_files(tmp_path, {"story.yml": story})
    output = run(tmp_path / "story.yml", "inventory", folder=tmp_path).succeeded().output
    assert "cached: kvm2 {{ 6 * 7 }}" in output and "fresh: kvm-1 {{ 6 * 7 }}" in output
    assert groups_of(list_inventory(tmp_path).artifact)["host_kvm_1"] == ["db1.lan", "web1.lan"]


def test_before_the_first_job_it_warns_and_makes_no_ledger(site):
    folder = site(instances=None)
    assert "There is no ledger at" in list_inventory(folder).succeeded().output
    assert not (folder / "prod.db").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"ledger": "other.db", "require_ledger": True}, "does not exist"),
        ({"host_varible": "vmhost"}, "did you mean host_variable?"),
        ({"hostname": "quorate_current.host"}, "mail and web1 would both be called kvm2"),
    ],
)
def test_a_bad_source_is_refused(site, options, words):
    list_inventory(site(**options)).failed(words)
