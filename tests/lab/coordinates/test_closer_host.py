"""Over SSH, with one slow link: the job measures it, and other jobs choose by it."""

from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.distance import Map
from ansible_collections.quorate.cluster.plugins.plugin_utils.ledger_access.connect import connect
from ansible_collections.quorate.cluster.plugins.plugin_utils.ledger_access.coordinates import stored_coordinates

DELAY_MS = 25  # each way


def stored(lab):
    with connect(lab.vars) as ledger:
        return Map(stored_coordinates(ledger))


def test_a_slow_link_a_cut_and_a_dead_host(make_lab):
    lab = make_lab(hosts=5, libvirt=False)
    lab.vars |= {"quorate_ledger": str(lab.folder / "ledger.db"), "quorate_probe_deadline": 3}
    lab.delay("h2", DELAY_MS)
    lab.cut("h1", "h4")
    lab.power_off("h5")

    done = lab.play("coordinates").succeeded()

    assert "h1 and h4 could not reach each other" in done.output
    assert ("host_unknown", "h5") in [(finding["kind"], finding["subject"]) for finding in done.artifact["findings"]]
    known = stored(lab)
    assert known.nearest("h1") == ["h3", "h2", "h4"]
    assert known.rtt_ms("h1", "h2") > 1.8 * DELAY_MS > known.rtt_ms("h1", "h3")
