"""How a guest differs from its instance's `spec` and `disk_gb`."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..host.protocol import DeviceChange


@dataclass
class Comparison:
    """Each text is a clause about the guest."""

    changes: list[DeviceChange] = field(default_factory=list)
    disk_gb: int | None = None  # once the changes are made; none leaves `disk_gb` to the planner
    needs: list[str] = field(default_factory=list)  # of its host, to make them
    obstacles: list[str] = field(default_factory=list)  # why none of them is made, with the fix
    to_confirm: list[str] = field(default_factory=list)  # why they wait for a person's word
    unapplied: list[str] = field(default_factory=list)  # differences that no change ends
    unknown: list[str] = field(default_factory=list)  # what may differ, though the guest does not show it

    @property
    def differences(self) -> list[str]:
        due = ", ".join(change["words"] for change in self.changes)
        return [*(self.obstacles or [f"place would {due}"] * bool(due)), *self.unapplied]
