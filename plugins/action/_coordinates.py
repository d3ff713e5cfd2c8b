"""The tasks of the role coordinates."""

from __future__ import annotations

from typing import Any

from ..module_utils.errors import QuorateError
from ..plugin_utils.compat.action import Action
from ..plugin_utils.coordinates.measuring.job import Job

JOB = "coordinates"


class ActionModule(Action):
    """A refusal is returned as data, so that the role can set the artifact before it fails."""

    def act(self) -> dict[str, Any]:
        job, step = Job(self, self._task), self.arguments["step"]
        if step == "probe":
            job.probe()
            return {}
        try:
            if step == "store":
                outcome = job.store()
                return {"changed": outcome["changed"], "artifact": {"job": JOB, **outcome}}
            return {"probing": job.choose_far() if step == "far" else job.choose_near()}
        except QuorateError as error:
            return {"artifact": {"job": JOB, "complete": False, "changed": False, "reason": str(error)}}
