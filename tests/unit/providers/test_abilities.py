"""A provider writes only the operations of the actions that it declares."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.providers.base import ACTIONS, OPERATIONS, Provider
from ansible_collections.quorate.cluster.plugins.module_utils.providers.registry import PROVIDERS, provider_class
from support.agent import Agent, new_guest


class Small(Provider):
    NAME = "small"
    ABILITIES = frozenset({"create", "update"})

    @staticmethod
    def check_spec(instance, place, creating=False):
        return {}

    def observe(self):
        return {"host": {"offers": []}, "left_disk_gb": 0, "guests": []}

    def create(self, order):
        pass

    def mark(self, order):
        pass


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setitem(PROVIDERS, "small", lambda: Small)
    return Agent("h1", tmp_path, "small")


def test_a_provider_says_what_it_cannot_do():
    assert Small.why_not("create") is None
    assert Small.why_not("migrate") == "the small provider cannot move instances to another host"


@pytest.mark.parametrize("op", OPERATIONS)
def test_the_agent_refuses_the_orders_of_other_actions(host, op):
    result = host.attempt(op, new_guest("a"))
    if op in ("create", "mark", "discard"):
        assert result["ok"]
    else:
        assert result["error"].startswith("the small provider cannot") and result["details"] == {"final": True}


def test_a_look_foretells_that_a_restart_is_refused(host):
    (result,) = host.look(check=[{"op": "restart", **new_guest("a")}])["checked"]
    assert result["error"] == Small.why_not("restart")


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_provider_has_written_what_it_declares(name):
    provider = provider_class(name)
    needed = {op for op, actions in OPERATIONS.items() if provider.ABILITIES & set(actions)} - {"receive", "discard"}
    assert name == provider.NAME and set(ACTIONS) >= provider.ABILITIES
    assert [op for op in needed if getattr(provider, op) is getattr(Provider, op)] == []
