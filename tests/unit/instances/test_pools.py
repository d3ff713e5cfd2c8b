"""Which hosts really have a pool, from what each of them sees."""

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.instances.observe import pools


def seen(identity=None, inode=7, **keys):
    blank = {"folder": "/srv", "fault": None, "declared": True, "empty": False, "clock": 0, "offers": []}
    return {**blank, "identity": identity, "inode": inode, **keys}


MOUNTED, SERVER, BARE = seen(), seen("disk/7"), seen("disk/9", 9, empty=True)


def lacking(now, *earlier_jobs, used=()):
    kept = {}
    for job in (*earlier_jobs, now):
        reports = {host: {"nfs": report} for host, report in job.items()}
        lacks = pools.lacking(reports, kept, used)
        kept = {**kept, **pools.to_keep(reports, kept, lacks)}
    return sorted(lacks)


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ({"a": MOUNTED, "b": MOUNTED}, []),
        ({"a": MOUNTED, "b": BARE}, ["b"]),
        ({"a": MOUNTED, "b": BARE, "c": BARE}, ["b", "c"]),
        ({"a": MOUNTED, "b": SERVER}, []),
        ({"a": SERVER}, []),
        ({"a": SERVER, "b": SERVER, "c": seen("other/9", 9)}, ["c"]),
        ({"a": SERVER, "b": BARE}, ["b"]),
        ({"a": seen("one/1"), "b": seen("two/1")}, ["a", "b"]),
        ({"a": MOUNTED, "b": seen(fault="Stale file handle")}, ["b"]),
    ],
)
def test_a_first_look(now, expected):
    assert lacking(now) == expected


def test_what_earlier_jobs_saw_decides_and_is_not_replaced_by_a_fault():
    both = {"a": MOUNTED, "b": MOUNTED}
    assert lacking({"a": BARE, "b": BARE}, both, {"a": BARE, "b": BARE}) == ["a", "b"]
    assert lacking({"a": BARE}, both) == ["a"]
    assert lacking(both, both, {"a": BARE, "b": BARE}) == []
    assert lacking({"a": seen("new/1"), "b": BARE}, {"a": BARE, "b": BARE}) == ["a"]
    assert lacking({"a": seen("disk/3", folder="/elsewhere")}, {"a": MOUNTED}) == []


def test_a_pool_that_nobody_wants_is_no_fault():
    idle = {"a": seen(declared=False, fault="libvirt's pool is not started")}
    assert (lacking(idle), lacking(idle, used=["nfs"]), lacking({**idle, "b": MOUNTED})) == ([], ["a"], ["a"])


def test_each_host_keeps_the_latest_reading_of_the_servers_clock():
    kept = pools.to_keep({"a": {"nfs": seen(clock=5)}, "b": {"nfs": seen(clock=9)}}, {}, {})
    assert [one["nfs"]["clock"] for one in kept.values()] == [9, 9]
