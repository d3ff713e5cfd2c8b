"""What the agent does with real guests, in corners that would cost a playbook many runs to reach."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab.harness import Lab, wait_until, write_counter_image
from lab.harness.agents import agent_of, depart, kills, move

from support.agent import new_guest, token

IMAGES = "/var/lib/libvirt/images"
NVRAM = "/var/lib/libvirt/qemu/nvram"


@pytest.fixture(scope="module")
def two_hosts():
    with Lab(hosts=2) as lab:
        write_counter_image(lab.shared / "counter.img")
        yield lab


@pytest.fixture
def lab(two_hosts):
    yield two_hosts
    for host in two_hosts.hosts:
        two_hosts.on(
            host,
            "for guest in $(virsh list --all --uuid); do virsh destroy $guest || :;"
            " virsh undefine --nvram --snapshots-metadata $guest || :; done;"
            f" rm -rf {IMAGES}/* {NVRAM}/* /var/lib/quorate",
        )


@pytest.fixture
def h1(lab):
    return agent_of(lab, "h1", shutdown_timeout=0)


@pytest.fixture
def h2(lab):
    return agent_of(lab, "h2", shutdown_timeout=0)


def leftovers(lab, host):
    records = list(lab.path(host, "/var/lib/quorate").glob("*/*"))
    return records + lab.on(host, "virsh pool-list --all --name").stdout.split()


def named(agent, name):
    return next(guest for guest in agent.observe()["guests"] if guest["name"] == name)


def small(**spec):
    return {"vcpus": 1, "memory_mb": 64, "image": "counter.img", "spec": spec}


def root_disk_of(size_gb):
    return [{"op": "grow_disk", "device": "vda", "capacity": size_gb * 2**30}]


def test_a_create_keeps_text_as_text_and_a_delete_takes_only_what_was_made(lab, h1):
    theirs = f"{IMAGES}/their, <disk>.img"
    write_counter_image(lab.path("h1", theirs))
    guest, mark = new_guest("a <b> & 'é',size=1 {{ x }}"), {"note": "]]></x>\n\0"}
    nic = {"bridge": "br0", "mac": "52:54:00:AB:CD:EF"}
    instance = small(disks=["1G", {"path": theirs}], nics=[nic], cloud_init={"password": "hush"}) | {"disk_gb": 3}

    broken = h1.attempt("create", guest, instance=instance | {"spec": {"nics": ["nowhere"]}}, start=True)
    assert "nowhere" in broken["error"]
    assert (h1.seen(guest), lab.files("h1", IMAGES)) == (None, ["their, <disk>.img"])

    for _again in range(2):
        h1.do("create", guest, instance=instance, mark=mark, start=True)
    observation = h1.observe()
    (seen,) = observation["guests"]
    assert (seen["name"], seen["mark"], seen["state"], seen["disk_gb"]) == (guest["name"], mark, "running", 3)
    assert (observation["left_disk_gb"], len(lab.files("h1", IMAGES))) == (1, 4)
    assert "52:54:00:ab:cd:ef" in seen["definition"] and "hush" not in str(observation)
    assert "never shrinks" in h1.attempt("resize", guest, instance=instance, devices=root_disk_of(1))["error"]
    assert "give memory back" in h1.attempt("resize", guest, instance=instance | {"memory_mb": 48}, timeout=1)["error"]

    forced = f"{guest['name']} did not shut down within 0 s, and was forced off on h1."
    assert h1.do("delete", guest) == {"kept_disks": [theirs], "notes": [forced]}
    assert (h1.seen(guest), lab.files("h1", IMAGES), leftovers(lab, "h1")) == (None, ["their, <disk>.img"], [])


def test_a_rebuild_of_a_guest_made_by_hand_keeps_its_old_disks_and_its_size(lab, h1):
    lab.on("h1", f"truncate -s 2G {IMAGES}/data")
    data = f"<disk type='file'><source file='{IMAGES}/data'/><target dev='vdb' bus='virtio'/></disk>"
    counter = lab.guest("old", "h1", shared=False, devices=data, start=False)
    guest = named(h1, "old")
    assert h1.do("rebuild", guest, instance=small() | {"disk_gb": 3}) == {"kept_disks": [counter.disk]}
    assert guest["disk_gb"] == h1.seen(guest)["disk_gb"] == 3
    h1.do("delete", guest)
    assert lab.files("h1", IMAGES) == ["data", "old.img"]


def test_uefi_variables_and_the_tpm_travel_live_and_cold(lab, h1, h2):
    guest = new_guest("secure")
    arguments = "--tpm emulator,model=tpm-crb --graphics vnc"
    h1.do("create", guest, instance=small(firmware="uefi", virt_install_args=arguments), start=True)
    h1.do("stop", guest)
    lab.on("h1", "virt-xml secure --edit --graphics password=hush")
    variables, tpm = f"{NVRAM}/secure_VARS.fd", f"/var/lib/libvirt/swtpm/{guest['uuid']}/tpm2/tpm2-00.permall"
    with lab.path("h1", variables).open("r+b") as file:
        file.seek(-8, 2)
        file.write(b"our mark")
    before = lab.path("h1", tpm).read_bytes()
    certificate = re.search(rb"swtpm-localca.{200}", before, re.DOTALL)[0]

    move(guest, h1, h2)
    assert (h2.seen(guest)["state"], lab.path("h2", tpm).read_bytes()) == ("stopped", before)
    assert (lab.files("h1", IMAGES), lab.files("h1", NVRAM), lab.path("h1", tpm).exists()) == ([], [], False)
    assert "hush" in lab.on("h2", "virsh dumpxml --security-info secure").stdout
    assert "hush" not in str(h2.observe())

    h2.do("start", guest)
    lab.path("h1", variables).write_bytes(bytes(lab.path("h2", variables).stat().st_size))  # of an earlier stay
    move(guest, h2, h1)
    assert lab.path("h1", variables).read_bytes().endswith(b"our mark")
    assert certificate in lab.path("h1", tpm).read_bytes()
    assert "hush" in lab.on("h1", "virsh dumpxml --inactive --security-info secure").stdout
    assert (lab.files("h2", IMAGES), lab.files("h2", NVRAM), lab.path("h2", tpm).exists()) == ([], [], False)

    h1.do("delete", guest)
    assert (lab.files("h1", IMAGES), lab.files("h1", NVRAM), lab.path("h1", tpm).exists()) == ([], [], False)


@pytest.mark.parametrize("cold", [False, True])
def test_an_overlay_arrives_whole_and_its_base_stays(lab, h1, h2, cold):
    overlay = f"{IMAGES}/overlay.qcow2"
    lab.on("h1", f"cd {IMAGES}; qemu-img create -q base 8M; qemu-io -f raw -c 'write -P 7 3M 1k' base")
    lab.on("h1", f"qemu-img create -q -f qcow2 -b base -F raw {overlay}; qemu-io -c 'write -P 9 6M 1k' {overlay}")
    lab.on("h2", f"qemu-img create -q {IMAGES}/base 8M")  # the same name, and other data
    disk = f"<disk type='file'><driver type='qcow2'/><source file='{overlay}'/><target dev='vdb' bus='virtio'/></disk>"
    counter = lab.guest("layered", "h1", shared=False, devices=disk)

    move(named(h1, "layered"), h1, h2, cold=cold)
    counter.wait_counting("h2")
    assert cold or counter.moved_live("h1", "h2")
    lab.on("h2", f"virsh destroy layered; qemu-io -r -c 'read -P 7 3M 1k' -c 'read -P 9 6M 1k' {overlay}")
    assert (lab.files("h1", IMAGES), counter.defined_on()) == (["base"], ["h2"])
    assert leftovers(lab, "h1") + leftovers(lab, "h2") == []


def test_no_disk_is_overwritten_and_no_bad_copy_is_used(lab, h1, h2):
    counter = lab.guest("careful", "h1", shared=False)
    lab.on("h1", "virsh autostart careful")
    guest, copy = named(h1, "careful"), lab.path("h2", counter.disk)

    copy.write_text("someone's disk")
    assert "would overwrite it" in h2.attempt("receive", guest, cargo=guest["cargo"])["error"]
    h2.do("discard", guest)
    assert copy.read_text() == "someone's disk"
    copy.unlink()

    h2.do("receive", guest, cargo=guest["cargo"])
    assert "have not reached" in h2.attempt("arrive", guest, definition=guest["definition"])["error"]
    assert "no shared pool" in h2.attempt("restart", guest, definition=guest["definition"])["error"]
    assert "runs on h1" in h1.attempt("release", guest, disks=True)["error"]

    order, sent = depart(guest, h1, h2, cold=True)
    assert sent["ok"] and lab.on("h1", "virsh list --all --autostart --name").stdout.split() == []
    with copy.open("r+b") as file:
        file.seek(700_000)
        file.write(b"x")
    assert "differs from its source" in h2.attempt("arrive", guest, **order)["error"]
    h2.do("discard", guest)
    h1.do("start", guest)
    assert (counter.running_on(), counter.defined_on(), lab.files("h2", IMAGES)) == (["h1"], ["h1"], [])
    assert lab.on("h1", "virsh list --autostart --name").stdout.split() == ["careful"]


def test_a_slow_migration_ends_at_the_timeout_and_when_overtaken(lab, h1, h2):
    counter = lab.guest("slow", "h1", shared=False, start=False).start_slow_to_move("h1")
    guest = named(h1, "slow")

    def stays():
        h2.do("discard", guest)
        counter.wait_counting("h1")
        assert (counter.running_on(), counter.defined_on(), lab.files("h2", IMAGES)) == (["h1"], ["h1"], [])
        assert (h1.seen(guest)["state"], leftovers(lab, "h2")) == ("running", [])

    assert "within 2 s; raise quorate_step_timeout" in depart(guest, h1, h2, timeout=2)[1]["error"]
    stays()

    with ThreadPoolExecutor() as pool:
        moving = pool.submit(depart, guest, h1, h2)
        wait_until(lambda: (h2.seen(guest) or {}).get("state") == "in_transit", "the migration")
        assert h1.claim(token=token(2), known_tokens=[token(1)])["refused"] is None
        assert "another run has taken over" in moving.result()[1]["error"]
    stays()


def test_a_kill_at_any_point_neither_leaks_nor_loses_a_disk(lab, h1):
    guest, instance = new_guest("fragile"), small(disks=["1G"])

    def has_its_disks_and_no_others():
        h1.do("discard", guest)
        named = lab.on("h1", "virsh dumpxml fragile", check=False).stdout
        assert lab.files("h1", IMAGES) == sorted(re.findall(f"file='{IMAGES}/(.*?)'", named))
        return bool(named)

    for _kill in kills(h1, "create", guest, instance=instance):
        if has_its_disks_and_no_others():
            h1.do("delete", guest)
    for _kill in kills(h1, "rebuild", guest, instance=instance):
        assert has_its_disks_and_no_others()
    for _kill in kills(h1, "delete", guest):
        if not has_its_disks_and_no_others():
            h1.do("create", guest, instance=instance)
    assert lab.files("h1", IMAGES) == leftovers(lab, "h1") == []


def test_a_definition_that_outlived_its_move_goes_with_its_copies_only_if_the_move_is_abandoned(lab, h1, h2):
    guest = new_guest("doubled")
    h1.do("create", guest, instance=small())
    for abandoned, files_left in ((True, 0), (False, 1)):
        order, _sent = depart(guest, h1, h2)
        lab.on("h2", "virsh define /dev/stdin", stdin=order["definition"])
        h2.do("release", guest, abandoned=abandoned)
        h2.do("discard", guest)
        assert (h2.seen(guest), len(lab.files("h2", IMAGES)), len(lab.files("h1", IMAGES))) == (None, files_left, 1)


def test_disks_are_made_and_removed_where_root_is_squashed(lab):
    """The agent stands in for a squashed root by giving up its right to pass over a file's mode."""
    pool = lab.shared / "squashed"
    lab.on("h1", f"install -d -m 700 -o libvirt-qemu {pool}; install -m 600 {lab.shared}/counter.img {IMAGES}/private")
    h1 = agent_of(lab, "h1", squashed=True, shutdown_timeout=0, pools={"nfs": str(pool)})
    guest = new_guest("squashed")
    instance = small(firmware="uefi", cloud_init=True) | {"storage": "nfs", "image": "private", "disk_gb": 1}
    h1.do("create", guest, instance=instance)
    assert sorted(file.suffix for file in pool.iterdir()) == [".fd", ".iso", ".qcow2"]
    assert {file.stat().st_uid for file in pool.iterdir()} == {pool.stat().st_uid}
    h1.do("resize", guest, instance=instance, devices=root_disk_of(2))
    h1.do("start", guest)
    observation = h1.observe()
    assert [(one["storage"], one["disk_gb"], one["cargo"]) for one in observation["guests"]] == [("nfs", 2, [])]
    assert "ability:make disks in pool nfs" in observation["host"]["offers"]
    assert h1.do("delete", guest) == {"kept_disks": []}
    assert list(pool.iterdir()) == lab.files("h1", NVRAM) == []

    lab.on("h1", f"chown nobody {pool}")
    assert "Permission denied" in h1.observe()["pools"]["nfs"]["fault"]


