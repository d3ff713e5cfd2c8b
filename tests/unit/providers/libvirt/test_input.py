"""`spec` and `quorate_libvirt`, as people type them, and what becomes of them."""

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import addressing, seed, template
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.settings import route

NETWORKS = {"10.0.0.0/8": "br-all", "10.1.0.0/24": "br1", "2001:db8::/64": "br6", "192.168.122.0/24": "virbr0"}


def checked(spec, **instance):
    return LibvirtProvider.check_spec({"image": "base.img", "spec": spec, **instance}, "web", creating=True)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"disks": "20 GB, 1t"}, {"disks": [{"size_gb": 20}, {"size_gb": 1024}]}),
        (
            {"disks": {"size_gb": "5", "shareable": "yes"}},
            {"disks": [{"size_gb": 5, "shareable": True, "format": "raw"}]},
        ),
        ({"nics": "br0"}, {"nics": [{"bridge": "br0"}]}),
        (
            {"nics": {"network": "a", "mac": "52-54-00-AB-00-01"}},
            {"nics": [{"network": "a", "mac": "52:54:00:ab:00:01"}]},
        ),
        ({"firmware": "EFI", "max_vcpus": "4", "disks": None}, {"firmware": "uefi", "max_vcpus": 4}),
        ({"cloud_init": {"packages": ["git"]}}, {"cloud_init": {"user_data": {"packages": ["git"]}}}),
        ({"cloud_init": "no"}, {"cloud_init": False}),
        ({"virt_install_args": ["--tpm default"]}, {"virt_install_args": ["--tpm", "default"]}),
    ],
)
def test_a_spec_has_one_plain_spelling(typed, clean):
    assert checked(typed) == clean == checked(clean)


@pytest.mark.parametrize(
    ("spec", "instance", "words"),
    [
        ({"disk": []}, {}, "did you mean disks"),
        ({"disks": [20]}, {}, r"disks\[0\].size: 20 is not a size"),
        ({"disks": [{"path": "../x"}]}, {}, "not an absolute path"),
        ({"disks": ["1G"] * 25}, {}, "at most 24"),
        ({"disks": ["5G"]}, {"disk_gb": 5}, "leaving no root disk"),
        ({"nics": [{"bridge": "a", "mac": "01:00:5e:00:00:01"}]}, {}, "no unicast MAC"),
        ({"nics": [{"bridge": "a", "network": "b"}]}, {}, "either a bridge or"),
        ({"max_memory_mb": 512}, {"memory_mb": 1024}, "less than memory_mb"),
        ({"virt_install_args": "--graphics vnc,password=hush"}, {}, "they hold a password"),
        ({"virt_install_args": "--name=other"}, {}, "--name cannot be given"),
        ({}, {"image": None}, "nothing to boot from"),
        ({}, {"image": "images/debian.qcow2"}, "is not on the hosts"),
    ],
)
def test_a_bad_spec_is_named(spec, instance, words):
    with pytest.raises(InputError, match=words):
        checked(spec, **instance)


def test_a_host_needs_a_program_only_for_what_uses_it():
    assert LibvirtProvider.needs({"image": "a.img"}) == ["path:a.img"]
    spec = {"virt_install_args": ["--tpm", "default"], "firmware": "uefi", "nics": ["br0"]}
    assert LibvirtProvider.needs({"address": "10.0.0.5", "spec": spec}) == [
        *("bridge:br0", "firmware:uefi", "program:virt-install", "program:xorriso or genisoimage")
    ]


def test_settings_as_people_type_them():
    typed = {"migration_flags": "--Unsafe auto_converge", "pools": {"nfs": "/srv/nfs/"}, "shutdown_timeout": "30"}
    clean = {"migration_flags": ["auto-converge", "unsafe"], "pools": {"nfs": "/srv/nfs"}, "shutdown_timeout": 30}
    assert LibvirtProvider.check_settings(typed, "quorate_libvirt") == clean
    with pytest.raises(InputError, match=r"migration_flags.*postcopy"):
        LibvirtProvider.check_settings({"migration_flags": ["postcopy"]}, "quorate_libvirt")


@pytest.mark.parametrize(
    ("settings", "uris"),
    [
        ({}, ("qemu+ssh://127.0.0.2/system", "tcp://127.0.0.2")),
        ({"migration_uri": "tcp://127.0.0.3"}, ("qemu+ssh://127.0.0.2/system", "tcp://127.0.0.3")),
        ({"migration_uri": "qemu+tls://[::1]/system"}, ("qemu+tls://[::1]/system", "tcp://[::1]")),
    ],
)
def test_the_route_to_a_target(settings, uris):
    assert route({"name": "127.0.0.2", "settings": settings}) == uris


@pytest.mark.parametrize(
    ("instance", "address", "nics"),
    [
        ({}, None, [{"network": "default"}]),
        ({"address": "10.1.0.5"}, "10.1.0.5/24", [{"bridge": "br1"}]),
        ({"address": "10.2.0.5", "network": "10.2.0.0/16"}, "10.2.0.5/16", [{"bridge": "br-all"}]),
        ({"address": "2001:db8::5"}, "2001:db8::5/64", [{"bridge": "br6"}]),
        ({"network": "192.168.122.0/25"}, None, [{"network": "default"}]),
    ],
)
def test_the_host_supplies_the_prefix_and_the_bridge(instance, address, nics):
    assert addressing.with_prefix(instance, NETWORKS) == address
    assert addressing.default_nics(instance, NETWORKS, {"default": "virbr0"}) == nics


def test_an_address_outside_the_hosts_networks_is_refused():
    with pytest.raises(QuorateError, match="give the instance a network"):
        addressing.with_prefix({"address": "172.16.0.5"}, NETWORKS)
    with pytest.raises(QuorateError, match=r"name one in spec\.nics"):
        addressing.default_nics({"address": "172.16.0.5/24"}, NETWORKS, {})


def test_a_seed_is_yaml_that_says_what_was_given():
    name, mac = "no: '\U0001f600' #", "52:54:00:12:34:56"  # as plain YAML, that MAC would be a number
    network = seed.static_network({"gateway": "10.1.0.1", "dns": "10.1.0.2, 10.1.0.3"}, "10.1.0.5/24", mac)
    files = seed.files(name, "build-1", {"user_data": {"packages": ["git"]}}, network)
    assert files["user-data"].startswith("#cloud-config\n")
    assert yaml.safe_load(files["user-data"]) == {"packages": ["git"]}
    assert yaml.safe_load(files["meta-data"]) == {"instance-id": "build-1", "local-hostname": name}
    nic = yaml.safe_load(files["network-config"])["ethernets"]["eth0"]
    assert (nic["match"], nic["addresses"]) == ({"macaddress": mac}, ["10.1.0.5/24"])
    assert nic["routes"] == [{"to": "0.0.0.0/0", "via": "10.1.0.1"}]
    assert nic["nameservers"] == {"addresses": ["10.1.0.2", "10.1.0.3"]}


def test_the_users_own_seed_files_pass_unchanged():
    parts = {"user_data": "#!/bin/sh\necho hi\n", "network_config": "version: 1\n"}
    files = seed.files("web", "build-1", parts, {"version": 2})
    assert (files["user-data"], files["network-config"]) == tuple(parts.values())


def test_virt_install_gets_a_default_only_where_the_user_gave_nothing():
    command = template.virt_install_command(
        "qemu:///system", "id", "q35", (1, 64), ["--osinfo=debian12", "-w", "bridge=br0"]
    )
    assert not {"--os-variant", "--machine", "--network"} & set(command)
    assert command[command.index("--disk") + 1] == "none"
