"""Who is running: the inventory's name, and whether this is AWX."""

from __future__ import annotations

from pathlib import Path

from ...module_utils.values import text, whole
from .variables import Variables


def awx_job(variables: Variables) -> str | None:
    job = variables.get("awx_job_id") or variables.get("tower_job_id")
    return str(job) if job else None


def awx_slice(variables: Variables) -> bool:
    """AWX does not tell a slice that it is one, but runs it in a workflow job that has the template's name."""
    workflow = variables.get("awx_workflow_job_name")
    if workflow is not None and workflow == variables.get("awx_job_template_name"):
        return True
    return whole(variables.get("awx_job_slice_count", 1), "awx_job_slice_count") > 1


def inventory_name(variables: Variables) -> str:
    """The owner of what this run makes. It should be the same on every controller and in every clone."""
    for name in ("quorate_inventory", "awx_inventory_name", "tower_inventory_name"):
        if (given := variables.get(name)) is not None:
            return text(given, name)
    source = variables.get("inventory_file") or next(iter(variables.get("ansible_inventory_sources", ())), "")
    path = Path(source).resolve()
    checkout = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    return str(path.relative_to(checkout.parent) if checkout else path)
