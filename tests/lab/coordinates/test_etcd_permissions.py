import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.ledger.store import Denied
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.table import (
    Table,
    stored_coordinates,
)
from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.updates import Update, read_updates
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.etcd import EtcdCluster
from support.networks import entry


def updates(*entries):
    return [Update.of(each, each.node, None) for each in read_updates(entries, "updates")]


def test_full_batches_fit_a_transaction_and_a_user_writes_only_its_own_nodes(tmp_path):
    with EtcdCluster(tmp_path, members=1) as etcd:
        with connect({"quorate_ledger": etcd.address}) as ledger:
            assert Table(ledger).write_all(updates(*(entry(f"west{number}") for number in range(700)))) == 700
            assert len({revision for _, revision in ledger.entries("coordinates").values()}) == 6

        password = etcd.enable_users({"east": ["/quorate/default/coordinates/east"]})
        login = {"username": "east", "password": password}
        with connect({"quorate_ledger": etcd.address, "quorate_etcd": login}) as ledger:
            denial = r'denies the user "east": permission denied.*batch of west1 was not written; 1 updates before'
            with pytest.raises(Denied, match=denial):
                Table(ledger).write(updates(entry("east1", 1), entry("west1", 2)), batch_size=1)
            stored = stored_coordinates(ledger)
    assert entry("east1", 1) in stored and entry("west1") in stored
