import json
from pathlib import Path

from support.playbook import run

PLAYS = Path(__file__).parent / "plays"


def test_groups_are_created_listed_and_deleted(tmp_path):
    variables = {
        "quorate_ledger": str(tmp_path / "ledger.db"),
        "quorate_groups": {"declared": {"policy": "anti-affinity"}},
        "quorate_quotas": {"frozen": {"server_groups": 0}},
        "quorate_flavors": {"small": {"vcpus": 1, "memory": "2 GB"}},
    }
    inventory = tmp_path / "inventory.json"
    inventory.write_text(json.dumps({"quorate_hosts": {"hosts": {"kvm1": None}, "vars": variables}}))
    run(PLAYS / "server_groups.yml", inventory, folder=tmp_path).succeeded()
