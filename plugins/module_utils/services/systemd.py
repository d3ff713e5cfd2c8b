"""A unit that runs on the master alone."""

from __future__ import annotations

from ..errors import InputError, QuorateError
from . import units
from .base import Health, Service
from .protocol import Keys, Options


class Systemd(Service):
    KEYS = ("unit",)

    @classmethod
    def read_options(cls, given: Keys, path: str) -> Options:
        if "unit" not in given:
            raise InputError(path, "the service systemd needs the key unit; name the unit that runs on the master")
        return {"unit": units.read_name(given["unit"], f"{path}.unit")}

    def unit(self) -> str:
        return self.options["unit"]

    def look(self) -> Health:
        if (state := units.show(self.unit(), "LoadState")) != "loaded":
            raise QuorateError(f"the unit {self.unit()} is {state}; install it")
        return super().look()

    def is_serving(self) -> bool:
        return self._state() in ("active", "reloading")

    def promote(self) -> None:
        units.systemctl("reset-failed", self.unit())  # or its limit on starts may still hold
        units.systemctl("start", self.unit(), timeout=self.context.timeout).check()
        if not self.is_serving():
            raise QuorateError(f"{self.unit()} is {self._state()} after its start; see journalctl -u {self.unit()}")

    def stop(self) -> None:
        units.systemctl("stop", self.unit(), timeout=self.context.timeout).check()
        if (state := self._state()) not in ("inactive", "failed"):
            raise QuorateError(f"{self.unit()} is still {state} after its stop")

    def _state(self) -> str:
        return units.show(self.unit(), "ActiveState")
