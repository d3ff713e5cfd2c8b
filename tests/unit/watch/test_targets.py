"""What is probed of an inventory. `ssh -G` is real, and nothing is sent."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Transport
from ansible_collections.quorate.cluster.plugins.plugin_utils.watch.targets import read_targets

VOTER = {"groups": {"quorate_voters": ["a"]}}
DATABASE = {**VOTER, "quorate_master": {"name": "db", "service": "postgresql", "address": "192.0.2.50/24"}}


def read(**variables):
    own = {"inventory_hostname": "a", "ansible_host": "192.0.2.1", "ansible_ssh_args": "-F none", **variables}
    targets, unprobed = read_targets({"a": Variables(own)}, Transport("ssh", None))
    return unprobed["a"] if unprobed else [(target.address, target.port) for target in targets]


@pytest.mark.parametrize(
    ("variables", "found"),
    [
        ({}, [("192.0.2.1", 22)]),
        ({"ansible_port": "2222", "ansible_host": "[2001:db8::1]"}, [("2001:db8::1", 2222)]),
        (DATABASE, [("192.0.2.1", 22), ("192.0.2.1", 5432), ("192.0.2.50", 5432)]),
        (
            {**DATABASE, "quorate_watch_ports": "22, 5433,"},
            [("192.0.2.1", 22), ("192.0.2.1", 5433), ("192.0.2.50", 5433)],
        ),
        ({**DATABASE, "quorate_voter": {"witness": True}}, [("192.0.2.1", 22)]),
        ({**DATABASE, "groups": {}}, [("192.0.2.1", 22)]),
        (
            {**VOTER, "quorate_master": {"service": "systemd", "unit": "clock", "address": "192.0.2.50/24"}},
            [("192.0.2.1", 22), ("192.0.2.50", 22)],
        ),
        ({"ansible_connection": "local"}, "its connection is local"),
        ({"ansible_connection": "local", "quorate_watch_ports": 8000}, [("192.0.2.1", 8000)]),
        ({"ansible_ssh_common_args": "-J bastion"}, "behind a proxy"),
        ({"ansible_ssh_extra_args": "-o ProxyCommand='ssh -W %h:%p bastion'"}, "behind a proxy"),
        ({"ansible_ssh_common_args": "-J bastion", "quorate_watch_ports": [9100]}, [("192.0.2.1", 9100)]),
        ({"ansible_ssh_common_args": "-o NoSuchOption=1"}, "ssh does not take its options"),
        ({"quorate_watch_ports": []}, "quorate_watch_ports is empty"),
        ({"ansible_host": "no..name"}, "its name does not resolve"),
    ],
)
def test_targets(variables, found):
    assert read(**variables) == found


def test_an_alias_of_ssh_is_followed(tmp_path):
    (tmp_path / "config").write_text("Host alias\n  HostName 192.0.2.7\n  Port 2200\nHost far\n  ProxyJump bastion\n")
    options = f"-F {tmp_path}/config"
    assert read(ansible_host="alias", ansible_ssh_args=options) == [("192.0.2.7", 2200)]
    assert read(ansible_host="far", ansible_ssh_args=options) == "behind a proxy"


def test_a_bad_port_is_named():
    with pytest.raises(InputError, match=r"quorate_watch_ports\[a\]: 70000 is too large"):
        read(quorate_watch_ports=[22, 70000])