@pytest.mark.parametrize("cold", [False, True])
def test_a_sparse_disk_takes_no_more_room_than_was_foretold(lab, h1, h2, cold):
    counter = lab.guest("sparse", "h1", shared=False, start=False)
    lab.on("h1", f"truncate -s 64M {counter.disk}; virsh start sparse")
    guest = named(h1, "sparse")
    move(guest, h1, h2, cold=cold)
    taken = lab.path("h2", counter.disk).stat().st_blocks * 512
    foretold = guest["space"]["cold" if cold else "live"][IMAGES]
    assert taken <= foretold + 2**18 and (foretold < 2**21) == cold


def test_what_ties_a_guest_to_its_host_is_told_beforehand(lab, h1):
    mount = "<filesystem><source dir='/var/tmp'/><target dir='tmp'/></filesystem>"
    card = "<hostdev mode='subsystem' type='pci'><source><address bus='9' slot='0' function='0'/></source></hostdev>"
    lab.guest("mounts", "h1", devices=mount, start=False)
    lab.guest("card", "h1", devices=card, start=False)
    h1.do("create", new_guest("snapped"), instance=small())
    lab.on("h1", "virsh snapshot-create-as snapped")
    lab.on("h1", f"truncate -s 5G {IMAGES}/forgotten.img")

    observation = h1.observe()
    card, mounts, snapped = observation["guests"]
    assert "passed through" in card["immovable"] and "snapshots" in snapped["immovable"]
    assert (mounts["immovable"], mounts["cold_only"]) == (None, "it mounts a folder of its host")
    assert set(mounts["needs"]) - set(observation["host"]["offers"]) == {"path:/var/tmp", "path:/var/log"}
    assert observation["left_disk_gb"] == 5


@pytest.mark.parametrize("cold", [False, True])
def test_bandwidth_caps_a_move_with_all_of_its_disks(lab, h1, h2, cold):
    guest, paths = new_guest("capped"), [f"{IMAGES}/data{number}.img" for number in range(2)]
    for path in paths:
        lab.path("h1", path).write_bytes(b"x" * 24 * 2**20)
    h1.do("create", guest, instance=small(disks=[{"path": path} for path in paths]), start=True)
    began = time.monotonic()
    move(guest, h1, h2, cold=cold, bandwidth=3)
    # 48 MiB at 3 MiB/s take 16 s. QEMU may send a buffer of each disk before it first waits.
    assert time.monotonic() - began > 12
    assert h2.seen(guest)["state"] == "running" and h1.seen(guest) is None
