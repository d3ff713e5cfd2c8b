"""A service made of the user's shell lines."""

from __future__ import annotations

import re

from .. import values
from ..errors import InputError, QuorateError
from . import shell
from .base import LOOK_SECONDS, Health, Service, wait_for
from .protocol import Keys, Leader, Options, Position

_REQUIRED = ("promote", "stop", "serving")
_SETTLE_SECONDS = 30
_POSITION = re.compile(r"(?:([0-9]{1,18})\s+)?(-?[0-9]{1,40})(\.[0-9]{1,40})?")
_NOT_RUN = (126, 127)  # the shell's codes for a program that it cannot run or find


class Command(Service):
    KEYS = ("commands",)

    @classmethod
    def read_options(cls, given: Keys, path: str) -> Options:
        path = f"{path}.commands"
        lines = values.keys(given.get("commands"), path, (*_REQUIRED, "position", "follow"))
        if missing := [key for key in _REQUIRED if key not in lines]:
            raise InputError(path, f"lacks {', '.join(missing)}; give a shell line each for promote, stop and serving")
        # YAML reads the programs true and false as booleans.
        lines = {key: str(line).lower() if isinstance(line, bool) else line for key, line in lines.items()}
        return {key: values.text(line, f"{path}.{key}").replace("\r\n", "\n") for key, line in lines.items()}

    def is_serving(self) -> bool:
        done = self._run("serving", LOOK_SECONDS)
        if done.code in _NOT_RUN or done.code < 0:
            done.check()
        return done.code == 0

    def look(self) -> Health:
        health = Health(self.is_serving(), measured="position" in self.options, replicates="follow" in self.options)
        try:
            return health._replace(position=self._position()) if health.measured else health
        except QuorateError as error:
            return health._replace(warning=str(error))

    def promote(self) -> None:
        self._run("promote", self.context.timeout, QUORATE_MASTER=self.context.host).check()
        if not wait_for(self.is_serving, min(_SETTLE_SECONDS, self.context.timeout)):
            raise QuorateError("the promote command succeeded, but the serving command still says no")

    def stop(self) -> None:
        """A stop line often fails on a service that is down already, so then `serving` has the last word."""
        was_serving = self.is_serving()
        done = self._run("stop", self.context.timeout)
        if was_serving or done.code in _NOT_RUN:
            done.check()
        if not wait_for(lambda: not self.is_serving(), min(_SETTLE_SECONDS, self.context.timeout)):
            raise QuorateError("the stop command succeeded, but the serving command still says yes")

    def follow(self, leader: Leader) -> None:
        if "follow" in self.options:
            master = {"QUORATE_MASTER": leader["host"], "QUORATE_MASTER_ADDRESS": leader["address"]}
            self._run("follow", self.context.timeout, **master).check()

    def _position(self) -> Position:
        printed = self._run("position", LOOK_SECONDS).check().strip()
        if not (found := _POSITION.fullmatch(printed)):
            raise QuorateError(f"the position command printed {values.shown(printed)}, not a number")
        return int(found[1] or 0), float(found[2] + found[3]) if found[3] else int(found[2])

    def _run(self, key: str, timeout: float, **env: str) -> shell.Done:
        env.update(QUORATE_HOST=self.context.host, QUORATE_NAME=self.context.name)
        return shell.run(["/bin/sh", "-c", self.options[key]], timeout, f"the {key} command", env)
