"""What the job `watch` does on one controller."""

from __future__ import annotations

import os
import pwd
import shutil
import tempfile
from contextlib import closing
from typing import TypedDict

from ..errors import InputError, QuorateError, Refusal
from ..services import units
from . import launch, listing
from .service import Service
from .watcher import abridged

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_FIXES = {
    "ledger": "set quorate_ledger in the inventory",
    "inventory's name": "set quorate_inventory in the inventory",
    "collection": "name this one's folder in ANSIBLE_COLLECTIONS_PATH, or in ansible.cfg",
    "hosts": "bring its copy of the inventory up to date",
}
_OTHER_FIX = "if the inventory reads the environment, pass those variables in quorate_watch.environment"


class Request(TypedDict):
    name: str
    present: bool
    force: bool
    user: str | int | None  # a name, or an id; by default whoever runs the module
    settings: launch.Settings
    identity: dict[str, str]  # as the person's run has it


class Outcome(TypedDict, total=False):
    unit: str
    user: str
    journal: str
    change: str | None  # installed, updated, started or removed
    status: str  # of the running watcher
    logins: dict[str, str | None]
    error: str


def handle(request: Request, check: bool) -> Outcome:
    outcome: Outcome = {"change": None}
    try:
        service = Service(request["name"], _account(request["user"]))
        outcome.update({"unit": service.unit, "user": service.account.pw_name, "journal": service.journal})
        service.refuse_twin()
        _refuse_another_inventory(service, request)
        if request["present"]:
            _install(service, request, check, outcome)
        elif service.is_there():
            outcome["change"] = "removed"
            if not check:
                service.remove()
    except (QuorateError, OSError) as error:
        outcome["error"] = str(error)
    return outcome


def _install(service: Service, request: Request, check: bool, outcome: Outcome) -> None:
    if not units.is_running():
        raise Refusal("systemd does not run here; start extensions/watcher.py in the foreground, as docs/watch.md says")
    settings = _completed(request["settings"], service.account)
    found = _trial(settings, service.account)
    _compare(request["identity"], found)
    outcome["logins"] = found["logins"]
    text, must_linger = service.unit_text(found), service.must_linger()
    if must_linger and not check:
        service.linger()
    if must_linger or not service.is_written(settings, text):
        outcome["change"] = "updated" if service.is_there() else "installed"
    elif not service.is_running():
        outcome["change"] = "started"
    if outcome["change"]:
        if check:
            return
        service.install(settings, text)
    outcome["status"] = service.await_status()


def _account(user: str | int | None) -> pwd.struct_passwd:
    user = os.geteuid() if user is None else user
    try:
        account = pwd.getpwnam(user) if isinstance(user, str) else pwd.getpwuid(user)
    except KeyError:
        raise InputError("quorate_watch.user", f"there is no user {user} here; name one") from None
    if os.geteuid() not in (0, account.pw_uid):
        raise InputError(
            "quorate_watch.user", f"only root can install a service for {account.pw_name}; use become, as root"
        )
    return account


def _refuse_another_inventory(service: Service, request: Request) -> None:
    installed = service.installed()
    if installed and installed["inventory"] != request["settings"]["inventory"] and not request["force"]:
        raise Refusal(
            f"{service.unit} watches another inventory, {', '.join(installed['inventory'])}; "
            "give this one's watcher a name of its own in quorate_watch.name, or set quorate_watch.force"
        )


def _completed(settings: launch.Settings, account: pwd.struct_passwd) -> launch.Settings:
    """With what only this controller knows."""
    login = {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
    usual = {"PATH": f"{account.pw_dir}/.local/bin:{_PATH}", "LANG": "C.UTF-8"}
    environment = {**usual, **login, **settings["environment"]}
    wanted, *options = settings["command"]
    if not (program := shutil.which(wanted, path=environment["PATH"])):
        raise InputError("quorate_watch.ansible_playbook", f"there is no program {wanted} here; give its whole path")
    if not os.path.isdir(settings["folder"]):
        raise InputError("quorate_watch.folder", f"there is no folder {settings['folder']} here; name the project's")
    completed = settings.copy()
    completed.update({"command": [program, *options], "environment": environment})
    return completed


def _trial(settings: launch.Settings, account: pwd.struct_passwd) -> listing.Listing:
    """Read the inventory and log in to the hosts as the service will: with no terminal, agent or open connection."""
    uid, gid = account.pw_uid, account.pw_gid
    other = {"user": uid, "group": gid, "extra_groups": os.getgrouplist(account.pw_name, gid)}
    with tempfile.TemporaryDirectory(prefix="quorate-") as connections:
        os.chown(connections, uid, -1)
        apart = settings.copy()
        apart["environment"] = {**settings["environment"], "ANSIBLE_SSH_CONTROL_PATH_DIR": connections}
        with closing(launch.Run(apart, [launch.TRIAL], listing.SECONDS, None if uid == os.geteuid() else other)) as run:
            run.wait()
            try:
                return listing.listing_of(run)
            except QuorateError as error:
                raise Refusal(f"the service could not read its inventory: {error}") from None


def _compare(identity: dict[str, str], found: listing.Listing) -> None:
    for subject, ours in identity.items():
        if (theirs := found["identity"].get(subject)) != ours:
            # The others are digests, some of them of secrets.
            shown = f" ({theirs}, and not {ours})" if subject in _FIXES and subject != "hosts" else ""
            fix = _FIXES.get(subject, _OTHER_FIX)
            raise Refusal(f"the service and this run differ in their {subject}{shown}; {fix}")
    if found["logins"] and all(found["logins"].values()):
        causes = abridged([f"{host}: {why}" for host, why in found["logins"].items()][:2])
        raise Refusal(f"the service could log in to no host ({causes}); it has no SSH agent, so give it a key's file")
