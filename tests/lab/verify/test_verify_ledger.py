"""Where a ledger would die with a host: on a guest, in too few members of etcd, or on a controller that is a host."""

from lab.harness import wait_until

from support import playbook

MAC, GUEST = "52:54:00:00:00:50", "192.0.2.50"
NIC = f"<interface type='bridge'><source bridge='br0'/><mac address='{MAC}'/><model type='virtio'/></interface>"

# The lab's guests are too small for etcd or Python. This namespace stands on the wire for one, with its MAC.
_STAND_IN = f"""ip netns add vm
ip link add vm master br0 up type veth peer name eth0 address {MAC} netns vm
ip -n vm address add {GUEST}/24 dev eth0; ip -n vm link set eth0 up; ip -n vm link set lo up"""
IN_GUEST = ["ip", "netns", "exec", "vm"]


def start_etcd(lab, members):
    """`members` has for each address the host and the words before the command."""
    cluster = ",".join(f"{address}=http://{address}:2380" for address in members)
    for address, (host, prefix) in members.items():
        urls = [f"--{flag}-urls=http://{address}:2379" for flag in ("listen-client", "advertise-client")]
        urls += [f"--{flag}-urls=http://{address}:2380" for flag in ("listen-peer", "initial-advertise-peer")]
        options = [f"--name={address}", f"--data-dir={lab.folder}/etcd-{address}", f"--initial-cluster={cluster}"]
        with (lab.folder / f"etcd-{address}.log").open("w") as log:
            lab.spawn([*prefix, "etcd", *options, *urls], host, stdout=log, stderr=log)
    logs = [lab.folder / f"etcd-{address}.log" for address in members]
    wait_until(lambda: all("ready to serve client requests" in log.read_text() for log in logs), "etcd")


def verify_from(lab, prefix):
    where = [*lab.prefix, *prefix, "env", "-C", str(lab.folder)]
    environment = lab.ansible_environment | {"ANSIBLE_SSH_CONTROL_PATH_DIR": f"/run/ssh-{prefix[0]}"}
    return playbook.run("verify", lab.write_inventory(), folder=lab.folder, prefix=where, env=environment)


def test_a_ledger_that_would_die_with_a_host(make_lab):
    lab = make_lab(hosts=2)
    del lab.groups["quorate_voters"]
    lab.guest("db", "h1", devices=NIC)
    lab.controller(_STAND_IN)
    start_etcd(lab, {GUEST: (None, IN_GUEST), lab.address("h1"): ("h1", []), lab.address("h2"): ("h2", [])})

    # The address names neither the guest nor its host, and h2 holds only a third of the members.
    lab.vars["quorate_ledger"] = f"etcd://{lab.address('h2')},{GUEST}"
    found = lab.job("verify").failed("has 2 of its 3 members on h1, the guest db of h1")
    assert found.findings == {("ledger_at_risk", "h1")}

    lab.controller(["bash", "-ec", f"mkdir -p /run/sshd; {' '.join(IN_GUEST)} /usr/sbin/sshd"])
    lab.host_vars["nas"] = {"ansible_host": GUEST}
    lab.vars["quorate_ledger"] = f"nas:{lab.folder}/ledger.db"
    found = verify_from(lab, IN_GUEST).failed("lives on the guest db of h1", "the controller, which is the guest db")
    assert found.findings == {("ledger_at_risk", "h1"), ("fence_on_victim", "h1")}

    # h2 is the controller, and a clone of h1.
    del lab.vars["quorate_ledger"]
    settings = "/etc/libvirt/libvirtd.conf"
    lab.path("h2", settings).write_text(lab.path("h1", settings).read_text())
    lab.on("h2", "pid=$(</run/libvirtd.pid); kill $pid; tail --pid=$pid -s .1 -f /dev/null; libvirtd -d; virsh list")
    pid = (lab.folder / "h2" / "pid").read_text().strip()
    found = verify_from(lab, ["nsenter", "--target", pid, "--net", "--mount", "--pid", "--uts", "--ipc"]).failed()
    assert found.findings == {
        ("ledger_at_risk", "h2"),
        ("fence_on_victim", "h2"),
        *(("host_uuid_shared", host) for host in lab.hosts),
    }
