"""Which losses a ledger would not outlive, given where its machines are."""

from types import SimpleNamespace

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.verify import ledger
from ansible_collections.quorate.cluster.plugins.plugin_utils.verify.machines import Locator, Machine
from ansible_collections.quorate.cluster.plugins.plugin_utils.verify.report import Report


def at(number, name="etcd.example.org"):
    return Machine(name, addresses=frozenset({f"192.0.2.{number}"}))


def asked(*ids):
    return Machine("nas", frozenset(ids))


def judged(members, endpoints=None, db_addresses=("192.0.2.50",), boots="123"):
    seen = {
        f"h{number}": SimpleNamespace(boot=f"boot-{boot}/{number}", addresses=[f"192.0.2.{number}/24"])
        for number, boot in enumerate(boots, 1)
    }
    cluster = SimpleNamespace(hosts=dict.fromkeys(seen), seen=seen, ledger=SimpleNamespace(label="L"))
    guests = {"h1": [{"name": "db", "uuid": "uuid-db", "macs": ["mac-db"], "addresses": list(db_addresses)}]}
    report = Report()
    locator = Locator(cluster, guests, macs={"192.0.2.51": "mac-db", "192.0.2.60": "mac-other"})
    ledger.judge(report, locator, ledger.Holders(members, endpoints or members))
    return [(one["kind"], one["subject"]) for one in report.findings], bool(report.proved)


@pytest.mark.parametrize(
    ("members", "endpoints", "at_risk"),
    [
        ([asked("boot-9", "mac-other")], None, []),
        ([asked("boot-2")], None, ["h2"]),
        ([asked("boot-9", "uuid-db")], None, ["h1"]),
        ([asked("boot-9", "mac-db")], None, ["h1"]),
        ([asked("boot-1", "mac-db")], None, ["h1"]),
        ([Machine("h3")], None, ["h3"]),
        ([at(50)], None, ["h1"]),
        ([at(51)], None, ["h1"]),
        ([at(70, "db.example.org")], None, ["h1"]),
        ([at(70)], None, []),
        ([at(1), at(2), at(3)], None, []),
        ([at(1), at(2)], None, ["h1", "h2"]),
        ([at(1), at(50), at(2)], None, ["h1"]),
        ([at(1), at(50), at(2), at(3), at(60)], None, []),
        ([at(1), at(2), at(3)], [at(2)], ["h2"]),
        ([at(60), at(61), at(62)], [at(50)], ["h1"]),
    ],
)
def test_the_hosts_that_it_would_die_with(members, endpoints, at_risk):
    assert judged(members, endpoints) == ([("ledger_at_risk", host) for host in at_risk], not at_risk)


def test_a_member_that_may_be_a_guest_is_no_pass():
    assert judged([at(70)], db_addresses=()) == ([("unproven", "ledger")], False)
    assert judged([at(60)], db_addresses=()) == judged([asked("boot-9")], db_addresses=()) == ([], True)


def test_hosts_that_are_one_machine_are_a_rehearsal():
    assert judged([asked("boot-1")], boots="111") == ([], False)
