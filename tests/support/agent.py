"""Drives a host's agent as a job would: claim it, then give orders."""

import uuid

from ansible_collections.quorate.cluster.plugins.module_utils.host.agent import handle
from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS


def in_this_process(request):
    return handle(request, PROVIDERS)


def token(number, nonce="n"):
    return {"number": number, "nonce": nonce}


def new_guest(name):
    return {"uuid": str(uuid.uuid4()), "name": name}


class Agent:
    """`transport` takes a request to the host and returns its reply."""

    def __init__(self, name, state_dir, provider="process", transport=in_this_process, **request):
        self.name, self.transport, self.boot = name, transport, None
        self.request = {"name": name, "state_dir": str(state_dir), "provider": provider}
        self.request |= {"cluster": "c", "ledger": "l", "token": token(1), "timeout": 60, **request}

    def call(self, **request):
        return self.transport(self.request | request)

    def look(self, **request):
        return self.call(token=None, **request)

    def claim(self, **request):
        reply = self.call(**request)
        self.boot = reply["boot"]
        return reply

    def attempt(self, op, guest, timeout=None, **keys):
        """The result of one order."""
        if not self.boot:
            self.claim()
        order = {"op": op, "uuid": guest["uuid"], "name": guest["name"], **keys}
        return self.call(boot=self.boot, orders=[order], timeout=timeout or self.request["timeout"])["results"][0]

    def do(self, op, guest, **keys):
        result = self.attempt(op, guest, **keys)
        assert result["ok"], result["error"]
        return result["details"]

    def observe(self):
        reply = self.look()
        assert reply["observation"], reply
        return reply["observation"]

    def seen(self, guest):
        return next((found for found in self.observe()["guests"] if found["uuid"] == guest["uuid"]), None)
