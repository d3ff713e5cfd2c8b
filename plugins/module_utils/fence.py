"""Switches a host's power through a ClusterLabs fence agent, by the agents' stdin protocol."""

from __future__ import annotations

import difflib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from . import sbd, values
from .errors import InputError, QuorateError, Refusal, Unavailable

MANUAL = "manual"
STATES = ("off", "on", "status")
DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 86400

_KEYS = ("agent", "options", "via", "timeout")
_SBIN = ("/usr/local/sbin", "/usr/sbin", "/sbin")
_POWER_BY_EXIT_CODE = {0: "on", 2: "off"}
_OPTION_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_ACTION_NAMES = ("action", "option")  # older agents read `option` as `action`
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|community|credential|kg$", re.IGNORECASE)
_LINE_BREAK = re.compile("[\0\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_PYTHON_WARNING = re.compile(r"^\S+:\d+: \w*Warning: .*\n(?:  .*\n)?", re.MULTILINE)
_LOG_TIME = re.compile(r"^\d{4}-\d\d-\d\d [\d:,]+ ")
_QUOTED_LINES = 5
_QUOTED_CHARACTERS = 600

# Signs in a program's file. `show_docs` is how ClusterLabs' library prints an agent's metadata.
_PRINTS_METADATA = re.compile(rb"<resource-agent|\bshow_docs\(")
_WRAPS_AN_AGENT = re.compile(rb"\bfence_\w+[^\n]*\$\{?[@*]")
_ON_ACTION = re.compile(r"""<action\s[^>]*\bname=["']on["'][^>]*>""", re.IGNORECASE)
_IS_SBD = re.compile(r"""<resource-agent\s[^>]*["'](fence_sbd|Fence agent for sbd)["']""")
# What Pacemaker reads as unfencing: `on` lets a host back in while it runs. `required` is the old name of `automatic`.
_UNFENCES = re.compile(r"""\s(automatic|required|on_target)=["'](1|true|yes|y|on)["']""", re.IGNORECASE)


def check_fence(config: Any, path: str) -> dict[str, Any]:
    """Return `{agent, options, via, timeout}`, options as texts. No error shows a value, as any may be a password."""
    if not isinstance(config, Mapping):
        raise InputError(path, "is not a mapping; write {agent: fence_ipmilan, options: {ip: ..., username: ...}}")
    for key in config:
        if key not in _KEYS:
            close = difflib.get_close_matches(str(key).lower(), _KEYS, n=1)
            fix = f"did you mean {close[0]}?" if close else "the agent's own settings go under options"
            raise InputError(path, f'unknown key "{_showable(key)}"; {fix}')
    agent = _word(config.get("agent"), f"{path}.agent", f"a fence agent, such as fence_ipmilan, or {MANUAL}")
    via = config.get("via")
    return {
        "agent": MANUAL if agent.lower() == MANUAL else agent,
        "options": _check_options(config.get("options"), f"{path}.options"),
        "via": None if via in (None, "") else _word(via, f"{path}.via", "the host that runs the agent"),
        "timeout": check_timeout(config.get("timeout"), f"{path}.timeout"),
    }


def check_timeout(value: Any, path: str) -> float:
    seconds = DEFAULT_TIMEOUT if values.is_empty(value) else values.number(value, path, least=-MAX_TIMEOUT)
    if not 0 < seconds <= MAX_TIMEOUT:
        raise InputError(path, f"{seconds:g} is out of range; write seconds, above 0 and to {MAX_TIMEOUT}")
    return seconds


def power(
    agent: str,
    options: Mapping[str, Any] | None,
    state: str = "off",
    timeout: float = DEFAULT_TIMEOUT,
    confirmed: bool = False,
) -> dict[str, Any]:
    """Switch the power `off` or `on` and confirm it, or read its `status`; all within `timeout` seconds.

    Returns `{state, changed}`, and for SBD `sbd`. `confirmed` is the user's word, which only the manual agent takes.
    """
    if state not in STATES:
        raise InputError("state", f'"{state}" is not a power state; write off, on or status')
    if agent == MANUAL:
        return _take_users_word(state, confirmed)
    device = _power_switch(agent, options, timeout)
    if device.is_sbd:
        return _through_sbd(device, state)
    if state == "status":
        return {"state": device.status(), "changed": False}
    changed = device.switch(state)
    found = device.status()
    if found != state:
        raise QuorateError(
            f"{agent} accepted {state}, but the power is still {found}; "
            "check that its options name the right device and outlet"
        )
    return {"state": state, "changed": changed}


def validate(agent: str, options: Mapping[str, Any] | None, timeout: float = DEFAULT_TIMEOUT) -> sbd.Facts | None:
    """Refuse an agent that is not installed here, or that would leave a host running. It switches nothing."""
    if agent != MANUAL and (device := _power_switch(agent, options, timeout)).is_sbd:
        return _disks_in_time(device).facts
    return None


def _through_sbd(device: _Device, state: str) -> dict[str, Any]:
    """The agent writes the message. Whether it then waits, and for how long, is not relied on."""
    if state == "on":
        raise QuorateError(sbd.CANNOT_SWITCH_ON)
    if state == "status":
        facts = sbd.Disks(device.options, device.deadline).facts
        return {"state": device.status(), "changed": False, "sbd": facts}
    disks = _disks_in_time(device)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(device.switch, "off")
        has_stopped = disks.await_stop(lambda: not sending.done())
    if not has_stopped:
        raise QuorateError(
            f"the message off did not stay in the host's SBD slot for {disks.facts['wait']} s; if the host has booted"
            " meanwhile and cleared it, set SBD_DELAY_START=yes there"
            + (f". Also, {sending.exception()}" if sending.exception() else "")
        )
    return {"state": "off", "changed": bool(sending.exception() or sending.result()), "sbd": disks.facts}


def _disks_in_time(device: _Device) -> sbd.Disks:
    disks = sbd.Disks(device.options, device.deadline)
    if fault := sbd.lack_of_time(disks.facts, device.timeout):
        raise QuorateError(fault)
    return disks


def _power_switch(agent: str, options: Mapping[str, Any] | None, timeout: float) -> _Device:
    device = _Device(agent, _check_options(options, "options"), timeout)
    if any(_UNFENCES.search(action) for action in _ON_ACTION.findall(device.metadata)):
        raise QuorateError(
            f"{agent} is a fabric fence agent, as its metadata shows: it cuts a host off from storage or a network,"
            " and leaves it running; use an agent that switches the power off, such as fence_ipmilan or fence_redfish"
        )
    return device


def _take_users_word(state: str, confirmed: bool) -> dict[str, Any]:
    wanted = "on" if state == "on" else "off"
    if not confirmed:
        raise Refusal(
            f"the fence agent is {MANUAL}, so only you can vouch for the power; "
            f"switch the host {wanted} by hand, then confirm that you did"
        )
    return {"state": wanted, "changed": False}


def _word(value: Any, path: str, meaning: str) -> str:
    if not isinstance(value, str) or not value.strip() or _LINE_BREAK.search(value.strip()):
        raise InputError(path, f"is missing, or is not one line of text; name {meaning}")
    return value.strip()


def _showable(key: Any) -> str:
    """YAML reads `{password=secret}` as one key, so show only as much as can be a name."""
    text = str(key)
    name = _OPTION_NAME.match(text)
    start = name.group() if name else ""
    return text if start == text else f"{start}..."


def _check_options(options: Any, path: str) -> dict[str, str]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise InputError(path, "is not a mapping; write {ip: ..., username: ..., password: ...}")
    for name in options:
        if not isinstance(name, str) or not _OPTION_NAME.fullmatch(name):
            raise InputError(path, f'"{_showable(name)}" is not the name of an option; write name: value')
        if name.lower() in _ACTION_NAMES:
            raise InputError(f"{path}.{name}", "is not yours to set: a fence is always off, then status; remove it")
    return {name: _option_text(name, value, f"{path}.{name}") for name, value in options.items()}


def _option_text(name: str, value: Any, path: str) -> str:
    if not isinstance(value, (str, int, float)):
        raise InputError(path, "is empty, or is not a single value; write a text, a number, true or false")
    if isinstance(value, (bool, float)) and _SECRET_NAME.search(name):
        raise InputError(path, "was read by YAML as a boolean or a fraction, which loses its spelling; quote it")
    text = str(int(value) if isinstance(value, bool) else value)
    if _LINE_BREAK.search(text):
        raise InputError(
            path, "holds a line break, which would start another option; remove it (a vaulted value may end in one)"
        )
    return text


def _line(name: str, value: str) -> str:
    """An agent strips each line, and then one pair of quotes."""
    fragile = value != value.strip() or (value.startswith('"') and value.endswith('"'))
    return f'{name}="{value}"' if fragile else f"{name}={value}"


def _find_program(agent: str) -> str:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_SBIN])
    program = shutil.which(os.path.expanduser(agent), path=path)
    if program:
        return program
    fix = "install it on the host that runs it (package fence-agents), or give the path of an executable file"
    if shutil.which(f"fence_{agent}", path=path):
        fix = f"did you mean fence_{agent}?"
    raise Unavailable(f'the fence agent "{_showable(agent) if " " in agent else agent}" was not found; {fix}')


