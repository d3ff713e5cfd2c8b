"""Who is running: the inventory's name, and whether this is AWX."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...module_utils.values import text, whole
from . import table
from .checkout import ROOT_DIGITS, Repository, checkout_of, repository_at
from .variables import Variables

_IN_A_REPOSITORY = re.compile(rf"(?P<where>.+?)//(?P<path>.+?)(?:@(?P<root>[0-9a-f]{{{ROOT_DIGITS}}}))?")


@dataclass(frozen=True)
class InventoryNames:
    """What an inventory may be called in a ledger."""

    name: str  # for a ledger that does not know it yet, such as example.org/ops/infra//prod.yml@3f2a9c1d0b7e
    earlier: tuple[str, ...] = ()  # by its folder, as earlier releases called it: here first, then in its origin
    path: str | None = None  # inside its repository
    repository: Repository | None = None


def awx_job(variables: Variables) -> str | None:
    job = variables.get("awx_job_id") or variables.get("tower_job_id")
    return str(job) if job else None


def awx_slice(variables: Variables) -> bool:
    """AWX does not tell a slice that it is one, but runs it in a workflow job that has the template's name."""
    workflow = variables.get("awx_workflow_job_name")
    if workflow is not None and workflow == variables.get("awx_job_template_name"):
        return True
    return whole(variables.get("awx_job_slice_count", 1), "awx_job_slice_count") > 1


def inventory_names(variables: Variables) -> InventoryNames:
    """Pass them to `name_on_record`, to get the owner of what this run makes."""
    for name in (table.INVENTORY.name, "awx_inventory_name", "tower_inventory_name"):
        if (given := variables.get(name)) is not None:
            return InventoryNames(text(given, name))
    source = variables.get("inventory_file") or next(iter(variables.get("ansible_inventory_sources", ())), "")
    file = Path(source).resolve()
    checkout = checkout_of(file)
    if checkout is None:
        return InventoryNames(str(file))
    repository, path = repository_at(checkout), str(file.relative_to(checkout))
    earlier = tuple(f"{folder}/{path}" for folder in repository.folders)
    name = f"{repository.remote or checkout.name}//{path}" + (f"@{repository.root}" if repository.root else "")
    return InventoryNames(name if repository.root or repository.remote else earlier[0], earlier, path, repository)


def name_on_record(names: InventoryNames, owners: Mapping[str, Collection[str]], declared: Collection[str] = ()) -> str:
    """The name under which a ledger knows this inventory, or else its new one.

    `owners` are the inventories on record, each with its instances, and `declared` those that this one asks for.
    """
    clones = [owner for owner in sorted(owners) if _is_same_repository(names, owner)]
    for name in (*names.earlier[:1], names.name, *clones, *names.earlier[1:]):
        if name in owners:
            return name
    # A folder's name proves nothing, as two repositories may each have an inventory.yml. Its instances do.
    asked = set(declared)
    alike = [owner for owner, owned in owners.items() if _may_be(names, owner) and owned and asked.issuperset(owned)]
    return alike[0] if len(alike) == 1 else names.name


def _is_same_repository(names: InventoryNames, owner: str) -> bool:
    other, ours = _IN_A_REPOSITORY.fullmatch(owner), names.repository
    if not other or not ours or other["path"] != names.path:
        return False
    return other["where"] == ours.remote or (ours.root is not None and other["root"] == ours.root)


def _may_be(names: InventoryNames, owner: str) -> bool:
    """It has the same path, in a checkout that is not known to be of another repository."""
    if names.repository is None:
        return False
    if other := _IN_A_REPOSITORY.fullmatch(owner):
        return other["path"] == names.path and not (other["root"] and names.repository.root)
    folder, _slash, path = owner.partition("/")
    return bool(folder) and path == names.path
