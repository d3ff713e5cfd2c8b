from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import canonical
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.records import (
    facts_of,
    instance_entry,
    new_instance,
)

GUEST = {"vcpus": 1, "memory_mb": 64, "disk_gb": 0, "storage": "nfs", "arch": None, "needs": []}
GUEST |= {"cpu_features": ["aes", "sse4.2"], "immovable": None, "cold_only": None}


def test_cpu_features_come_out_of_a_record_as_a_list_with_those_asked_for():
    record = new_instance("uuid", "h1", None) | {"facts": facts_of(GUEST)}
    assert instance_entry("a", record)["cpu_features"] == ["aes", "sse4.2"]
    record["keys"] = {"cpu_features": ["avx", "aes"]}
    assert instance_entry("a", record)["cpu_features"] == ["aes", "avx", "sse4.2"]
    assert canonical.requests({"a": record["facts"]}, None, "adopt")["a"]["cpu_features"] == ["aes", "sse4.2"]