class _Device:
    """One power switch. All calls share one deadline."""

    def __init__(self, agent: str, options: dict[str, str], timeout: float) -> None:
        self._agent = agent
        self._program = _find_program(agent)
        self.options = options
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout
        self.metadata = self._read_metadata()
        self.is_sbd = bool(_IS_SBD.search(self.metadata))

    def switch(self, state: str) -> bool:
        """Return whether the power changed. An agent that does not say counts as having changed it."""
        code, output = self._call(state)
        if code != 0:
            raise self._failure(f"could not switch the power {state} (exit code {code})", output)
        return f"already {state}" not in output.lower()

    def status(self) -> str:
        code, output = self._call("status")
        if code not in _POWER_BY_EXIT_CODE:
            raise self._failure(f"could not read the power status (exit code {code})", output)
        return _POWER_BY_EXIT_CODE[code]

    def _read_metadata(self) -> str:
        """A script may take any action that it does not know for `off`, so only one that shows a sign is asked."""
        try:
            with open(self._program, "rb") as file:
                content = file.read()
        except OSError:
            return ""
        if _PRINTS_METADATA.search(content):
            return self._call("metadata", ("-o", "metadata"))[1]
        if _WRAPS_AN_AGENT.search(content):
            # Given arguments, an agent ignores its standard input. A wrapper that reads it finds `status` there.
            return self._call("status", ("-o", "metadata"))[1]
        return ""

    def _call(self, action: str, arguments: Sequence[str] = ()) -> tuple[int, str]:
        # The action comes last, where it wins. With none, an agent reboots the host.
        lines = [_line(name, value) for name, value in self.options.items()] + [f"action={action}", ""]
        # A file, because a process that the agent leaves behind would hold a pipe open.
        with tempfile.TemporaryFile() as sink:
            code = self._run(arguments, "\n".join(lines).encode("utf-8", "surrogateescape"), sink.fileno())
            sink.seek(0)
            output = sink.read().decode("utf-8", "replace")
        if code is None:
            raise self._failure(f"did not finish {action} within {self.timeout:g} s", output)
        return code, output

    def _run(self, arguments: Sequence[str], request: bytes, sink: int) -> int | None:
        try:
            process = subprocess.Popen(
                [self._program, *arguments], stdin=subprocess.PIPE, stdout=sink, stderr=sink, start_new_session=True
            )
        except OSError as error:
            raise Unavailable(f"the fence agent {self._program} cannot be run: {error.strerror}") from None
        try:
            process.communicate(request, timeout=max(0.0, self.deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            # With its children: a late `off` must not hit a host that has been taken back since.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return None
        return process.returncode

    def _failure(self, what: str, output: str) -> QuorateError:
        scrubbed = _PYTHON_WARNING.sub("", self._scrub(output))
        lines = dict.fromkeys(_LOG_TIME.sub("", line).strip() for line in scrubbed.splitlines() if line.strip())
        said = " / ".join(list(lines)[-_QUOTED_LINES:])[-_QUOTED_CHARACTERS:]
        fix = "check the device's address and credentials in the fence's options"
        return QuorateError(f"{self._agent} {what}; {fix}" + (f". It said: {said}" if said else ""))

    def _scrub(self, output: str) -> str:
        masks = {}
        for name, value in self.options.items():
            # An agent echoes the line of an option that it does not know, such as a misspelt password.
            masks[_line(name, value)] = f"{name}=***"
            if value.strip() and _SECRET_NAME.search(name):
                spellings = (value.strip(), repr(value)[1:-1], json.dumps(value)[1:-1], shlex.quote(value))
                masks.update(dict.fromkeys((*spellings, quote(value, safe="")), "***"))
        if not masks:
            return output
        longest_first = "|".join(re.escape(text) for text in sorted(masks, key=len, reverse=True))
        return re.sub(longest_first, lambda found: masks[found.group()], output)
