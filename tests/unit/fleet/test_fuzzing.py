"""Any input gives a result in JSON types or an InputError. QUORATE_EXAMPLES=50000 makes a longer run of it."""

import json
import os
import random
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.module_utils import values
from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils.fleet import schema
from ansible_collections.quorate.cluster.plugins.plugin_utils.planning import api
from support.random_fleets import instance, random_fleet

EXAMPLES = int(os.environ.get("QUORATE_EXAMPLES", "1000"))
KEYS = sorted({*schema.HOST, *schema.GROUP, *schema.INSTANCE, *schema.REQUEST, *schema.QUOTA} - {"count"})
FLEET_KEYS = ("hosts", "groups", "instances", "flavors", "quotas", "enabled_policies", "coordinates")
ODD = (
    *(None, True, False, 0, 1, -1, 2, 0.001, 1.5, 10**15, 10**40, 10**5000, float("nan"), float("inf")),
    *(
        "",
        " ",
        "0",
        "1e3",
        "٣",
        "0G",
        "1k",
        "8 GB",
        "h0",
        "g0",
        "i0",
        "local",
        "down",
        "affinity",
        "a:b",
        "\0",
        "\ud800",
    ),
    *(
        "::/0",
        "::1",
        "10.0.0.1",
        "10.0.0.0/33",
        "10.0.0.0/x",
        "(" * 2000,
        "a." * 1000 + "a",
        "abs(name)",
        "nope(@)",
        "[::0]",
    ),
    *("labels.disk > `1`", "storage[::0]", "zone && nope(@)", "sort_by(storage, &@)", "ceil(`1e999`)", "`{`"),
)


def junk(rng, depth=2):
    kind = rng.random() if depth else 0
    if kind < 0.7:
        return rng.choice(ODD)
    items = [junk(rng, depth - 1) for _ in range(rng.randrange(3))]
    return items if kind < 0.85 else {rng.choice((*KEYS, *ODD)): item for item in items}


def questions(rng, fleet, request):
    return (
        partial(api.plan_placement, fleet, [request]),
        partial(api.plan_placement, fleet, [{**request, "name": "i0"}]),
        partial(api.select_hosts, fleet, request),
        partial(api.spare_capacity, fleet, request),
        partial(api.plan_evacuation, fleet, "h0"),
        partial(api.plan_rebalance, fleet),
        partial(api.plan_rolling, fleet),
        partial(api.audit_fleet, fleet),
        partial(api.plan_migration, fleet, rng.choice(("i0", junk(rng))), junk(rng)),
        partial(rng.choice(api.PLANNERS[:6]), fleet, junk(rng)),
    )


def test_a_damaged_fleet_or_request_is_planned_or_refused():
    answered = 0
    for seed in range(EXAMPLES):
        _, fleet = random_fleet(seed % 50, hosts=(2, 3), crowding=(1, 2))
        rng = random.Random(seed)
        request = instance(rng, "new", fleet)
        record = rng.choice([request, request, fleet, *fleet["hosts"], *fleet["groups"], *fleet["instances"][:2]])
        record[rng.choice(FLEET_KEYS if record is fleet else rng.choice((KEYS, list(record))))] = junk(rng)
        with suppress(InputError):
            json.dumps(rng.choice(questions(rng, fleet, request))(), allow_nan=False)
            answered += 1
    assert EXAMPLES / 10 < answered < EXAMPLES * 0.9


@settings(max_examples=EXAMPLES // 5)
@given(st.text("0123456789.,-+e kKMgGtTiIbB\t\n٣K") | st.text())
def test_any_text_is_a_size_or_is_refused(text):
    with suppress(InputError):
        assert 0 <= values.size(text, "memory", values.MIB) <= values.MAX_NUMBER


@given(st.integers(0, 10**6), st.sampled_from(["G", "g", " GB", "GiB", "gi"]))
def test_units_are_binary(count, unit):
    assert values.size(f"{count}{unit}", "memory", values.MIB) == count * 1024


def test_a_nameless_entry_with_a_vast_number_for_a_key():
    with pytest.raises(InputError, match="has no name"):
        api.audit_fleet({"hosts": [{10**5000: 1}]})
