"""A host that is neither well nor dead."""

import time

from lab.harness import wait_until
from stock.harness import checks, site, storage
from stock.harness.checks import H1

WEB = {"vcpus": 1, "memory": "64MiB", "disk": "1G", "image": "counter.qcow2", "storage": "nfs"}
DEADLINE = 30  # the default of quorate_observe_timeout


def timed_status(lab):
    began = time.monotonic()
    outcome = lab.play("status").succeeded()
    return outcome, time.monotonic() - began


def test_an_nfs_server_that_hangs_for_one_host(lab):
    storage.nfs_pool(lab)
    lab.vars["quorate_instances"] = {"web": WEB | {"home": "h1"}}
    lab.play("place").succeeded()
    web = lab.guest("web")
    process = web.qemu("h1", "pid")
    well, usual = timed_status(lab)
    assert well.findings == set()

    # The server's answers to h1 are lost. The first look finds h1's caches warm, and later ones find them cold.
    lab.on("nas", f"ip route add blackhole {site.ADDRESSES['h1']}")
    for look in ("first", "later"):
        sick, took = timed_status(lab)
        print(f"The {look} status took {took:.0f} s, and {usual:.0f} s while all was well")
        causes = {one["subject"]: one["message"] for one in sick.artifact["findings"] if one["kind"] == "host_degraded"}
        assert list(causes) == ["h1"] and storage.NFS in causes["h1"], sick.output
        assert took < DEADLINE + 3 * usual

    lab.vars["quorate_instances"]["mail"] = WEB
    lab.play("place").succeeded()
    checks.runs_only_on(lab.guest("mail"), "h2")

    for mode in (["--check"], []):
        lab.play("evacuate", *mode, variables=H1).failed("quorate_confirm=h1")
    assert lab.powered("h1") and web.qemu("h1", "pid") == process

    lab.on("nas", f"ip route del blackhole {site.ADDRESSES['h1']}")
    wait_until(lambda: lab.play("status").succeeded().findings == set(), "h1 to be well again", timeout=400)
    checks.runs_only_on(web, "h1")
    assert web.qemu("h1", "pid") == process
    assert lab.on("h1", "pgrep -u root -f '^/usr/bin/python3'", check=False).stdout == "", "a late look lingers"
