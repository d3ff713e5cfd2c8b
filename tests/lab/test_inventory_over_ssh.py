from support.sources import list_inventory, store_fleet, write_files
from support.sshd import sshd


def test_the_inventory_plugin_reaches_a_ledgers_host_as_the_inventory_says(tmp_path):
    store_fleet({"quorate_ledger": str(tmp_path / "ledger.db")}, {"kvm1": {}}, {"db1": {"host": "kvm1"}})
    with sshd(tmp_path) as connection:
        files = {
            "hosts": f"keeper port_of_keeper={connection['ansible_port']}",
            "host_vars/keeper.yml": {**connection, "ansible_port": "{{ port_of_keeper }}"},
            "quorate.yml": {"plugin": "quorate.cluster.instances", "ledger": f"keeper:{tmp_path}/ledger.db"},
        }
        write_files(tmp_path / "inventory", files)
        assert list_inventory(tmp_path).succeeded().artifact["quorate_host_kvm1"]["hosts"] == ["db1"]
