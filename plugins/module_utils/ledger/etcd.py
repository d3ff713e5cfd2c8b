"""A ledger in etcd: one key a record, `<prefix><table>/<name>`, so that etcd's permissions can tell records apart."""

from __future__ import annotations

import zlib
from base64 import b64encode
from binascii import a2b_base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from .etcd_gateway import Access, Gateway, Outdated
from .store import Change, Store, View, damaged

# etcd's defaults are 128 operations and 1.5 MiB a request.
MAX_OPERATIONS = 128
MAX_BYTES = 1 << 20
PAGE = 10_000
COMPRESS_ABOVE = 512  # the gateway's time for a read grows with its bytes


class EtcdStore(Store):
    def __init__(self, label: str, endpoints: Sequence[tuple[str, int]], prefix: str, access: Access) -> None:
        self.label = label
        self._prefix = prefix.encode()
        self._gateway = Gateway(label, prefix, endpoints, access)

    def read(self, tables: Sequence[str] | None, keys: Sequence[tuple[str, str]]) -> View:
        starts = [self._prefix] if tables is None else [self._key(table, "") for table in tables]
        ranges: list[dict[str, Any]] = [{"key": _base64(self._key(*key))} for key in keys]
        # "0" is the character after "/".
        ranges += [{"key": _base64(start), "range_end": _base64(start[:-1] + b"0"), "limit": PAGE} for start in starts]
        while True:
            with suppress(Outdated):  # etcd compacted its history between two pages
                return self._read_ranges(ranges)

    def commit(self, expect: Sequence[tuple[str, str, int]], changes: Sequence[Change]) -> int | None:
        final = list({change[:2]: change for change in changes}.values())  # etcd refuses a key that comes twice
        compare = [
            {"key": _base64(self._key(table, name)), "target": "MOD", "result": "EQUAL", "mod_revision": revision}
            for table, name, revision in expect
        ]
        while True:
            with suppress(Outdated):  # a lease ran out while etcd had no leader
                request = {"compare": compare, "success": [self._operation(change) for change in final]}
                answer = self._gateway.call("kv/txn", request)
                break
        if answer.body.get("succeeded"):
            return int(answer.body["header"]["revision"])
        return self._already_made(final) if answer.repeated else None

    def members(self) -> list[tuple[str, int]]:
        """The address at which its peers reach each member that votes."""
        members = self._gateway.call("cluster/member/list", {}).body["members"]
        urls = [urlsplit(member["peerURLs"][0]) for member in members if not member.get("isLearner")]
        return [(url.hostname or "localhost", url.port or 0) for url in urls]

    def batches(self, changes: Sequence[Change], reserved: int) -> Iterator[Sequence[Change]]:
        batch: list[Change] = []
        size = 0
        for change in changes:
            weight = len(self._key(change.table, change.name)) * 2 + len(_pack(change.text or ""))
            if batch and (len(batch) + reserved >= MAX_OPERATIONS or size + weight > MAX_BYTES):
                yield batch
                batch, size = [], 0
            batch.append(change)
            size += weight
        yield batch

    def close(self) -> None:
        self._gateway.close()

    def _key(self, table: str, name: str) -> bytes:
        return self._prefix + f"{table}/{name}".encode()

    def _operation(self, change: Change) -> dict[str, Any]:
        key = _base64(self._key(change.table, change.name))
        if change.text is None:
            return {"request_delete_range": {"key": key}}
        put = {"key": key, "value": _base64(_pack(change.text))}
        if change.ttl:
            put["lease"] = self._gateway.call("lease/grant", {"TTL": change.ttl}).body["ID"]
        return {"request_put": put}

    def _already_made(self, changes: Sequence[Change]) -> int | None:
        """A repeated commit fails its own comparison if the first try, whose answer was lost, went through."""
        view = self.read((), [(change.table, change.name) for change in changes])
        found = [view.tables.get(change.table, {}).get(change.name, (None, 0)) for change in changes]
        revisions = {revision for _text, revision in found if revision}
        if [text for text, _revision in found] != [change.text for change in changes] or len(revisions) > 1:
            return None
        return revisions.pop() if revisions else view.revision

    def _read_ranges(self, ranges: list[dict[str, Any]]) -> View:
        tables: dict[str, dict[str, tuple[str, int]]] = {}
        revision = 0  # the newest, until the first answer pins it
        while ranges:
            asked, ranges = ranges[:MAX_OPERATIONS], ranges[MAX_OPERATIONS:]
            operations = [{"request_range": {**part, "revision": revision}} for part in asked]
            body = self._gateway.call("kv/txn", {"success": operations}).body
            revision = revision or int(body["header"]["revision"])
            for part, response in zip(asked, body["responses"]):
                page = response["response_range"]
                self._collect(page.get("kvs", ()), tables)
                if page.get("more"):
                    ranges.append({**part, "key": _base64(a2b_base64(page["kvs"][-1]["key"]) + b"\0")})
        return View(revision, tables)

    def _collect(self, pairs: Sequence[dict[str, str]], tables: dict[str, dict[str, tuple[str, int]]]) -> None:
        for pair in pairs:
            key = a2b_base64(pair["key"])
            try:
                table, name = key[len(self._prefix) :].decode().split("/", 1)
                text = _unpack(a2b_base64(pair.get("value", "")))
            except (ValueError, zlib.error):
                raise damaged(self.label, f"the key {key.decode(errors='replace')} cannot be read") from None
            tables.setdefault(table, {})[name] = (text, int(pair["mod_revision"]))


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _pack(text: str) -> bytes:
    """Small records stay readable in etcdctl. A compressed one is known by not starting with a brace."""
    content = text.encode()
    return zlib.compress(content) if len(content) > COMPRESS_ABOVE else content


def _unpack(content: bytes) -> str:
    return (content if content.startswith(b"{") else zlib.decompress(content)).decode()
