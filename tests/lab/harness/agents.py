"""Drives the agents of lab hosts directly, for what would take a playbook many runs to reach."""

import itertools
import json

from support.agent import Agent
from support.checkout import COLLECTIONS

# With `last_change`, the process dies just before it would once more write a record, remove a file, run a program, or
# have libvirt pause, resume, mirror or attach something.
# With `squashed`, it gives up CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH and CAP_FOWNER.
_SERVE = f"""import ctypes, itertools, json, libvirt, os, sys
sys.path.insert(0, {str(COLLECTIONS)!r})
from ansible_collections.quorate.cluster.plugins.module_utils.host.agent import handle
from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS
request, changes = json.load(sys.stdin), itertools.count()
os.umask(0o027)  # as on a hardened host
last = request.pop("last_change", None)
if request.pop("squashed"):
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    ctypes.CDLL(None).capget(header, sets)
    sets[0], sets[1] = sets[0] & ~15, sets[1] & ~15
    assert ctypes.CDLL(None).capset(header, sets) == 0
def watch(event, arguments):
    if event in ("os.rename", "os.remove", "os.symlink", "subprocess.Popen", "libvirt") and next(changes) == last:
        os._exit(9)
sys.addaudithook(watch)
for name in ("attachDeviceFlags", "blockCopy", "blockJobAbort", "resume", "suspend"):
    call = getattr(libvirt.virDomain, name)
    setattr(libvirt.virDomain, name, lambda *given, call=call: sys.audit("libvirt") or call(*given))
json.dump(handle(request, PROVIDERS), sys.stdout)"""


class Killed(Exception):
    pass


def agent_of(lab, host, squashed=False, **settings):
    def transport(request):
        command = ["/usr/bin/python3", "-X", "pycache_prefix=/var/cache/python", "-c", _SERVE]
        done = lab.on(host, command, stdin=json.dumps(request | {"squashed": squashed}), check=False)
        if done.returncode == 9:
            raise Killed
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    settings = lab.host_vars[host]["quorate_libvirt"] | settings
    agent = Agent(host, "/var/lib/quorate", "libvirt", transport, settings=settings)
    agent.claim()
    return agent


def kills(agent, op, guest, **keys):
    """Gives the order again and again, killing it later each time, until it ends by itself. Yields after each kill."""
    order = {"op": op, "uuid": guest["uuid"], "name": guest["name"], **keys}
    for last_change in itertools.count():
        try:
            (result,) = agent.call(boot=agent.boot, orders=[order], last_change=last_change)["results"]
        except Killed:
            yield
        else:
            assert result["ok"] and last_change, result["error"]
            return


def depart(guest, source, target, **keys):
    """The first half of a move. Returns the keys of its orders, and the result of the send."""
    seen = source.seen(guest)
    order = {"cargo": seen["cargo"], "definition": seen["definition"], "mark": seen["mark"]}
    order |= {"start": seen["state"] == "running", "autostart": seen["autostart"]}
    target.do("receive", guest, **order)
    route = {"name": target.name, "settings": target.request["settings"]}
    return order, source.attempt("send", guest, target=route, **order, **keys)


def move(guest, source, target, **keys):
    order, sent = depart(guest, source, target, **keys)
    assert sent["ok"], sent["error"]
    target.do("arrive", guest, **order)
    source.do("release", guest, disks=True)
