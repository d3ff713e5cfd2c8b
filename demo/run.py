"""Places instances on four local hosts, drains one, and kills another, which the watcher then heals."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from local_host import LocalHost

HERE = Path(__file__).resolve().parent
HOSTS = ("kvm1", "kvm2", "kvm3", "kvm4")


def environment(folder: Path) -> dict[str, str]:
    return {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LC_ALL": "C.UTF-8",
        "PYTHONWARNINGS": "ignore",
        "XDG_STATE_HOME": str(folder / "state"),
        "ANSIBLE_INVENTORY": f"{HERE / 'inventory.yml'},{folder / 'hosts.json'}",
        "ANSIBLE_HOME": str(folder / "ansible"),
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections"),
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_STDOUT_CALLBACK": "summaries",
        "ANSIBLE_CALLBACK_PLUGINS": str(folder / "collections/ansible_collections/quorate/cluster/demo/callback"),
    }


def play(folder: Path, story: str, job: str, *settings: str) -> None:
    extra = [word for setting in settings for word in ("-e", setting)]
    print(f"\n=== {story}\n$ ansible-playbook -i demo/inventory.yml quorate.cluster.{job}", *extra, flush=True)
    command = ["ansible-playbook", f"quorate.cluster.{job}", *extra]
    if subprocess.run(command, env=environment(folder), stdin=subprocess.DEVNULL, check=False).returncode:
        sys.exit(f"The demo stops here: {job} failed.")


def lose_under_watch(folder: Path, host: LocalHost) -> None:
    """A local host has no port to probe, so the watcher's timer finds the loss."""
    print("\n=== Start the watcher\n$ python3 extensions/watcher.py -i demo/inventory.yml --interval 5", flush=True)
    command = [sys.executable, HERE.parent / "extensions/watcher.py", "--interval", "5"]
    with subprocess.Popen(command, env=environment(folder), stdout=subprocess.PIPE, text=True) as watcher:
        try:
            show_next_run(watcher)
            print(f"\n=== {host.folder.name}, which is also the master, dies. Nobody types anything", flush=True)
            host.crash()
            while "heal: healed" not in show_next_run(watcher):
                pass
        finally:
            watcher.terminate()


def show_next_run(watcher: subprocess.Popen[str]) -> str:
    """The watcher logs a run in one write."""
    assert watcher.stdout
    log = ""
    while "heal exited" not in log and (more := os.read(watcher.stdout.fileno(), 1 << 16).decode()):
        print(more, end="", flush=True)
        log += more
    if "heal exited 0" not in log:
        sys.exit("The demo stops here: heal failed.")
    return log


def show_processes(hosts: dict[str, LocalHost]) -> None:
    found = [f"{name} {pid} on {host}" for host, local in hosts.items() for name, pid in local.running().items()]
    print("Processes, as the kernel shows them:", ", ".join(sorted(found)), flush=True)


def tell(folder: Path, hosts: dict[str, LocalHost]) -> None:
    play(folder, "Place six instances under three rules", "place")
    show_processes(hosts)
    play(folder, "Choose a master among kvm2, kvm3 and kvm4", "master_init", "quorate_candidate=kvm3")
    play(folder, "Empty kvm1 for maintenance", "drain", "quorate_target=kvm1")
    show_processes(hosts)
    lose_under_watch(folder, hosts["kvm3"])
    show_processes(hosts)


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
