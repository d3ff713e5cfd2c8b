"""Every job reads a variable alike, and a slip in its name does not go unnoticed."""

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError
from ansible_collections.quorate.cluster.plugins.plugin_utils import jobs
from ansible_collections.quorate.cluster.plugins.plugin_utils.config import table
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.checks import check_alike, check_names
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.fences import Entry
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from support import argument_specs
from support.checkout import ROOT

PUBLIC = yaml.safe_load((ROOT / "tests/formats/public-names.yml").read_text())["variables"]


def read(variable, value):
    return variable.read(Variables({variable.name: value, "inventory_hostname": "h1"}))


def warnings_of(variables, job="place"):
    said = []
    check_names(Variables(variables), job, said.append)
    return said


def hosts(**own):
    return {host: Variables({"inventory_hostname": host, **variables}) for host, variables in own.items()}


def test_the_table_has_every_public_variable_and_every_job():
    known = {*(variable.name for variable in table.VARIABLES), *table.SET_BY_THE_COLLECTION}
    assert known == {*PUBLIC, "quorate_job"}
    assert {job for variable in table.VARIABLES for job in variable.jobs} == set(jobs.JOBS)


@pytest.mark.parametrize("role", argument_specs.ROLES)
def test_the_argument_specs_are_made_from_the_table(role):
    assert argument_specs.path_of(role).read_text() == argument_specs.text_of(role), "run: make specs"


@pytest.mark.parametrize("empty", [None, "", " "])
def test_a_variable_left_empty_has_its_default(empty):
    assert [read(variable, empty) for variable in table.VARIABLES] == [one.default for one in table.VARIABLES]


def test_a_job_may_have_a_default_of_its_own():
    assert table.STEP_TIMEOUT.read(Variables({}), 300) == 300
    assert table.STEP_TIMEOUT.read(Variables({"quorate_step_timeout": "9"}), 300) == 9


@pytest.mark.parametrize(
    ("variable", "typed", "meant"),
    [
        *((table.CONFIRM_FENCED, typed, ["a", "b"]) for typed in (["a", "b"], "a, b", "a\nb\n", '["a", "b"]')),
        (table.ACCEPT_LOSS, "Yes", True),
        (table.MAX_MOVES, "0", 0),
        *((table.BANDWIDTH, typed, 100) for typed in (100, "100", "100MiB", "100 MiB/s")),
        (table.BANDWIDTH, "1G", 1024),
        (table.LEDGER, "[::1]:/ledger.db", "[::1]:/ledger.db"),
        (table.FAIL_ON_FINDINGS, "true", True),
        (table.FAIL_ON_FINDINGS, "host_down,step_open", ["host_down", "step_open"]),
        (table.FENCE, '{"agent": "Manual"}', ()),
        (table.FENCE, '[{"agent": "a"}, {"agent": "manual"}]', (Entry("a", {}, None, 120, number=1),)),
    ],
)
def test_values_as_people_type_them(variable, typed, meant):
    assert read(variable, typed) == meant


@pytest.mark.parametrize(
    ("variable", "typed", "words"),
    [
        (table.TARGET, True, "quorate_target: true names nothing"),
        (table.TARGET, "['a']", "not JSON"),
        (table.GROUPS, "[" * 99 + "]" * 99, "nested more than"),
        (table.BANDWIDTH, 0, "too small"),
        (table.BANDWIDTH, "fast", "not a size"),
        (table.STATE_DIR, ["a"], r"quorate_state_dir\[h1\]"),
    ],
)
def test_a_bad_value_is_refused(variable, typed, words):
    with pytest.raises(InputError, match=words):
        read(variable, typed)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "quorate_target") for typed in ("quorate_taget", "quorate_targets", "quorate_tagret")),
        *((typed, "quorate_target") for typed in ("qourate_target", "quorate-target", "QUORATE_TARGET")),
        ("quorate_confirm_fence", "quorate_confirm_fenced"),
        ("quorate_alow_parial", "quorate_allow_partial"),
    ],
)
def test_a_near_miss_is_refused(typed, meant):
    with pytest.raises(InputError, match=f"{typed}: there is no such variable; did you mean {meant}"):
        warnings_of({typed: "kvm1"})


def test_a_near_miss_is_found_on_any_host():
    with pytest.raises(InputError, match="quorate_fense"):
        check_names(hosts(h1={}, h2={"quorate_fense": {}}), "drain", print)


@pytest.mark.parametrize("own", ["targets_by_rack", "instances_a", "ledger2", "mode", "outcome", "hosts", "voters"])
def test_a_variable_of_the_users_own_gets_a_warning(own):
    (warning,) = warnings_of({f"quorate_{own}": 1})
    assert f"No job reads quorate_{own}" in warning


def test_a_near_miss_that_a_variable_is_made_from_is_the_users_own():
    assert warnings_of({"quorate_targets": ["a"], "quorate_target": "{{ quorate_targets | first }}"})


def test_known_names_get_no_warning():
    assert warnings_of(dict.fromkeys([*PUBLIC, "quorate_job", "quorate", "__quorate", "_quorate_target"])) == []


def test_instances_that_no_job_reads_get_a_warning():
    groups, asked = {"all": ["h1", "web"], "quorate_hosts": ["h1"]}, {"quorate_instances": [{"name": "web"}]}
    assert warnings_of({"groups": groups, "hostvars": {"h1": asked, "web": asked}}) == []
    (warning,) = warnings_of({"groups": groups, "hostvars": {"h1": {}, "web": asked}})
    assert "quorate_instances that is set for web" in warning


def test_only_a_hosts_own_variables_may_differ():
    check_alike(hosts(h1={"quorate_state_dir": "/a"}, h2={}), "drain")
    with pytest.raises(InputError, match="quorate_bandwidth: differs between h1 and h2"):
        check_alike(hosts(h1={"quorate_bandwidth": 5}, h2={}), "drain")
