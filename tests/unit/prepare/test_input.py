"""`quorate_pools`, and the secrets' UUIDs."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.prepare.declared import read_pools
from ansible_collections.quorate.cluster.plugins.plugin_utils.prepare.secrets import choose_uuids

KEY = "AQBvaBFZAAAAABAA9VHgwCg3rWn8fMaX8KL01A=="
NFS = {"type": "nfs", "server": "nas", "export": "/srv/nfs", "path": "/srv/guests"}
RBD = {"type": "rbd", "pool": "vms", "monitors": ["192.0.2.1", "[2001:db8::1]:3300"], "user": "libvirt", "key": KEY}


def read(**pools):
    return read_pools(pools, "quorate_pools", {})


def test_pools_as_people_type_them():
    typed = {
        "type": " NFS",
        "server": "NAS ",
        "export": "/srv/nfs/",
        "path": "/srv//guests\r\n",
        "options": "hard, ac,",
    }
    assert read(a=typed) == read(a=NFS | {"options": ["hard", "ac"]})
    typed = {
        "monitors": "192.0.2.1, [2001:DB8::1]:3300,",
        "user": "client.libvirt",
        "key": f"{KEY}\n",
        "secret_uuid": "",
    }
    assert read(a=RBD | typed) == read(a=RBD)
    assert read(a=RBD)["a"]["monitors"] == [{"name": "192.0.2.1", "port": None}, {"name": "2001:db8::1", "port": 3300}]


@pytest.mark.parametrize(
    ("pools", "said"),
    [
        ({"local": NFS}, "another name"),
        ({"a": NFS | {"type": None}}, "it has no type"),
        ({"a": NFS | {"path": None}}, "it has no path"),
        ({"a": NFS | {"pth": "/x"}}, "path"),
        ({"a": NFS | {"server": "nas:/srv"}}, "a.server"),
        ({"a": NFS | {"options": ["rw'/>"]}}, "no mount option"),
        ({"a": NFS, "b": NFS | {"path": "/srv/guests/b"}}, "lies in the pool a"),
        ({"a": RBD | {"key": None}}, "both user and key"),
        ({"a": RBD | {"key": KEY[:20]}}, "is not a Ceph key"),
        ({"a": RBD | {"user": KEY}}, "holds a key"),
        ({"a": RBD | {"secret_uuid": KEY}}, "is not a UUID"),
        ({"a": RBD | {"monitors": [KEY]}}, "a.monitors"),
        ({"a": RBD | {"monitors": ["mon:70000"]}}, "no valid port"),
    ],
)
def test_bad_input_is_named_and_shows_no_key(pools, said):
    with pytest.raises(InputError) as error:
        read(**pools)
    assert said in str(error.value) and KEY[4:16] not in str(error.value)


def test_a_new_host_gets_the_secret_uuid_that_the_others_have():
    def chosen(**found):
        declared = {host: read(ceph=RBD) for host in ("h1", "h2", "h3")}
        choose_uuids(declared, {host: {"ceph": uuid} for host, uuid in found.items()})
        return {pools["ceph"]["secret_uuid"] for pools in declared.values()}

    assert len(chosen()) == 1 and chosen() == chosen() and chosen(h2="theirs") == {"theirs"}
    with pytest.raises(Refusal, match="one on h1, other on h2"):
        chosen(h1="one", h2="other")
