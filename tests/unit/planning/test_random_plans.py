"""Every planner, on random fleets, replayed by the referee. QUORATE_SEEDS=5000 makes a longer run of it."""

import copy
import os

import pytest

from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.random_fleets import instance, random_fleet, random_options, random_requests, shuffled
from support.referee import MOVES, RESOURCES, Referee, demand, restartable, running

SEEDS = int(os.environ.get("QUORATE_SEEDS", "60"))


def seeds(share=1.0):
    return pytest.mark.parametrize("seed", range(int(SEEDS * share)))


def draw(seed, **shape):
    """Every tenth fleet is too large for the exact searches."""
    return random_fleet(seed, **({"hosts": (10, 16)} if seed % 10 == 9 else {}) | shape)


def ask(planner, rng, fleet, *args, **options):
    """The answer, which must not depend on the order of the input, nor change it."""
    given = copy.deepcopy((fleet, args))
    answer = planner(fleet, *args, **options)
    assert (fleet, args) == given
    assert planner(shuffled(rng, fleet), *(shuffled(rng, a) for a in args), **options) == answer
    return answer


def left_out(plan):
    return {entry["instance"] for entry in plan["unplaced"]}


def short_of_spare(fleet):
    return {f["subject"] for f in api.audit_fleet(fleet)["findings"] if f["kind"] == "no_spare_capacity"}


def check_spare(referee, options):
    if options.get("keep_spare"):
        assert short_of_spare(referee.fleet()) <= short_of_spare(referee.given)


def check_nobody_could_simply_go(referee, names, options, requests=(), to=None):
    requests = {request["name"]: request for request in requests}
    for name in () if options.get("keep_spare") else names:
        for host in to or referee.hosts:
            assert referee.objection([referee.step_to(name, host)], requests), f"{name} could go to {host}"


@seeds()
def test_placement(seed):
    rng, fleet = draw(seed, crowding=(0, 4))
    requests, options = random_requests(rng, fleet), random_options(rng, fleet)
    plan = ask(api.plan_placement, rng, fleet, requests, **options)
    referee = Referee(fleet, **options).play(plan, requests)
    touched = {step["instance"] for step in referee.steps}
    assert touched <= {request["name"] for request in requests} - left_out(plan)
    done = [request for request in requests if request["name"] not in left_out(plan)]
    for request in done:
        if request.get("state") == "absent":
            assert request["name"] not in referee.instances
        else:
            assert request.items() <= {"state": "running", "move": "live", **referee.instances[request["name"]]}.items()
    check_nobody_could_simply_go(referee, left_out(plan) - set(referee.start), options, requests)
    check_spare(referee, options)
    again = api.plan_placement(referee.fleet(), done, **options)
    assert again["complete"] and not again["waves"]


