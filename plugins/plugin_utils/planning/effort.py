"""Search effort is counted, never timed, so that the same input gives the same plan on any machine."""

from __future__ import annotations


class Effort:
    def __init__(self, units: int) -> None:
        self.units = self.left = units

    def spend(self, units: int = 1) -> bool:
        """Whether there was that much left."""
        self.left -= units
        return self.left >= 0

    @property
    def used(self) -> int:
        return self.units - self.left

    @property
    def spent(self) -> bool:
        return self.left < 0
