"""How the cluster's own status is cut into the ledger's records.

One record would outgrow etcd's limit on a request, and one for each member would double the keys that a job reads.
So names are spread over a fixed number of records, and a change to one member rewrites one of them.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Mapping

from .formats import VERSION
from .own import Roster
from .shapes import Shard

SHARDS = 1024
HEAD = "head"


def changes(stored: Mapping[str, Shard], roster: Roster, generation: str) -> dict[str, Shard | None]:
    """What to write, in order, so that the stored records hold the roster. None deletes."""
    shards = _split(roster)
    changed: dict[str, Shard | None] = {name: shard for name, shard in shards.items() if shard != stored.get(name)}
    changed.update(dict.fromkeys(sorted(stored.keys() - shards.keys() - {HEAD})))
    if not changed and HEAD in stored:
        return {}
    # The head goes first, so that a kill half-way cannot make a later job give a node's id again.
    return {HEAD: {"version": VERSION, "generation": generation, "last": f"{roster.last_node_id:012}"}, **changed}


def join(stored: Mapping[str, Shard]) -> Roster:
    shards = [shard for name, shard in stored.items() if name != HEAD]
    members = {member["pod"]: member for shard in shards for member in shard["members"]}
    # With a damaged head, at least no id that is in use is given again.
    last = int(stored[HEAD]["last"]) if HEAD in stored else max((one["nodeID"] for one in members.values()), default=0)
    return Roster({role["id"]: role for shard in shards for role in shard["roles"]}, members, last)


def generation_of(stored: Mapping[str, Shard]) -> str | None:
    return stored[HEAD].get("generation") if HEAD in stored else None


def _split(roster: Roster) -> dict[str, Shard]:
    shards: dict[int, Shard] = defaultdict(lambda: {"version": VERSION, "roles": [], "members": []})
    for name in sorted(roster.roles):
        shards[_number_of(name)]["roles"].append(roster.roles[name])
    for name in sorted(roster.members):
        shards[_number_of(name)]["members"].append(roster.members[name])
    return {f"{number:04}": shards[number] for number in sorted(shards)}


def _number_of(name: str) -> int:
    return zlib.crc32(name.encode()) % SHARDS
