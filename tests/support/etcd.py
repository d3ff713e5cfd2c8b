"""A real etcd cluster on loopback."""

import json
import shutil
import ssl
import subprocess
import urllib.request
from base64 import b64encode
from contextlib import suppress

from .servers import free_ports, wait_until


def make_certificates(folder):
    """A plain authority, a certificate for the members and one for a client. Returns the client's settings."""

    def make(name, subject, *more):
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        command = ["openssl", "req", "-x509", *key, "-subj", subject, "-out", f"{name}.pem", *more]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    make("ca", "/CN=test authority")
    make("member", "/O=members", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    make("client", "/O=clients", *signed)
    return {"ca_cert": f"{folder}/ca.pem", "client_cert": f"{folder}/client.pem", "client_key": f"{folder}/client.key"}


class EtcdCluster:
    """A context manager. With `tls`, clients need the files in `certificates`. `flags` go to every member."""

    def __init__(self, folder, members=3, tls=False, flags=()):
        assert shutil.which("etcd"), "install Debian's etcd-server"
        folder.mkdir(parents=True, exist_ok=True)
        ports = free_ports(2 * members)
        self.ports, self._peer_ports = ports[:members], ports[members:]
        self.certificates = make_certificates(folder) if tls else {}
        self._folder = folder
        self._flags = list(flags)
        self._scheme = "https" if tls else "http"
        self._processes = {}
        context = None
        if tls:
            self._flags += ["--cert-file=member.pem", "--key-file=member.key"]
            self._flags += ["--client-cert-auth", "--trusted-ca-file=ca.pem"]
            context = ssl.create_default_context(cafile=self.certificates["ca_cert"])
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            context.load_cert_chain(self.certificates["client_cert"], self.certificates["client_key"])
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        self._opener = urllib.request.build_opener(*handlers)

    def __enter__(self):
        try:
            self.revive()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for member in list(self._processes):
            self.kill(member)

    @property
    def address(self):
        """The value for quorate_ledger."""
        return "etcd://" + ",".join(f"127.0.0.1:{port}" for port in self.ports)

    def revive(self):
        """Start every member that does not run, and wait for a leader."""
        peers = ",".join(f"m{member}=http://127.0.0.1:{port}" for member, port in enumerate(self._peer_ports))
        for member in set(range(len(self.ports))) - set(self._processes):
            client, peer = self._url(member), f"http://127.0.0.1:{self._peer_ports[member]}"
            command = ["etcd", f"--name=m{member}", f"--initial-cluster={peers}", *self._flags]
            command += [f"--listen-client-urls={client}", f"--advertise-client-urls={client}"]
            command += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
            with (self._folder / f"m{member}.log").open("a") as log:
                self._processes[member] = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        wait_until(lambda: all(self._status(member).get("leader") for member in self._processes), "etcd to start")

    def leader(self):
        def leaders():
            statuses = {member: self._status(member) for member in self._processes}
            return [
                m for m, status in statuses.items() if status and status.get("leader") == status["header"]["member_id"]
            ]

        return wait_until(leaders, "a leader")[0]

    def signal(self, member, number):
        self._processes[member].send_signal(number)

    def kill(self, member):
        process = self._processes.pop(member)
        process.kill()
        process.wait()

    def kill_leader(self):
        self.kill(self.leader())

    def enable_users(self, users, password="open-sesame"):
        """Each user may read all, and write the keys under its prefixes. `root` has the same password."""
        for name, prefixes in {"root": [], **users}.items():
            self.post("auth/user/add", {"name": name, "password": password})
            self.post("auth/role/add", {"name": name})
            self.post("auth/user/grant", {"user": name, "role": name})
            for kind, prefix in [("READ", "/"), *(("READWRITE", prefix) for prefix in prefixes)]:
                end = prefix[:-1] + chr(ord(prefix[-1]) + 1)
                keys = {"key": b64encode(prefix.encode()).decode(), "range_end": b64encode(end.encode()).decode()}
                self.post("auth/role/grant", {"name": name, "perm": {"permType": kind, **keys}})
        self.post("auth/enable", {})
        return password

    def post(self, path, body, member=None):
        url = f"{self._url(min(self._processes) if member is None else member)}/v3/{path}"
        with self._opener.open(url, json.dumps(body).encode(), timeout=30) as response:
            return json.load(response)

    def _url(self, member):
        return f"{self._scheme}://127.0.0.1:{self.ports[member]}"

    def _status(self, member):
        assert self._processes[member].poll() is None, (self._folder / f"m{member}.log").read_text()
        with suppress(OSError):
            return self.post("maintenance/status", {}, member)
        return {}
