"""The base of the collection's action plugins."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils.errors import QuorateError
from ...module_utils.memory import collecting_seldom
from ..config.variables import Variables
from ..engine.job import Silence, Transport
from . import output
from .boundary import plain
from .overdue import TimeIsUp, time_limit
from .variables import AnsibleVariables

# Without these, ssh waits for ever on an open connection to a host that has lost power. The user's own come first.
KEEPALIVE = "-o ServerAliveInterval=5 -o ServerAliveCountMax=3"
START_SECONDS = 25  # to connect and start a module; also longer than KEEPALIVE takes to end a dead connection
SSH_ERROR = 255
# After these, a second login would only wait for the same timeout.
_SSH_FAILED = re.compile("Failed to connect to the host via ssh|can be reached over ssh")


class Action(ActionBase):
    """Subclasses write `act`. A QuorateError becomes a failed task with that message."""

    _supports_check_mode = True
    _requires_connection = False

    def act(self) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        result = super().run(tmp, task_vars)
        self.variables = AnsibleVariables(task_vars, self._templar)
        self._facts: dict[str, Any] = {}
        try:
            result.update(self.act())
        except QuorateError as error:
            result.update(failed=True, msg=str(error))
        if self._facts:
            result["ansible_facts"] = self._facts
        return result

    @property
    def arguments(self) -> dict[str, Any]:
        return plain(self._task.args, "the task")

    @property
    def check_mode(self) -> bool:
        return bool(self._task.check_mode)

    @property
    def diff_mode(self) -> bool:
        return bool(self._task.diff)

    @property
    def target_host(self) -> str:
        """Where the task runs: its delegate, or else its own host."""
        return self._task.delegate_to or self.variables.host

    @property
    def module_name(self) -> str:
        return str(self._task.action).rpartition(".")[2]

    @property
    def play(self) -> Any:
        return self._task.get_play()

    @property
    def transport(self) -> Transport:
        return Transport(str(self._task.connection), self._task.port or constants.DEFAULT_REMOTE_PORT)

    @property
    def forks(self) -> int:
        """On how many hosts Ansible runs a task at once."""
        forks = int(self.variables.raw.get("ansible_forks", 1))
        return min(forks, int(self._task.throttle or forks))

    def variables_of(self, host: str) -> Variables:
        """Unlike hostvars, these hold the play's and the role's variables too. Ask once a host: it takes a few ms."""
        manager = self._task.get_variable_manager()
        raw = manager.get_vars(play=self.play, host=manager._inventory.get_host(host), task=self._task)
        return AnsibleVariables(raw, self._templar)

    def run_module(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """As a plain task would, so a silent host is unreachable."""
        full_name = name if "." in name else f"quorate.cluster.{name}"
        with collecting_seldom():  # the collector would take over a third of the time in which Ansible packs the module
            return self._execute_module(full_name, arguments, task_vars=self.variables.raw)

    def call_module(
        self, name: str, arguments: dict[str, Any], deadline: float | None = None
    ) -> dict[str, Any] | Silence:
        """Run a module on the task's host. Its own failure is a result with `failed`."""
        self._ask_for_keepalive()
        self._aim_at_delegate()
        limit = deadline and deadline + START_SECONDS
        try:
            with time_limit(limit):
                result = self.run_module(name, arguments)
        except TimeIsUp:
            self._connection._shell.tmpdir = None  # or Ansible would go back to the silent host to tidy up
            return Silence(f"Ansible's module did not end within {limit:g} s", self._lets_us_log_in())
        except AnsibleError as error:
            self._connection._shell.tmpdir = None
            ssh_failed = isinstance(error, AnsibleConnectionFailure) and _SSH_FAILED.search(error.message)
            return Silence(_last_line(error.message), not ssh_failed and self._lets_us_log_in())
        if result.get("unreachable") or "module_stderr" in result:
            reason = _last_line(result.get("module_stderr"), result.get("module_stdout"), result.get("msg"))
            return Silence(reason, self._lets_us_log_in())
        self._facts.update(result.pop("ansible_facts", {}))  # the interpreter that was discovered
        result.pop("invocation", None)
        return plain(result)

    @property
    def is_over_ssh(self) -> bool:
        return self._connection.transport == "ssh"

    def knock(self, seconds: float) -> dict[str, Any] | Silence:
        self._ask_for_keepalive()
        self._aim_at_delegate()
        try:
            cause = self._why_no_login(seconds)
        except TimeIsUp:
            return Silence("the login over SSH timed out")
        return Silence(cause) if cause else {}

    def _lets_us_log_in(self) -> bool:
        try:
            return self.is_over_ssh and not self._why_no_login(self._connection.get_option("timeout") + START_SECONDS)
        except TimeIsUp:
            return True  # ssh would have given a dead host up by now

    def _why_no_login(self, seconds: float) -> str | None:
        """Without Python, `become` or a temporary file, any of which may be what has failed."""
        retries = self._connection.get_option("reconnection_retries")
        self._connection.set_option("reconnection_retries", 0)
        try:
            with time_limit(seconds):
                code, __, complaint = self._connection.exec_command("true", sudoable=False)
            return _last_line(plain(complaint)) if code == SSH_ERROR else None
        except AnsibleError as error:
            return _last_line(error.message)
        finally:
            self._connection.set_option("reconnection_retries", retries)

    def remove_remote_files(self) -> None:
        """Ansible would do it after the task, and drop a host from the play that has died meanwhile."""
        with suppress(AnsibleError, TimeIsUp), time_limit(START_SECONDS):
            self.cleanup()
        self._connection._shell.tmpdir = None

    def say(self, text: str) -> None:
        output.say(text)

    def _aim_at_delegate(self) -> None:
        """In a delegate's variables Ansible leaves inventory_hostname as the task's host, which may be the dead one."""
        delegate = self._task.delegate_to
        if raw := self.variables.raw.get("ansible_delegated_vars", {}).get(delegate):
            own = AnsibleVariables({**raw, "inventory_hostname": delegate}, self._templar)
            if python := own.get("ansible_python_interpreter"):
                raw["ansible_python_interpreter"] = python
            if self.is_over_ssh and (address := own.get("ansible_host")):
                self._connection.set_option("host", str(address))

    def _ask_for_keepalive(self) -> None:
        if self.is_over_ssh:
            given = self._connection.get_option("ssh_extra_args") or ""
            if KEEPALIVE not in given:
                self._connection.set_option("ssh_extra_args", f"{given} {KEEPALIVE}")


def _last_line(*texts: Any) -> str:
    """The line that says why, without ssh's farewell."""
    for text in texts:
        lines = [line.strip() for line in str(text or "").splitlines()]
        telling = [line for line in lines if line and not line.startswith(("Shared connection to", "debug"))]
        if telling:
            return plain(telling[-1][:300])
    return "no answer"
