"""Calls reach their hosts whatever the number of forks. Threads stand in for Ansible's tasks."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.engine import exchange
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Call, Hook, Round, Silence
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.result import refused


def play(rounds, hosts, forks, broken=()):
    """Returns each round's replies, and the stages. The tasks of `broken` hosts fail before they ask for a call."""
    box, replies, stages = exchange.Exchange(), [], []

    def job():
        replies.extend(box.carry(round_, lambda at_work: None) for round_ in rounds)
        box.finish(refused("test", "the end"))

    def task(stage, host):
        if stage["kind"] == "hook":
            box.answer_hook(host, None)
        for delegate in stage["delegates"].get(host, [None]):
            while host not in broken and (taken := box.take(host, delegate)):
                box.answer(taken[0], {"on": delegate or host})

    threading.Thread(target=job, daemon=True).start()
    with ThreadPoolExecutor(forks) as workers:
        while not (stage := box.next_stage(hosts, forks))["ended"]:
            tasks = [workers.submit(task, stage, host) for host in (stage["hosts"] if stages else hosts)]
            stages.append(stage)
            for one in tasks:
                one.result(timeout=30)
    return replies, stages


def calls(*hosts):
    return Round("work", [Call(host, "ping", {}) for host in hosts])


def test_a_small_clusters_whole_job_is_one_task():
    replies, stages = play([calls("a", "b", "c"), calls("a"), calls("b", "c")], ["a", "b", "c", "localhost"], forks=3)
    assert len(stages) == 1 and replies[2] == [{"on": "b"}, {"on": "c"}]


def test_idle_hosts_of_a_large_one_are_left_out():
    hosts = [f"h{number}" for number in range(20)]
    _replies, stages = play([calls(*hosts), calls("h1"), calls("h1")], hosts, forks=1)
    assert {host for stage in stages[1:] for host in stage["hosts"]} <= {"h1"}


@pytest.mark.parametrize("seed", range(30))
def test_every_call_is_made_once_and_on_its_host(seed):
    draw = random.Random(seed)
    hosts = [f"h{number}" for number in range(draw.randint(1, 8))]

    def call():
        host, kind = draw.choice(hosts), draw.choice(["own"] * 4 + ["fence", "outside"])
        return Call(host if kind == "own" else "far", "ping", {}, fence_of=host if kind == "fence" else None)

    rounds = [Round("", [call() for _ in range(draw.randint(1, 6))], draw.sample(hosts, 1)) for _ in range(12)]
    rounds.insert(draw.randint(0, 12), Round("", [Hook(hosts[0], "file", hosts)]))
    replies, _stages = play(rounds, hosts, forks=draw.randint(1, 6))
    expected = [[{"error": None} if isinstance(c, Hook) else {"on": c.host} for c in one.calls] for one in rounds]
    assert replies == expected


def test_nobody_waits_for_ever_for_a_task_that_has_failed(monkeypatch):
    monkeypatch.setattr(exchange, "ARRIVAL_SECONDS", 0)
    replies, _stages = play([calls("a", "b"), calls("b")], ["a", "b"], forks=5, broken=["b"])
    assert replies[0][0] == {"on": "a"} and isinstance(replies[0][1], Silence) and isinstance(replies[1][0], Silence)


def test_a_long_job_includes_more_stages_at_once():
    rounds = [Round("", [Hook("a", "file", ["a"])]) for _ in range(200)]
    _replies, stages = play(rounds, ["a"], forks=1)
    depth, position = 0, 1
    while position < len(stages):
        depth, position = depth + 1, position + stages[position]["repeat"]
    assert depth < 20


def test_two_hooks_for_one_host_get_a_stage_each():
    hooks = Round("hooks", [Hook("a", "first.yml", ["a"]), Hook("a", "second.yml", ["a"]), Hook("b", "b.yml", ["b"])])
    replies, stages = play([hooks], ["a", "b"], forks=2)
    assert [stage["hooks"]["a"]["file"] for stage in stages[1:]] == ["first.yml", "second.yml"]
    assert replies == [[{"error": None}] * 3]
