"""A real sshd on loopback, which lets the current user in by a key of its own."""

import getpass
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from .servers import free_ports, wait_until


@contextmanager
def sshd(folder):
    """Gives the inventory variables that reach it."""
    for name in ("host_key", "user_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (port,) = free_ports(1)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\n"
        "UsePAM no\nStrictModes no\nPasswordAuthentication no\nPidFile none\nMaxStartups 100\n"
    )
    Path("/run/sshd").mkdir(exist_ok=True)
    server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "sshd.log"])
    try:
        wait_until(lambda: _listens(port), "sshd to listen")
        yield {
            "ansible_host": "127.0.0.1",
            "ansible_port": port,
            "ansible_user": getpass.getuser(),
            "ansible_ssh_private_key_file": f"{folder}/user_key",
            "ansible_ssh_args": "-o ControlMaster=auto -o ControlPersist=5s",
            "ansible_ssh_common_args": f"-F none -o IdentitiesOnly=yes -o UserKnownHostsFile={folder}/known_hosts",
            "ansible_python_interpreter": "/usr/bin/python3",
        }
    finally:
        server.terminate()
        server.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
