"""Calls to etcd's JSON gateway, through whichever member answers."""

from __future__ import annotations

import http.client
import json
import ssl
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .store import Denied, LedgerError

CONNECT_SECONDS = 3
PAUSE_SECONDS = 0.25
ROUNDS_WITHOUT_LIFE = 2

DENIALS = {
    "permission denied": "permission denied; grant the user's role `readwrite` on the keys under {prefix}",
    "authentication failed": "the user name or the password is wrong; correct quorate_etcd",
    "user name is empty": "etcd wants a user; set username and password in quorate_etcd",
    "CommonName of client": "with users enabled, etcd's gateway needs a client certificate without a common name",
}
PROBLEMS = {
    "space exceeded": "is full; compact and defragment etcd, then run `etcdctl alarm disarm`",
    "request is too large": "cannot take so large a record; raise etcd's --max-request-bytes",
    "larger than max": "cannot take so large a record; raise etcd's --max-request-bytes",
    "too many operations": "needs 128 operations in a transaction; raise etcd's --max-txn-ops",
    "corrupt cluster": "is damaged, says etcd; repair etcd, or restore a backup with quorate.cluster.ledger_copy",
}
STALE_LOGIN = ("invalid auth token", "revision of auth store is old", "revision in header is old")
OUTDATED = ("has been compacted", "lease not found")


@dataclass(frozen=True)
class Access:
    tls: bool = False
    ca_cert: str | None = None
    client_cert: str | None = None
    client_key: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    timeout: float = 30  # for a call, over all members


class Answer(NamedTuple):
    body: dict[str, Any]
    repeated: bool  # an earlier try reached a member, and may have been carried out


class Outdated(Exception):
    """The request names a revision or a lease that etcd has dropped."""


class _Unavailable(Exception):
    """This member cannot serve now; it, or another, may soon."""


class Gateway:
    def __init__(self, label: str, prefix: str, endpoints: Sequence[tuple[str, int]], access: Access) -> None:
        self._label = label
        self._prefix = prefix
        self._endpoints = deque(endpoints)
        self._access = access
        self._tls = self._tls_context() if access.tls else None
        self._connection: http.client.HTTPConnection | None = None
        self._login: str | None = None

    def call(self, path: str, request: dict[str, Any]) -> Answer:
        """Try the members in turn. An election is waited out; members that are all gone are not."""
        deadline = time.monotonic() + self._access.timeout
        failures: dict[str, str] = {}
        repeated = False
        lifeless = 0
        while True:
            for _member in range(len(self._endpoints)):
                try:
                    return Answer(self._call_as_user(path, request), repeated)
                except (_Unavailable, OSError, http.client.HTTPException) as error:
                    alive = isinstance(error, _Unavailable)
                    repeated = repeated or self._connection is not None
                    lifeless = 0 if alive else lifeless + 1
                    failures["{}:{}".format(*self._endpoints[0])] = str(getattr(error, "strerror", None) or error)
                    self.close()
                    self._endpoints.rotate(-1)
            if lifeless >= ROUNDS_WITHOUT_LIFE * len(self._endpoints) or time.monotonic() > deadline:
                causes = "; ".join(f"{member}: {cause}" for member, cause in sorted(failures.items()))
                raise LedgerError(
                    self._label,
                    f"is unreachable ({causes}); bring a majority of etcd's members back, "
                    "or correct quorate_ledger and the certificates in quorate_etcd",
                )
            time.sleep(PAUSE_SECONDS)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._login = None

    def _call_as_user(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        if self._access.username and self._login is None:
            user = {"name": self._access.username, "password": self._access.password or ""}
            self._login = self._post("auth/authenticate", user).get("token", "")
        return self._post(path, request)

    def _post(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        connection = self._connection or self._connect()
        # A member that is cut off from the others then says so, and does not let the call hang.
        headers = {"Content-Type": "application/json", "Grpc-Metadata-hasleader": "true"}
        if self._login:
            headers["Authorization"] = self._login
        connection.request("POST", f"/v3/{path}", json.dumps(request).encode(), headers)
        response = connection.getresponse()
        content = response.read()
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            return self._failed(response.status, content[:200].decode(errors="replace").strip())
        if response.status == http.client.OK and "header" in body:
            return body
        return self._failed(response.status, str(body.get("message") or body.get("error")))

    def _failed(self, status: int, message: str) -> dict[str, Any]:
        if "authentication is not enabled" in message:
            return {}
        if "permission denied" in message and not self._access.username:
            message = "user name is empty"
        for words, denial in DENIALS.items():
            if words in message:
                user = f'the user "{self._access.username}"' if self._access.username else "this client"
                raise Denied(self._label, f"denies {user}: {denial.format(prefix=self._prefix)}")
        for words, problem in PROBLEMS.items():
            if words in message:
                raise LedgerError(self._label, problem)
        if any(words in message for words in OUTDATED):
            raise Outdated
        if status >= 500 or status in (408, 429) or any(words in message for words in STALE_LOGIN):
            raise _Unavailable(message)
        raise LedgerError(
            self._label,
            f"gives an answer that is not etcd's (HTTP {status}: {message}); "
            "name the client ports of etcd 3.4 or newer, with its gateway on, and write etcds:// if it uses TLS",
        )

    def _connect(self) -> http.client.HTTPConnection:
        host, port = self._endpoints[0]
        connection: http.client.HTTPConnection
        if self._tls:
            connection = http.client.HTTPSConnection(host, port, timeout=CONNECT_SECONDS, context=self._tls)
        else:
            connection = http.client.HTTPConnection(host, port, timeout=CONNECT_SECONDS)
        connection.connect()
        connection.sock.settimeout(self._access.timeout / 3)  # leaves time to ask the other members
        self._connection = connection
        return connection

    def _tls_context(self) -> ssl.SSLContext:
        access = self._access
        try:
            context = ssl.create_default_context(cafile=access.ca_cert)
            # Python 3.13 sets this flag, which refuses an authority with no keyUsage, as `openssl req -x509` makes it.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if access.client_cert:
                # The empty password keeps OpenSSL from asking for one on the terminal.
                context.load_cert_chain(access.client_cert, access.client_key, password="")
        except OSError as error:
            raise LedgerError(
                self._label,
                f"cannot be reached with these certificates ({error.strerror}); "
                "ca_cert, client_cert and client_key in quorate_etcd must be PEM files without a passphrase",
            ) from None
        return context
