"""The watcher's systemd service on one controller: a system unit for root, and otherwise a user's."""

from __future__ import annotations

import json
import os
import pwd
import time
from contextlib import suppress

from .. import files
from ..errors import QuorateError, Refusal
from ..services import shell, units
from . import launch, listing
from .watcher import PROBING

_SYSTEM_SETTINGS = "/etc/quorate"
_USER_UNITS = ".config/systemd/user"
_LINGERING = "/var/lib/systemd/linger"

_UNIT = """# Written by quorate.cluster.watch, for the watcher {code}.
[Unit]
Description=Watch the cluster {name}, and heal it
{network}StartLimitIntervalSec=0

[Service]
Type=notify
{user}ExecStart={command}
SyslogIdentifier={unit}
RuntimeDirectory={unit}
RuntimeDirectoryMode=0700
Restart=always
RestartSec=5
WatchdogSec=120
TimeoutStopSec=30
OOMPolicy=continue

[Install]
WantedBy={target}
"""


class Service:
    def __init__(self, name: str, account: pwd.struct_passwd) -> None:
        self.name, self.account = name, account
        self.unit = f"quorate-watch-{name}.service"
        self.is_system = os.geteuid() == 0
        of_system, of_user = os.path.join(units.FOLDER, self.unit), os.path.join(account.pw_dir, _USER_UNITS, self.unit)
        self.unit_file, self._twin = (of_system, of_user) if self.is_system else (of_user, of_system)
        folder = _SYSTEM_SETTINGS if self.is_system else os.path.join(account.pw_dir, ".config/quorate")
        self.settings_file = os.path.join(folder, f"watch-{name}.json")

    @property
    def journal(self) -> str:
        return f"journalctl {'' if self.is_system else '--user '}-u {self.unit}"

    def refuse_twin(self) -> None:
        if os.path.exists(self._twin):
            way = "without become" if self.is_system else "with become"
            raise Refusal(f"the watcher is installed as {self._twin}; run this job {way}")

    def installed(self) -> launch.Settings | None:
        """A damaged file counts as none, and is written anew."""
        with suppress(OSError, ValueError), open(self.settings_file, encoding="utf-8") as file:
            json.load(file)
            return launch.load(self.settings_file)
        return None

    def must_linger(self) -> bool:
        """Without lingering, a user's services end at the last logout, and do not start at boot."""
        return not self.is_system and not os.path.exists(os.path.join(_LINGERING, self.account.pw_name))

    def linger(self) -> None:
        try:
            shell.run(["loginctl", "--no-ask-password", "enable-linger", self.account.pw_name], 60).check()
        except QuorateError as error:
            raise Refusal(
                f"a service of {self.account.pw_name} would end at logout, and {error}; "
                f"let root run loginctl enable-linger {self.account.pw_name}, or run this job with become"
            ) from None
        deadline = time.monotonic() + 30  # logind starts the user's manager in the background
        while self._systemctl("show", "--property=Version").code and time.monotonic() < deadline:
            time.sleep(0.2)

    def unit_text(self, found: listing.Listing) -> str:
        return _UNIT.format(
            code=found["code"],
            name=self.name,
            unit=self.unit[: -len(".service")],
            network="Wants=network-online.target\nAfter=network-online.target\n" if self.is_system else "",
            user=f"User={self.account.pw_uid}\n" if self.is_system and self.account.pw_uid else "",
            command=units.command_line([*found["program"], "--settings", self.settings_file]),
            target="multi-user.target" if self.is_system else "default.target",
        )

    def is_written(self, settings: launch.Settings, text: str) -> bool:
        with suppress(OSError), open(self.unit_file, encoding="utf-8") as file:
            return file.read() == text and self.installed() == settings and self._is_private()
        return False

    def is_running(self) -> bool:
        """From the files as they are: an earlier run of the job may have ended between writing and restarting."""
        shown = self._show("ActiveState", "UnitFileState", "NeedDaemonReload")
        return shown == {"ActiveState": "active", "UnitFileState": "enabled", "NeedDaemonReload": "no"}

    def install(self, settings: launch.Settings, text: str) -> None:
        for path in (self.settings_file, self.unit_file):
            os.makedirs(os.path.dirname(path), exist_ok=True)
        if self.is_system:
            os.chmod(_SYSTEM_SETTINGS, 0o755)  # whatever the umask, the service's user must get through
        files.replace(self.unit_file, text.encode(), 0o644)
        files.write_json(self.settings_file, settings)
        os.chown(self.settings_file, self.account.pw_uid, -1)
        self._systemctl("daemon-reload").check()
        self._systemctl("enable", self.unit).check()
        if self._systemctl("restart", self.unit).code:
            raise QuorateError(f"{self.unit} did not start; see {self.journal}")

    def await_status(self) -> str:
        """What the running watcher says, once it has read its inventory."""
        deadline = time.monotonic() + listing.SECONDS
        while True:
            shown = self._show("ActiveState", "StatusText")
            state, status = shown["ActiveState"], shown.get("StatusText", "")
            if state != "active":
                raise QuorateError(f"{self.unit} is {state} after its start; see {self.journal}")
            if status.startswith(PROBING):
                return status
            if status or time.monotonic() > deadline:
                raise QuorateError(f"{self.unit} runs, and says: {status or 'nothing'}")
            time.sleep(0.2)

    def is_there(self) -> bool:
        return os.path.exists(self.unit_file) or os.path.exists(self.settings_file)

    def remove(self) -> None:
        """Lingering stays, as other services may rest on it."""
        if os.path.exists(self.unit_file):
            self._systemctl("disable", "--now", self.unit).check()
            os.remove(self.unit_file)
        self._systemctl("daemon-reload").check()
        if self._show("ActiveState")["ActiveState"] != "inactive":  # its file was removed by hand, or it had failed
            self._systemctl("stop", self.unit)
            self._systemctl("reset-failed", self.unit)
        if (state := self._show("ActiveState")["ActiveState"]) != "inactive":
            raise QuorateError(f"{self.unit} is still {state} after its stop; see {self.journal}")
        with suppress(FileNotFoundError):
            os.remove(self.settings_file)

    def _is_private(self) -> bool:
        found = os.stat(self.settings_file)
        return (found.st_uid, found.st_mode & 0o077) == (self.account.pw_uid, 0)

    def _show(self, *keys: str) -> dict[str, str]:
        lines = self._systemctl("show", f"--property={','.join(keys)}", self.unit).check().splitlines()
        return {key: value for key, _equals, value in (line.partition("=") for line in lines)}

    def _systemctl(self, *arguments: str) -> shell.Done:
        if self.is_system:
            return units.systemctl(*arguments, timeout=150)
        # After su, sudo or cron the variable is missing, or is another user's.
        runtime = {"XDG_RUNTIME_DIR": f"/run/user/{self.account.pw_uid}"}
        return shell.run(["systemctl", "--user", *arguments], 150, f"systemctl --user {' '.join(arguments)}", runtime)
