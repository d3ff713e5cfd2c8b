"""An `image` that is a URL."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import spec
from support.model_provider import POOL, ModelProvider
from support.simulation import Simulation, vm

URL, DIGITS = "https://images.example.org/debian 12.qcow2?token=hush", "ab" * 32
IMAGE = {"image": URL, "image_checksum": f"sha256:{DIGITS}"}


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.setattr(ModelProvider, "check_spec", staticmethod(spec.check))
    monkeypatch.setattr(ModelProvider, "needs", staticmethod(lambda one: [f"path:{one['image']}"]))
    sim = Simulation(tmp_path, instances=[vm("web", count=3, **IMAGE)])
    for machine in sim.machines.values():
        machine.told = {"image_folder": "/images", "pools": {"nfs": POOL}}
    sim.fetched = []
    sim.on_download = lambda host, arguments: sim.fetched.append((host, arguments["checksum"])) or {}
    return sim


def test_it_is_fetched_once_for_a_pool_and_once_for_each_host_of_local_guests(sim):
    assert "Would fetch https://images.example.org/debian 12.qcow2 into pool nfs" in sim.play("place", check=True).text
    assert sim.fetched == []
    said = sim.play("place").succeeded().text
    assert sim.fetched == [("h1", f"sha256:{DIGITS}")] and len(sim.world.images) == 1
    assert "hush" not in said and b"hush" not in sim.ledger_path.read_bytes()
    sim.play("place").succeeded(changed=False)
    sim.play("place", instances=[vm("more", **IMAGE | {"image_checksum": f" SHA-256: {DIGITS.upper()}"})]).succeeded()
    other = {"image": URL, "image_checksum": "cd" * 64, "storage": "local"}
    sim.play("place", instances=[vm("own", count=3, hosts=["h2", "h3"], **other)]).succeeded()
    assert sorted(host for host, _checksum in sim.fetched[1:]) == ["h2", "h3"]


def test_a_wrong_checksum_creates_nothing(sim):
    sim.on_download = lambda host, arguments: {"failed": True, "msg": "The checksum did not match ab; it was cd."}
    result = sim.play("place", instances=[vm("web", **IMAGE), vm("other", image="/")])
    result.failed("its checksum is cd", "correct the URL or the checksum", changed=False)
    assert sim.guests() == {} and sim.world.images == set()


def test_another_host_fetches_for_one_that_cannot(sim):
    sim.on_download = lambda host, arguments: {"failed": host == "h1", "msg": f"No route to {arguments['url']}"}
    sim.play("place").succeeded()
    assert len(sim.where()) == 3


def test_another_checksum_is_another_image(sim):
    sim.play("place").succeeded()
    sim.vars["instances"][0]["image_checksum"] = DIGITS[:-1] + "0"
    sim.play("place").failed("a rebuild replaces its disk", changed=False)
    assert len(sim.fetched) == 1
    assert sim.play("place", confirm="web-1", allow_partial=True).succeeded().steps == [("rebuild", "web-1")]
    assert len(sim.fetched) == 2


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"image_checksum": None}, "a URL needs its checksum"),
        ({"image_checksum": "md5:" + "a" * 32}, "is no checksum"),
        ({"image_checksum": "sha512:" + DIGITS}, "is no checksum"),
        ({"image": "debian.qcow2"}, "no http, https or ftp URL"),
        ({"image": "https://me:hush@example.org/a.img"}, "holds a login"),
        ({"image": "https://example.org/a.img.xz"}, "is compressed"),
    ],
)
def test_bad_input(sim, edit, said):
    assert "hush" not in sim.play("place", instances=[vm("web", **IMAGE | edit)]).failed(said, "[web]").text
