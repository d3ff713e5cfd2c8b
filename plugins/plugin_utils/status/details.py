"""All that the page says of one instance, as lines of a label and a value."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from ..fleet.model import Host, Instance
from ..planning.plan import PlannedStep
from ..words import counted
from .course import Stay
from .figures import Load, amount_of

Wording = Callable[[PlannedStep], tuple[str, str]]  # a step's verb, and a remark or nothing

_STATE_ON_HOST = {"unknown": "unknown, as its host cannot be seen", "down": "down with its host"}


class Observed(NamedTuple):
    """What a job knows of a guest beyond the keys of the fleet."""

    addresses: Sequence[str] = ()
    state: str | None = None  # the real one, such as paused
    reason: str | None = None
    label: str = ""  # both, in short
    outlives_host: bool | None = None  # None if it is not meant to
    obstacle: str | None = None
    is_unwanted: bool = False


_NOTHING_MORE = Observed()


def real_state(load: Load, instance: Instance, observed: Mapping[str, Observed]) -> str:
    return observed.get(instance.name, _NOTHING_MORE).state or load.state_of(instance)


def observed_at(stay: Stay, observed: Mapping[str, Observed]) -> Observed:
    """Without what the steps before this stay have outdated."""
    seen = observed.get(stay.instance.name, _NOTHING_MORE)
    if not stay.comes:
        return seen
    kept = seen if stay.is_as_seen else seen._replace(state=None, reason=None, label="")
    return kept._replace(outlives_host=None, obstacle=None)


def state_at(stay: Stay, host: Host, observed: Observed) -> str:
    return host.state if host.state in _STATE_ON_HOST else observed.state or stay.instance.state


def details_of(stay: Stay, host: Host, observed: Observed, remarks: Sequence[tuple[str, str]], wording: Wording) -> str:
    """The page's script cuts them at line ends and at the first colon, so a value must be one line."""
    # A guest that the plan adopts is not in the fleet, and has no size here.
    facts = (*_state(stay.instance, host, observed), *_facts(stay.instance, observed)) if stay.instance.vcpus else ()
    lines = (*facts[:1], *remarks, *_plan(stay, wording), *facts[1:])
    return "\n".join(f"{label}: {' '.join(value.splitlines())}" for label, value in lines)


def passage(wave: int, step: PlannedStep | None, end: Literal["source", "target"], wording: Wording) -> str:
    """Such as `to kvm2, wave 1` or `resize, wave 2`."""
    if step is None:
        return ""
    moves = step[end] and step["source"] != step["target"]
    word = "from" if end == "source" else "to"
    return f"{word} {step[end]}, wave {wave}" if moves else f"{wording(step)[0]}, wave {wave}"


def _state(instance: Instance, host: Host, observed: Observed) -> Iterator[tuple[str, str]]:
    yield "State", _STATE_ON_HOST.get(host.state, observed.label or instance.state)


def _plan(stay: Stay, wording: Wording) -> Iterator[tuple[str, str]]:
    for wave, step in ((stay.comes, stay.came_by), (stay.goes, stay.went_by)):
        if step:
            moves = step["source"] and step["target"] and step["source"] != step["target"]
            way = f" from {step['source']} to {step['target']}" if moves else ""
            verb, remark = wording(step)
            yield f"Wave {wave}", verb + way + (f" ({remark})" if remark else "")


def _facts(instance: Instance, observed: Observed) -> Iterator[tuple[str, str]]:
    memory = f"{amount_of('memory_mb', instance.memory_mb)} of memory"
    huge = f" ({amount_of('memory_mb', instance.hugepages_mb)} in huge pages)" if instance.hugepages_mb else ""
    yield "Size", f"{counted(instance.vcpus, 'vCPU')}, {memory}{huge}"
    storage = "local storage" if instance.storage == "local" else f"shared storage {instance.storage}"
    yield "Storage", f"{amount_of('disk_gb', instance.disk_gb)} on {storage}" if instance.disk_gb else storage
    optional = {
        "Resources": ", ".join(f"{amount:,} {name}" for name, amount in instance.resources.items() if amount),
        "Groups": ", ".join(instance.groups),
        "Addresses": ", ".join(observed.addresses) or instance.address,
        "Project": "" if instance.project == "default" else instance.project,
        "Moves": _moves(instance),
    }
    yield from ((label, value) for label, value in optional.items() if value)
    yield "If its host dies", _after_a_loss(instance, observed)


def _moves(instance: Instance) -> str:
    if instance.move == "never":
        return f"never: {instance.immovable}" if instance.immovable else "never"
    return "only while stopped" if instance.move == "cold" else ""


def _after_a_loss(instance: Instance, observed: Observed) -> str:
    if observed.obstacle:
        return f"stays down: {observed.obstacle}"
    if instance.restartable:
        fate = "be built anew" if instance.failure_policy == "recreate" else "restart"
        return f"{'would' if observed.outlives_host else 'meant to'} {fate} elsewhere"
    return "stays down, as its storage is local" if instance.storage == "local" else "stays down (on_failure: ignore)"
