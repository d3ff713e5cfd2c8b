import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt import huge_pages
from ansible_collections.quorate.cluster.plugins.module_utils.providers.libvirt.definition import Definition

MIB, GIB = 1024, 1024**2  # in KiB
CELLS = f"<cpu><numa><cell id='0' memory='{GIB}'/><cell id='1' memory='{3 * GIB}'/></numa></cpu>"


@pytest.fixture
def pools(tmp_path, monkeypatch):
    """Lays out the kernel's files for pools of the given sizes, and reads them."""

    def lay_out(counts, mounted):
        for size, given in counts.items():
            (folder := tmp_path / f"pools/hugepages-{size}kB").mkdir(parents=True)
            for state in ("nr", "free", "resv", "surplus", "nr_overcommit"):
                (folder / f"{state}_hugepages").write_text(f"{given.get(state, 0)}\n")
        for size in mounted:
            (tmp_path / str(size)).mkdir()
        (tmp_path / "mounts").write_text("".join(f"none {tmp_path}/{size} hugetlbfs rw 0 0\n" for size in mounted))
        (tmp_path / "meminfo").write_text("MemTotal: 1 kB\nHugepagesize:       2048 kB\n")
        for name in ("pools", "mounts", "meminfo"):
            monkeypatch.setattr(huge_pages, f"_{name.upper()}", str(tmp_path / name))
        monkeypatch.setattr(huge_pages, "_page_size_of", lambda point: int(point.rpartition("/")[2]))
        return huge_pages.Pools()

    return lay_out


def guest(pages=None, more=""):
    backing = "" if pages is None else f"<memoryBacking><hugepages>{pages}</hugepages></memoryBacking>"
    return Definition(f"<domain><name>db</name><memory>{4 * GIB}</memory>{backing}{more}</domain>")


def dimm(source=""):
    return f"<devices><memory model='dimm'>{source}<target><size>{GIB}</size></target></memory></devices>"


@pytest.mark.parametrize(
    ("definition", "pages", "gib"),
    [
        (guest(""), {"2m": 2048}, 4),
        (guest(f"<page size='{GIB}'/>"), {"1g": 4}, 4),
        (guest(f"<page size='{GIB}' nodeset='1'/>", CELLS), {"1g": 3}, 3),
        (guest(f"<page size='2048'/><page size='{GIB}' nodeset='1-2,5'/>", CELLS), {"2m": 512, "1g": 3}, 4),
        (guest("<page size='4' nodeset='1'/><page size='2048'/>", CELLS), {"2m": 512}, 1),
        (guest(None, dimm("<source><pagesize>2048</pagesize></source>")), {"2m": 512}, 1),
        (guest("", dimm()), {"2m": 2048}, 4),
        (guest("", dimm("<source><pagesize>4</pagesize></source>")), {"2m": 1536}, 3),
    ],
)
def test_what_a_guest_takes(pools, definition, pages, gib):
    resources = {f"hugepages_{size}": count for size, count in pages.items()}
    assert pools({}, []).of_guest(definition) == {"resources": resources, "hugepages_mb": gib * 1024}


def test_without_huge_pages_nothing_is_said(pools):
    found = pools({2 * MIB: {}, GIB: {}}, [2 * MIB])
    assert (found.of_host(), found.of_guest(guest()), found.offers()) == ({}, {}, [])


def test_a_pool_that_is_not_mounted_serves_nobody_and_still_takes_memory(pools):
    found = pools({2 * MIB: {"nr": 1024}, GIB: {"nr": 3}}, [GIB])
    assert found.of_host() == {"resources": {"hugepages_1g": 3}, "hugepages_mb": 5 * 1024}
    assert found.offers() == [f"hugepages:{GIB} KiB", "hugepages:default"]
    assert found.of_guest(guest(""))["resources"] == {"hugepages_1g": 4}


def test_pages_on_demand_take_memory_only_once_they_are_made(pools):
    found = pools({2 * MIB: {"nr": 600, "surplus": 100, "nr_overcommit": 300}}, [2 * MIB])
    assert found.of_host() == {"resources": {"hugepages_2m": 800}, "hugepages_mb": 1200}


def test_a_move_needs_free_pages_of_each_size(pools):
    found = pools({2 * MIB: {"nr": 900, "free": 600, "resv": 88}, GIB: {"nr": 8, "free": 2}}, [2 * MIB, GIB])
    found.check_room("h2", guest("<page size='2048' nodeset='0'/>", CELLS))
    with pytest.raises(QuorateError, match="h2 has 2048 MiB of huge pages free, and db needs 3072"):
        found.check_room("h2", guest(f"<page size='2048'/><page size='{GIB}' nodeset='1'/>", CELLS))
