"""Further resources through the jobs: those that the inventory declares, and huge pages, which hosts report."""

from uuid import UUID

import pytest

from support.simulation import vm

HOST = {"vcpus": 8, "memory_mb": 8192, "arch": "x86_64", "storage": ["nfs"], "offers": []}


def with_gpus(sim, **counts):
    for host, count in counts.items():
        sim.host_vars[host]["quorate_host"] = {"resources": {"gpu": count}}


def gpu(name, count=1, **keys):
    return vm(name, resources={"gpu": count}, **keys)


def in_huge_pages(gib):
    return {"resources": {"hugepages_1g": gib}, "hugepages_mb": gib * 1024}


def test_two_cards_take_two_guests_and_the_count_survives_a_lost_ledger(sim):
    with_gpus(sim, h2=2)
    sim.play("place", instances=[gpu("wide", 3)]).failed("3 lack gpu", changed=False)
    sim.play("place", instances=[gpu("a"), gpu("b")]).succeeded()
    sim.play("place", instances=[gpu("a"), gpu("b")]).succeeded(changed=False)
    assert sim.where() == {"a": "h2", "b": "h2"}
    for file in sim.folder.glob("ledger.db*"):
        file.unlink()
    sim.play("adopt").succeeded()
    sim.play("place", instances=[gpu("c")]).failed("3 lack gpu")
    sim.play("drain", target="h2").failed("2 lack gpu")


def test_a_guest_moves_to_a_card_and_gives_it_up_with_no_restart(sim):
    with_gpus(sim, h3=1)
    sim.play("place", instances=[vm("a", home="h1")]).succeeded()
    assert sim.play("place", instances=[gpu("a")]).succeeded().steps == [("migrate", "a"), ("update", "a")]
    assert sim.play("place", instances=[vm("a", resources={}), gpu("b")]).succeeded().steps == [
        ("update", "a"),
        ("create", "b"),
    ]
    sim.play("place", instances=[vm("a", resources={}), gpu("b")]).succeeded(changed=False)
    assert sim.where() == {"a": "h3", "b": "h3"}


def test_a_quota_counts_them(sim):
    with_gpus(sim, h1=4)
    asked = sim.play("place", instances=[gpu("a", 2), gpu("b")], quotas={"default": {"resources": {"GPU": "2"}}})
    asked.failed("Over the quota gpu of project default: it would have 3, and may have 2")


def test_a_card_that_an_unmanaged_guest_holds_is_declared_beside_what_is_observed(sim):
    sim.world.add("h1", "theirs", str(UUID(int=1)), memory_mb=4096)
    sim.host_vars["h1"]["quorate_host"] = {"resources": {"gpu": 2}, "unmanaged": {"resources": {"gpu": 1}}}
    sim.play("place", instances=[gpu("a", 2)]).failed("3 lack gpu")
    sim.play("place", instances=[gpu("a", memory_mb=5120)]).failed("1 lacks memory")
    sim.play("place", instances=[gpu("a", memory_mb=4096)]).succeeded()


def test_status_shows_them_and_finds_a_card_that_has_gone(sim, tmp_path):
    with_gpus(sim, h1=2)
    sim.play("place", instances=[gpu("a", 2, on_failure="ignore")]).succeeded()
    with_gpus(sim, h1=1)
    text = sim.play("status", metrics=str(tmp_path / "metrics")).text
    assert "RESOURCES" in text and "Host h1 is overcommitted: 2 of 1 gpu are assigned" in text
    lines = (tmp_path / "metrics").read_text().splitlines()
    assert [line for line in lines if 'resource="gpu"' in line] == [
        'quorate_host_usable_resource{cluster="default",host="h1",resource="gpu"} 1',
        'quorate_host_assigned_resource{cluster="default",host="h1",resource="gpu"} 2',
    ]


@pytest.fixture
def huge(sim):
    """Of 8 GiB, h1 has 6 in huge pages and h2 has 4. The guest db takes 2 on h1."""
    for host, gib in (("h1", 6), ("h2", 4)):
        sim.machines[host].told = {"host": HOST | in_huge_pages(gib)}
    sim.world.add("h1", "db", str(UUID(int=1)), memory_mb=2048)["told"] = in_huge_pages(2)
    sim.play("adopt").succeeded()
    return sim


def test_huge_pages_are_counted_once_also_those_of_unmanaged_guests(huge):
    huge.world.add("h1", "theirs", str(UUID(int=2)), memory_mb=3072)["told"] = in_huge_pages(3)
    huge.world.add("h2", "others", str(UUID(int=3)), memory_mb=3072)["told"] = in_huge_pages(3)
    huge.play("place", instances=[vm("plain", hosts="h1", memory_mb=2049)]).failed("1 lacks memory")
    huge.play("place", instances=[vm("plain", hosts="h1", memory_mb=2048)]).succeeded()
    huge.play("migrate", target="db").failed("2 lack hugepages_1g")


def test_declared_resources_do_not_hide_observed_ones(huge):
    with_gpus(huge, h2=1, h3=1)
    huge.play("place", instances=[gpu("db", memory_mb=2048)]).succeeded()
    huge.play("place", instances=[gpu("db", memory_mb=2048)]).succeeded(changed=False)
    assert huge.where() == {"db": "h2"}


def test_a_guest_in_huge_pages_grows_in_them(huge):
    huge.play("place", instances=[vm("db", memory_mb=7168)], confirm="db").failed("3 lack hugepages_1g")
    assert huge.play("place", instances=[vm("db", memory_mb=6144)], confirm="db").steps == [("resize", "db")]
