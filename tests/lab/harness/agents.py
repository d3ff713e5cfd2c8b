"""Drives the agents of lab hosts directly, for what would take a playbook many runs to reach."""

import json

from support.agent import Agent
from support.checkout import COLLECTIONS

_SERVE = f"""import json, sys
sys.path.insert(0, {str(COLLECTIONS)!r})
from ansible_collections.quorate.cluster.plugins.module_utils.host.agent import handle
json.dump(handle(json.load(sys.stdin)), sys.stdout)"""


def agent_of(lab, host, **settings):
    def transport(request):
        return json.loads(lab.on(host, ["/usr/bin/python3", "-B", "-c", _SERVE], stdin=json.dumps(request)).stdout)

    settings = lab.host_vars[host]["quorate_libvirt"] | settings
    return Agent(host, "/var/lib/quorate", "libvirt", transport, settings=settings)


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
