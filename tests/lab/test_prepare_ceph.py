"""`prepare`'s step for pools, against a real Ceph. Its other steps need systemd, and run on stock hosts."""

import json

from lab.harness.ceph import Ceph

from ansible_collections.quorate.cluster.plugins.plugin_utils.prepare.declared import read_pools
from ansible_collections.quorate.cluster.plugins.plugin_utils.prepare.secrets import choose_uuids
from support.checkout import COLLECTIONS

_STEP = f"""import json, sys
sys.path.insert(0, {str(COLLECTIONS)!r})
from ansible_collections.quorate.cluster.plugins.module_utils.prepare.agent import handle
json.dump(handle(*json.load(sys.stdin)), sys.stdout)"""


def test_an_rbd_pool_starts_once_and_a_wrong_key_leaves_nothing(make_lab):
    lab = make_lab(hosts=1)
    ceph = Ceph(lab)
    key = ceph.admin("ceph auth get-key client.libvirt").strip()
    declared = {"type": "rbd", "pool": "vms", "monitors": lab.controller_address, "user": "client.libvirt", "key": key}

    def prepare(check=False, found=None, **changes):
        pools = read_pools({"ceph": declared | changes}, "quorate_pools", {})
        choose_uuids({"h1": pools}, {"h1": found or {}})
        request = {"step": "pools", "host": "h1", "settings": {}, "pools": pools, "seconds": 60}
        done = lab.on("h1", ["/usr/bin/python3", "-B", "-c", _STEP], stdin=json.dumps([request, ["debian", ""], check]))
        assert key not in done.stdout + done.stderr
        return json.loads(done.stdout)

    def state():
        return lab.on("h1", "virsh -q pool-list --all; virsh -q secret-list").stdout.split()

    assert prepare(found={"ceph": ceph.secret}) == {"changes": []}
    assert (
        "has the pool vms, and quorate_pools says other" in prepare(found={"ceph": ceph.secret}, pool="other")["error"]
    )

    lab.on("h1", f"virsh 'pool-destroy ceph; pool-undefine ceph; secret-undefine {ceph.secret}'")
    assert "does not start" in prepare(key=ceph.admin("ceph-authtool --gen-print-key").strip())["error"]
    assert prepare(check=True) == {"changes": ["define and start the RBD pool ceph (vms)"]} and state() == []
    assert prepare() == {"changes": ["define and start the RBD pool ceph (vms)"]}
    assert prepare() == {"changes": []} and state()[:3] == ["ceph", "active", "yes"]
    lab.on("h1", "virsh vol-create-as ceph disk 1M; virsh pool-destroy ceph")
    assert prepare() == {"changes": ["start the pool ceph"]} and ceph.images() == ["disk"]
