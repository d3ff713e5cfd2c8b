"""Over SSH, with one slow link: the job measures it, and other jobs choose by it."""

from ansible_collections.quorate.cluster.plugins.plugin_utils.coordinates.measuring.table import stored_coordinates
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet.distance import Map
from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect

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


def test_place_and_failover_choose_the_closer_host(make_lab):
    lab = make_lab(libvirt=False)
    commands = {"promote": "touch /run/serving", "stop": "rm -f /run/serving", "serving": "test -e /run/serving"}
    lab.vars |= {
        "quorate_ledger": str(lab.folder / "ledger.db"),
        "quorate_provider": "process",
        "quorate_instances": {
            "app": {"vcpus": 1, "memory_mb": 1024, "near": "h1", "spec": {"command": ["sleep", "3600"]}}
        },
        "quorate_master": {"name": "db", "service": "command", "commands": {**commands, "position": "echo 7"}},
    }
    for host, memory_mb in (("h1", 512), ("h2", 65536), ("h3", 2048)):  # h1 is too small, and h2 the roomiest
        lab.host_vars[host]["quorate_host"] = {"vcpus": 4, "memory_mb": memory_mb}
    lab.delay("h2", DELAY_MS)
    assert lab.play("place", "--check").succeeded().artifact["plan"]["assignments"] == {"app": "h2"}

    lab.play("coordinates").succeeded()
    lab.play("place").succeeded()
    assert hosts_where(lab, "pgrep -fx 'sleep 3600'") == ["h3"]

    lab.play("master_init", variables={"quorate_candidate": "h1"}).succeeded()
    lab.power_off("h1")
    unaware = lab.play("master_failover", "--check", variables={"quorate_ledger": str(lab.folder / "none.db")})
    assert unaware.succeeded().artifact["candidate"] == "h2"
    assert "nearest to the old master" in lab.play("master_failover").succeeded().output
    assert hosts_where(lab, commands["serving"]) == ["h3"]


def hosts_where(lab, command):
    return [host for host in lab.hosts if lab.on(host, command, check=False).returncode == 0]
