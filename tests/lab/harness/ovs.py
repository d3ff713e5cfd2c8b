"""Open vSwitch on a host, with the datapath that needs no kernel module."""

from .lab import Lab

_START = """
mkdir -p /run/openvswitch /var/lib/openvswitch /var/log/openvswitch
database=/var/lib/openvswitch/conf.db
[[ -e $database ]] || ovsdb-tool create $database /usr/share/openvswitch/vswitch.ovsschema
ovsdb-server $database --remote=punix:/run/openvswitch/db.sock --pidfile --log-file --detach
ovs-vsctl --no-wait init
/usr/lib/openvswitch-switch/ovs-vswitchd --pidfile --log-file --detach
"""


def add_bridge(lab: Lab, host: str, name: str) -> None:
    """A bridge with no uplink. Open vSwitch does not start at boot, so call this again after a power cycle."""
    if lab.on(host, "test -e /run/openvswitch/ovs-vswitchd.pid", check=False).returncode:
        lab.on(host, _START)
    lab.on(host, f"ovs-vsctl --timeout 120 --may-exist add-br {name} -- set bridge {name} datapath_type=netdev")
    lab.on(host, ["ip", "link", "set", name, "up"])
