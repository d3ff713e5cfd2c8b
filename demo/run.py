"""Places instances on four local hosts, drains one, kills another, evacuates it, and fails the master over."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from local_host import LocalHost

HERE = Path(__file__).resolve().parent
HOSTS = ("kvm1", "kvm2", "kvm3", "kvm4")


def play(folder: Path, story: str, job: str, *settings: str) -> None:
    extra = [word for setting in settings for word in ("-e", setting)]
    print(f"\n=== {story}\n$ ansible-playbook -i demo/inventory.yml quorate.cluster.{job}", *extra, flush=True)
    command = [Path(sys.executable).with_name("ansible-playbook"), "-i", HERE / "inventory.yml"]
    environment = {
        **os.environ,
        "LC_ALL": "C.UTF-8",
        "PYTHONWARNINGS": "ignore",
        "ANSIBLE_HOME": str(folder / "ansible"),
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections"),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_STDOUT_CALLBACK": "summaries",
        "ANSIBLE_CALLBACK_PLUGINS": str(folder / "collections/ansible_collections/quorate/cluster/demo/callback"),
    }
    done = subprocess.run(
        [*command, "-i", folder / "hosts.json", f"quorate.cluster.{job}", *extra],
        env=environment,
        stdin=subprocess.DEVNULL,
        check=False,
    )
    if done.returncode:
        sys.exit(f"The demo stops here: {job} failed.")


def show_processes(hosts: dict[str, LocalHost]) -> None:
    found = [f"{name} {pid} on {host}" for host, local in hosts.items() for name, pid in local.running().items()]
    print("Processes, as the kernel shows them:", ", ".join(sorted(found)), flush=True)


def tell(folder: Path, hosts: dict[str, LocalHost]) -> None:
    play(folder, "Place six instances under three rules", "place")
    show_processes(hosts)
    play(folder, "Choose a master among kvm2, kvm3 and kvm4", "master_init", "quorate_candidate=kvm3")
    play(folder, "Empty kvm1 for maintenance", "drain", "quorate_target=kvm1")
    show_processes(hosts)
    hosts["kvm3"].crash()
    play(folder, "kvm3 has died: fence it, and restart its instances", "evacuate", "quorate_target=kvm3")
    show_processes(hosts)
    play(folder, "kvm3 was the master too: fail over by majority vote", "master_failover")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="quorate-demo-") as name:
        folder = Path(name)
        link = folder / "collections/ansible_collections/quorate/cluster"
        link.parent.mkdir(parents=True)
        link.symlink_to(HERE.parent)
        hosts = {host: LocalHost(folder / host) for host in HOSTS}
        reach = {host: local.create() for host, local in hosts.items()}
        reach["localhost"] = LocalHost(folder / "localhost").create()
        inventory = {"all": {"hosts": reach, "vars": {"quorate_ledger": str(folder / "ledger.db")}}}
        (folder / "hosts.json").write_text(json.dumps(inventory))
        try:
            tell(folder, hosts)
        finally:
            for host in hosts.values():
                host.power_off()
    print("\nThat was all. The demo's processes and files are gone again.")


if __name__ == "__main__":
    main()
