"""What `prepare` does to a host's files, and how it chooses packages and daemons."""

from xml.etree import ElementTree

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.prepare import definitions, packages, services, trust
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.storage.mounts import Mount

NFS = {"type": "nfs", "server": "nas", "export": "/srv/nfs", "path": "/srv/guests", "options": []}


def peer(name, key, **keys):
    return {"name": name, "address": "192.0.2.11", "settings": {}, "host_keys": [key], "root_key": key, **keys}


@pytest.fixture(autouse=True)
def no_names(monkeypatch):
    monkeypatch.setattr("socket.getaddrinfo", lambda *arguments, **keys: [])


def test_keys_are_added_once_and_a_reinstalled_hosts_replace_its_old_ones(tmp_path):
    theirs = 'from="192.0.2.12" ssh-ed25519 LIMITED by hand\n'
    (tmp_path / "authorized_keys").write_text(theirs.replace("\n", "\r\n"))
    peers = [peer("h1", "ssh-ed25519 OLD"), peer("h2", "ssh-ed25519 LIMITED")]
    assert list(trust.authorize(tmp_path, peers, check=True)) == ["let root log in from h1"]
    assert "OLD" not in (tmp_path / "authorized_keys").read_text()
    for changes in (1, 0):
        assert len(list(trust.authorize(tmp_path, peers, check=False))) == changes
        assert len(list(trust.know_hosts(tmp_path, peers[:1], check=False))) == changes
    for keep in (trust.authorize, trust.know_hosts):
        assert list(keep(tmp_path, [peer("h1", "ssh-ed25519 NEW")], check=False))
    assert (tmp_path / "authorized_keys").read_text() == f"{theirs}ssh-ed25519 NEW quorate:h1\n"
    assert (tmp_path / "known_hosts").read_text() == "192.0.2.11,h1 ssh-ed25519 NEW quorate:h1\n"


def test_a_host_that_is_not_reached_by_ssh_needs_no_trust(tmp_path):
    over_tls = peer("h1", "ssh-ed25519 KEY", settings={"migration_uri": "qemu+tls://h1/system"})
    assert list(trust.know_hosts(tmp_path, [over_tls], check=False)) == list(tmp_path.iterdir()) == []


def test_root_gets_a_key_beside_one_that_has_a_passphrase(tmp_path):
    trust.shell.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "passphrase", "-f", f"{tmp_path}/id_ed25519"], 60
    ).check()
    assert list(trust.make_root_key(tmp_path, check=False)) == [f"make the key {tmp_path}/id_ecdsa"]
    assert trust.root_key(tmp_path).startswith("ecdsa-") and list(trust.make_root_key(tmp_path, check=False)) == []


def test_packages_by_family():
    assert "qemu-block-extra" in packages.needed(packages.family_of("linuxmint", "ubuntu debian"), "x86_64", ["rbd"])
    assert "nfs-utils" in packages.needed(packages.family_of("rocky", "rhel centos fedora"), "aarch64", ["nfs"])
    with pytest.raises(Refusal, match="it runs arch"):
        packages.family_of("arch", "")


def units(**states):
    names = [f"{daemon}.{kind}" for daemon in ("libvirtd", *services._MODULAR) for kind in ("service", "socket")]
    return {name: states.get(name.replace(".", "_"), services.Unit(exists=True)) for name in names}


def test_a_host_keeps_the_kind_of_daemon_that_it_runs():
    running = services.Unit(True, True, True)
    assert services.to_enable(units())[:2] == ["virtqemud.service", "virtstoraged.service"]
    assert services.to_enable(units(libvirtd_socket=running)) == ["libvirtd.service"]
    assert services.to_enable(units(libvirtd_socket=running, libvirtd_service=running._replace(active=False))) == []


def test_a_pool_that_would_clash_or_hide_files_is_refused(tmp_path):
    def difference(name, **changes):
        existing = {"nfs": ElementTree.fromstring(definitions.pool_xml("nfs", NFS | {"options": ["hard"]}))}
        return definitions.difference(name, ElementTree.fromstring(definitions.pool_xml(name, NFS | changes)), existing)

    assert difference("nfs") is difference("more", export="/more", path="/srv/more") is None
    assert "has the server nas" in difference("nfs", server="other")
    assert "is libvirt's pool nfs already" in difference("again", path="/srv/again")
    assert "would hide libvirt's pool nfs" in difference("outer", export="/outer", path="/srv")

    pool = NFS | {"path": str(tmp_path)}
    assert definitions.obstacle("nfs", pool, {}) is None
    (tmp_path / "web.qcow2").touch()
    assert "such as web.qcow2" in definitions.obstacle("nfs", pool, {})
    assert definitions.obstacle("nfs", pool, {str(tmp_path): Mount("NAS:/srv/nfs/", "nfs4")}) is None
    assert "other:/x is mounted" in definitions.obstacle("nfs", pool, {str(tmp_path): Mount("other:/x", "nfs4")})
