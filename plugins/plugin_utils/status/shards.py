"""How the cluster's own status is cut into the ledger's records.

One record would outgrow etcd's limit on a request, and one for each member would double the keys that a job reads.
So names are spread over a fixed number of records, and a change to one member rewrites one of them.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from .formats import VERSION
from .own import Record, Roster

SHARDS = 1024
HEAD = "head"


def changes(stored: Mapping[str, Record], roster: Roster, generation: str) -> dict[str, Record | None]:
    """What to write, in order, so that the stored records hold the roster. None deletes."""
    shards = _split(roster)
    changed: dict[str, Record | None] = {name: shard for name, shard in shards.items() if shard != stored.get(name)}
    changed.update(dict.fromkeys(sorted(stored.keys() - shards.keys() - {HEAD})))
    if not changed and HEAD in stored:
        return {}
    # The head goes first, so that a kill half-way cannot make a later job give a node's id again.
    return {HEAD: {"version": VERSION, "generation": generation, "last": f"{roster.last_node_id:012}"}, **changed}


def join(stored: Mapping[str, Record]) -> Roster:
    shards = [shard for name, shard in stored.items() if name != HEAD]
    return Roster(
        {role["id"]: role for shard in shards for role in shard["roles"]},
        {member["pod"]: member for shard in shards for member in shard["members"]},
        int(stored[HEAD]["last"]) if HEAD in stored else 0,
    )


def generation_of(stored: Mapping[str, Record]) -> str | None:
    return stored.get(HEAD, {}).get("generation")


def _split(roster: Roster) -> dict[str, Record]:
    shards: dict[int, Record] = {}
    for kind, entries in (("roles", roster.roles), ("members", roster.members)):
        for name in sorted(entries):
            number = zlib.crc32(name.encode()) % SHARDS
            if number not in shards:
                shards[number] = {"version": VERSION, "roles": [], "members": []}
            shards[number][kind].append(entries[name])
    return {f"{number:04}": shards[number] for number in sorted(shards)}
