"""The agent's part in a changed `spec` and a changed `storage`, on real guests."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab.harness import Lab, wait_until, write_counter_image
from lab.harness.agents import agent_of, kills

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import spec
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.provider import LibvirtProvider
from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.disk_moves import disks_to_move
from support.agent import new_guest, token

IMAGES = "/var/lib/libvirt/images"
GIB = 2**30


@pytest.fixture(scope="module")
def one_host():
    with Lab(hosts=1) as lab:
        write_counter_image(lab.folder / "counter.img")
        lab.on("h1", "ip link add br1 up type bridge")
        yield lab


@pytest.fixture
def lab(one_host):
    yield one_host
    one_host.on(
        "h1",
        "for guest in $(virsh list --all --uuid); do virsh destroy $guest || :; virsh undefine $guest || :; done;"
        f" rm -rf {IMAGES}/* {one_host.shared}/* /var/lib/quorate",
    )


@pytest.fixture
def h1(lab):
    return agent_of(lab, "h1", shutdown_timeout=0)


def small(lab, **keys):
    return {"vcpus": 1, "memory_mb": 64, "image": f"{lab.folder}/counter.img", "storage": "local", **keys}


def files(lab):
    return sorted([f"{IMAGES}/{name}" for name in lab.files("h1", IMAGES)] + list(map(str, lab.shared.iterdir())))


def sources(lab, name, *flags):
    return sorted(re.findall(r"<source file='(.*?)'", lab.on("h1", ["virsh", "dumpxml", name, *flags]).stdout))


def to_resize(agent, guest, instance, may_restart=False):
    instance = {**instance, "spec": spec.check(instance, "test")}
    found = LibvirtProvider.compare(instance, {**instance, "disk_gb": None}, agent.seen(guest), may_restart)
    assert found.obstacles == []
    return {"instance": instance, "devices": found.changes, "may_restart": may_restart}


def to_move(agent, guest, storage):
    return {"storage": storage, "targets": [disk["target"] for disk in disks_to_move(agent.seen(guest), storage)]}


def sizes(agent, guest):
    return {disk["target"]: disk["capacity"] / GIB for disk in agent.seen(guest)["hardware"]["disks"]}


@pytest.mark.parametrize("start", [True, False])
def test_devices_come_and_go_and_only_a_disk_that_was_made_is_deleted(lab, h1, start):
    guest, theirs = new_guest("changing"), f"{IMAGES}/theirs.img"
    write_counter_image(lab.path("h1", theirs))

    def bring_to(may_restart=False, **keys):
        details = h1.do("resize", guest, timeout=2, **to_resize(h1, guest, small(lab, **keys), may_restart))
        assert to_resize(h1, guest, small(lab, **keys))["devices"] == []
        assert sources(lab, "changing") == sources(lab, "changing", "--inactive")
        return details

    h1.do("create", guest, instance=small(lab, disk_gb=2, spec={"nics": ["br0"]}), start=start)
    assert h1.seen(guest)["hardware"]["free_ports"] == 4
    assert bring_to(spec={"disks": ["10G", {"path": theirs}], "nics": ["br0", "br1"]}) == {"kept_disks": []}
    assert sizes(h1, guest) == {"vda": 2, "vdb": 10, "vdc": 1 / 1024} and h1.seen(guest)["disk_gb"] == 12
    first, second = h1.seen(guest)["hardware"]["nics"]

    bring_to(disk_gb=14, spec={"disks": ["11G", {"path": theirs}], "nics": ["br0", "br0"]})
    assert sizes(h1, guest) == {"vda": 3, "vdb": 11, "vdc": 1 / 1024}
    assert h1.seen(guest)["hardware"]["nics"] == [first, {**second, "bridge": "br0"}]

    # It has no operating system that could let go of a device.
    bare = {"disks": [], "nics": [second | {"bridge": "br0"}]}
    if start:
        order = to_resize(h1, guest, small(lab, spec=bare))
        assert "does not give up vdb" in h1.attempt("resize", guest, timeout=1, **order)["error"]
        assert len(files(lab)) == 3
    details = bring_to(may_restart=True, spec=bare)
    assert details["kept_disks"] == [theirs] and ("booted anew" in str(details)) == start
    assert files(lab) == sorted([*sources(lab, "changing"), theirs]) and h1.seen(guest)["disk_gb"] == 3


def test_the_root_disk_and_the_size_of_a_guest_made_by_hand_outlast_changes_to_its_disks(lab, h1):
    lab.on("h1", f"truncate -s 2G {IMAGES}/system; truncate -s 5G {lab.shared}/data")
    system = f"<disk type='file'><source file='{IMAGES}/system'/><target dev='vdb'/><boot order='1'/></disk>"
    data = f"<disk type='file'><source file='{lab.shared}/data'/><target dev='vdc'/></disk>"
    lab.guest("second", "h1", shared=False, devices=system + data, start=False)
    (guest,) = h1.observe()["guests"]

    def root_and_size():
        return next(iter(sizes(h1, guest))), h1.seen(guest)["disk_gb"]

    assert root_and_size() == ("vdb", 3)
    h1.do("copy_disks", guest, **to_move(h1, guest, "shared"))
    h1.do("switch_disks", guest)
    assert root_and_size() == ("vdb", 3)
    new = {"op": "attach_disk", "device": "vda", "spec": {"target": "vda", "size_gb": 4}}
    h1.do("resize", guest, instance=small(lab), devices=[{"op": "detach_disk", "device": "vda"}, new])
    assert root_and_size() == ("vdb", 6)


def test_more_devices_than_ports_take_a_restart(lab, h1):
    guest = new_guest("crowded")
    h1.do("create", guest, instance=small(lab, spec={"nics": []}), start=True)
    wanted = small(lab, spec={"nics": ["br0"] * 4, "disks": ["1G"]})
    for may_restart in (False, True):
        result = h1.attempt("resize", guest, **to_resize(h1, guest, wanted, may_restart))
        assert result["ok"] == may_restart and "PCI slots" in str(result)
    assert to_resize(h1, guest, wanted)["devices"] == [] and files(lab) == sources(lab, "crowded")


def test_a_kill_while_a_disk_is_attached_leaks_none(lab, h1):
    guest, wanted = new_guest("fragile"), small(lab, spec={"disks": ["1G"]})
    h1.do("create", guest, instance=small(lab))
    for _kill in kills(h1, "resize", guest, **to_resize(h1, guest, wanted)):
        h1.do("discard", guest)
        assert files(lab) == sources(lab, "fragile")
        h1.do("resize", guest, **to_resize(h1, guest, small(lab, spec={"disks": []})))
    h1.do("delete", guest)
    assert files(lab) == []


def write(lab, name, target, pattern):
    """As the guest would: through its QEMU, and so into a mirror too."""
    device = f"/machine/peripheral/virtio-disk{ord(target[-1]) - ord('a')}/virtio-backend"
    for command in (f"write -P {pattern} 512k 4k", "flush"):
        lab.on("h1", ["virsh", "qemu-monitor-command", name, "--hmp", f'qemu-io -d {device} "{command}"'])


def holds(lab, disk, pattern):
    command = ["qemu-io", "-rU", "-f", disk["format"], "-c", f"read -P {pattern} 512k 4k", disk["names"][0]]
    return lab.on("h1", command, check=False).returncode == 0


@pytest.mark.parametrize("start", [True, False])
def test_a_kill_at_every_point_of_a_move_leaves_one_copy_and_that_the_newest(lab, h1, start):
    guest = new_guest("mover")
    instance = small(lab, disk_gb=2, spec={"disks": ["1G"], "cloud_init": {}})
    h1.do("create", guest, instance=instance, start=start)
    patterns, outcomes = iter(range(1, 256)), set()

    def scribble():
        pattern = next(patterns)
        for disk in h1.seen(guest)["hardware"]["disks"]:
            if start:
                write(lab, "mover", disk["target"], pattern)
            else:
                lab.on("h1", ["qemu-io", "-c", f"write -P {pattern} 512k 4k", disk["names"][0]])
        return pattern

    def settle(pattern):
        h1.do("discard", guest)
        seen = h1.seen(guest)
        assert seen["state"] == ("running" if start else "stopped") and not seen["paused"]
        assert files(lab) == sources(lab, "mover") == sources(lab, "mover", "--inactive")
        every = [*seen["hardware"]["disks"], seen["hardware"]["seed"]]
        assert {(disk["storage"], disk["made"]) for disk in every} == {(seen["storage"], True)}
        assert all(holds(lab, disk, pattern) for disk in seen["hardware"]["disks"])
        return seen["storage"]

    def copy_to(storage):
        pattern = None if start else scribble()
        h1.do("copy_disks", guest, **to_move(h1, guest, storage))
        return pattern or scribble()

    pattern = scribble()
    for _kill in kills(h1, "copy_disks", guest, **to_move(h1, guest, "shared")):
        assert settle(pattern) == "local"
    assert settle(pattern) == "local"

    storage, pattern = "shared", copy_to("shared")
    for _kill in kills(h1, "switch_disks", guest):
        outcomes.add(has_moved := settle(pattern) == storage)
        storage = {"local": "shared", "shared": "local"}[storage] if has_moved else storage
        pattern = copy_to(storage)
    assert settle(pattern) == storage and outcomes == {True, False}
    h1.do("delete", guest)
    assert files(lab) == []


def test_a_power_cut_between_two_pivots_loses_no_write(lab, h1):
    guest = new_guest("halved")
    h1.do("create", guest, instance=small(lab, disk_gb=2, spec={"disks": ["1G"]}), start=True)
    h1.do("copy_disks", guest, **to_move(h1, guest, "shared"))
    for target in ("vda", "vdb"):
        write(lab, "halved", target, 7)
    record = lab.path("h1", f"/var/lib/quorate/disk-moves/{guest['uuid']}.json")
    record.write_text(record.read_text().replace("false", "true").replace('"spared": true', '"spared": false'))
    lab.on("h1", "virsh suspend halved; virsh blockjob halved vdb --pivot")
    lab.power_off("h1")
    lab.power_on("h1")
    lab.on("h1", "ip link add br1 up type bridge")
    h1.claim()
    assert "this host has rebooted" in h1.do("discard", guest)["notes"][0]
    disks = h1.seen(guest)["hardware"]["disks"]
    assert [(disk["storage"], holds(lab, disk, 7)) for disk in disks] == [("local", True), ("shared", True)]


def test_a_slow_copy_ends_at_the_timeout_and_when_overtaken(lab, h1):
    counter = lab.guest("slow", "h1", shared=False, start=False).start_slow_to_move("h1")
    (guest,) = h1.observe()["guests"]
    order = {**to_move(h1, guest, "shared"), "bandwidth": 1}
    assert "within 2 s; raise quorate_step_timeout" in h1.attempt("copy_disks", guest, timeout=2, **order)["error"]
    assert files(lab) == [counter.disk]
    with ThreadPoolExecutor() as pool:
        copying = pool.submit(h1.attempt, "copy_disks", guest, **order)
        wait_until(lambda: len(sources(lab, "slow")) > 1, "the mirror")
        assert h1.claim(token=token(2), known_tokens=[token(1)])["refused"] is None
        assert "another run has taken over" in copying.result()["error"]
    counter.wait_counting("h1")
    assert files(lab) == sources(lab, "slow") == [counter.disk]


@pytest.mark.parametrize("start", [True, False])
def test_copies_that_may_be_outdated_are_not_used(lab, h1, start):
    counter = lab.guest("restless", "h1", shared=False, start=start)
    (guest,) = h1.observe()["guests"]
    h1.do("copy_disks", guest, **to_move(h1, guest, "shared"))
    lab.on("h1", f"virsh destroy restless || :; qemu-io -f raw -c 'write 512k 4k' {counter.disk}")
    assert "keeps" in h1.attempt("switch_disks", guest)["error"]
    assert files(lab) == sources(lab, "restless") == [counter.disk]


@pytest.mark.parametrize("start", [True, False])
def test_an_overlay_in_a_libvirt_pool_moves_whole_and_stays_the_users(lab, h1, start):
    lab.on("h1", f"cd {IMAGES}; qemu-img create -q base 8M; qemu-io -f raw -c 'write -P 7 512k 4k' base")
    lab.on("h1", f"qemu-img create -q -f qcow2 -b base -F raw {IMAGES}/overlay")
    lab.on("h1", f"virsh pool-create-as here dir --target {IMAGES}")
    source = "<driver type='qcow2'/><source pool='here' volume='overlay'/>"
    disk = f"<disk type='volume'>{source}<target dev='vdb' bus='virtio'/></disk>"
    lab.guest("layered", "h1", shared=False, devices=disk, start=start)
    (guest,) = h1.observe()["guests"]
    h1.do("copy_disks", guest, **to_move(h1, guest, "shared"))
    h1.do("switch_disks", guest)
    lab.on("h1", "virsh pool-destroy here")
    seen = h1.seen(guest)
    moved = seen["hardware"]["disks"][1]
    assert seen["storage"] == "shared" and holds(lab, moved, 7) and f"{IMAGES}/overlay" in moved["names"]
    assert lab.files("h1", IMAGES) == ["base"] and "pool=" not in seen["definition"]
    assert len(h1.do("delete", guest)["kept_disks"]) == len(list(lab.shared.iterdir())) == 2
