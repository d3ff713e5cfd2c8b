"""The stories prove something only if these hold."""

import json

from lab.harness import wait_until

_PROFILE = "profile reads_no_shadow { /usr/** mr, /etc/ld.so.cache r, }"


def test_the_network_is_closed_and_denials_outlast_a_fence(lab):
    def fence(action):
        return lab.controller([lab.vars["quorate_fence"]["agent"]], stdin=f"plug=h1\naction={action}\n", check=False)

    assert [route["dst"] for route in json.loads(lab.controller("ip -json route").stdout)] == [lab.network]
    links = json.loads(lab.controller("ip -json link show up").stdout)
    assert {link["ifname"] for link in links} == {"lo", "br0", *lab.machines}

    assert lab.apparmor_denials("h1") == []
    assert json.loads(lab.on("h1", "aa-status --json").stdout)["profiles"]["libvirtd"] == "enforce"
    lab.on("h1", "apparmor_parser --replace", stdin=_PROFILE)
    # More than the kernel's rate limit lets through.
    lab.on("h1", ["aa-exec", "-p", "reads_no_shadow", "head", *["/etc/shadow"] * 30], check=False)

    def all_are_seen():
        return sum('name="/etc/shadow"' in line for line in lab.apparmor_denials("h1")) == 30

    wait_until(all_are_seen, "30 denials", timeout=30)
    assert '<action name="off"/>' in fence("metadata").stdout
    assert [fence(action).returncode for action in ("status", "off", "status")] == [0, 0, 2]
    assert not lab.powered("h1") and all_are_seen()
    lab.power_on("h1")
    assert all_are_seen()


def test_a_watchdog_resets_its_own_host(lab):
    command = "cat /proc/sys/kernel/random/boot_id"
    h1_before, h2_before = lab.on_hosts(command)
    lab.on("h1", "modprobe softdog soft_margin=2; echo >/dev/watchdog1")
    wait_until(lambda: lab.console("h1").count("Kernel command line") == 2, "h1 to boot again")
    lab.power_on("h1")
    h1_after, h2_after = lab.on_hosts(command)
    assert h1_after != h1_before and h2_after == h2_before