@seeds(2)
def test_migration(seed):
    rng, fleet = draw(seed)
    names = [i["name"] for i in rng.sample(fleet["instances"], rng.randint(0, len(fleet["instances"]) * 2 // 3))]
    to = [host["name"] for host in rng.sample(fleet["hosts"], 2)] if rng.random() < 0.3 else None
    options = random_options(rng, fleet)
    plan = ask(api.plan_migration, rng, fleet, names, to, **options)
    referee = Referee(fleet, **options).play(plan)
    assert {step["instance"] for step in referee.steps} == set(plan["assignments"]) == set(names) - left_out(plan)
    assert not to or set(plan["assignments"].values()) <= set(to)
    check_nobody_could_simply_go(referee, left_out(plan), options, to=to)
    check_spare(referee, options)


@seeds(2)
def test_evacuation(seed):
    rng, fleet = draw(seed)
    hosts = [host["name"] for host in rng.sample(fleet["hosts"], rng.choice((1, 1, 2)))]
    options = random_options(rng, fleet)
    plan = ask(api.plan_evacuation, rng, fleet, hosts, **options)
    referee = Referee(fleet, **options)
    referee.closed.update(hosts)
    referee.play(plan)
    staying = [i for i in referee.instances.values() if i["host"] in hosts]
    alive = [i for i in staying if referee.state(i["host"]) in ("up", "maintenance") and not i.get("held")]
    waiting = {i["name"] for i in alive if i.get("on_drain") == "stop"}
    assert left_out(plan) == {i["name"] for i in staying if running(i) or i["name"] not in waiting}
    bystanders = [referee.start[name] for name in plan["assignments"] if referee.start[name]["host"] not in hosts]
    assert not any(i.get("sticky") or referee.state(i["host"]) == "down" for i in bystanders)
    assert len(bystanders) < len(plan["assignments"]) or not bystanders
    check_nobody_could_simply_go(referee, left_out(plan) - waiting, options)
    check_spare(referee, options)


@seeds()
def test_rebalance(seed):
    rng, fleet = draw(seed, sloppy=0.15, crowding=(1, 4))
    options = random_options(rng, fleet) | {"repair_only": rng.random() < 0.3}
    budget = rng.choice((None, None, None, 0, 1, 3))
    plan = ask(api.plan_rebalance, rng, fleet, budget, **options)
    referee = Referee(fleet, **options)
    before = referee.faults()
    referee.play(plan)
    assert referee.faults() <= before
    assert budget is None or referee.moves() <= budget
    for step in referee.steps:
        assert step["action"] in ("migrate", "stop")
        first = referee.start[step["instance"]]
        assert not first.get("sticky") or referee.state(first["host"]) == "maintenance"
    if plan["complete"]:
        for kind, subject in referee.faults():
            assert kind == "overcommitted"  # by guests that are not ours
            ours = [i for i in referee.instances.values() if i["host"] == subject]
            assert not any(demand(i, key) and referee.free(subject, key) < 0 for i in ours for key in RESOURCES)
        assert not any(running(i) and referee.state(i["host"]) == "maintenance" for i in referee.instances.values())
    check_spare(referee, options)
    if budget is None:
        assert api.plan_rebalance(referee.fleet(), **options)["waves"] == []


@seeds(0.5)
def test_rolling(seed):
    rng, fleet = draw(seed, crowding=(1, 3))
    options, most = random_options(rng, fleet), rng.choice((None, None, 1, 2))
    result = ask(api.plan_rolling, rng, fleet, None, most, **options)
    visited = [host for batch in result["batches"] for host in batch["hosts"]]
    assert sorted(visited + result["skipped"]) == sorted(host["name"] for host in fleet["hosts"])
    assert result["complete"] == all(batch["plan"]["complete"] for batch in result["batches"])
    for batch in result["batches"]:
        assert len(batch["hosts"]) <= (most or len(visited))
        referee = Referee(fleet, **options)
        referee.closed.update(batch["hosts"])
        referee.play(batch["plan"])
        still = {name for name, i in referee.instances.items() if i["host"] in batch["hosts"] and running(i)}
        assert still <= left_out(batch["plan"])
        check_spare(referee, options)
        stopped = [step for step in referee.steps if step["action"] not in MOVES]
        referee.take(
            [{**step, "action": "start", "target": referee.instances[step["instance"]]["host"]} for step in stopped]
        )
        fleet = referee.fleet()


@seeds()
def test_the_audit_agrees_with_the_rules_and_with_evacuation(seed):
    rng, fleet = draw(seed)
    result = ask(api.audit_fleet, rng, fleet)
    expected = Referee(fleet).faults()
    savable = {i["name"] for i in fleet["instances"] if restartable(i) and not i.get("held")}
    for host in fleet["hosts"]:
        lost = {**fleet, "hosts": [{**h, "state": "down"} if h is host else h for h in fleet["hosts"]]}
        if left_out(api.plan_evacuation(lost, [host["name"]])) & savable:
            expected.add(("no_spare_capacity", host["name"]))
    assert {(finding["kind"], finding["subject"]) for finding in result["findings"]} == expected
    assert result["ok"] == (not expected)


@seeds()
def test_selection_offers_exactly_the_valid_hosts_and_placement_takes_the_first(seed):
    rng, fleet = draw(seed)
    request, options = instance(rng, "new", fleet), random_options(rng, fleet) | {"keep_spare": False}
    result = ask(api.select_hosts, rng, fleet, request, **options)
    referee, names = Referee(fleet, **options), [host["name"] for host in result["hosts"]]
    valid = [host for host in referee.hosts if not referee.objection([referee.step_to("new", host)], {"new": request})]
    assert sorted(names) == sorted(valid)
    assert len(names) + sum(result["rejected"].values()) == len(fleet["hosts"])
    scores = [host["score"] for host in result["hosts"]]
    assert scores == sorted(scores, reverse=True)
    assert list(api.plan_placement(fleet, [request], **options)["assignments"].values()) == names[:1]


@seeds()
def test_spare_capacity_is_what_placement_can_place(seed):
    rng, fleet = draw(seed)
    request, options = instance(rng, "new", fleet), random_options(rng, fleet) | {"keep_spare": False}
    count = ask(api.spare_capacity, rng, fleet, request, **options)
    assert api.plan_placement(fleet, [{**request, "count": count}], **options)["complete"]
    assert not api.plan_placement(fleet, [{**request, "count": count + 1}], **options)["complete"]
