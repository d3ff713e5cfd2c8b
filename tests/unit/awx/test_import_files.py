"""The files for `awx import`, against the rules of awxkit's importer and of AWX's API."""

import re

import pytest
import yaml

from ansible_collections.quorate.cluster.plugins.plugin_utils.state.etcd import SETTINGS
from support.awx import EXAMPLES, inject, load
from support.checkout import ROOT

IMPORTED = load("credential-types.yml") | load("templates.yml")
TEMPLATES = {template["name"]: template for template in IMPORTED["job_templates"]}
NATURAL_KEYS = {
    "organization": {"name"},
    "execution_environment": {"name"},
    "credential_type": {"name", "kind"},
    "credential": {"organization", "name", "credential_type"},
    "workflow_job_template_node": {"workflow_job_template", "identifier"},
    "schedule": {"unified_job_template", "name"},
    **{kind: {"organization", "name"} for kind in ("project", "inventory", "job_template", "workflow_job_template")},
}


def mappings(tree):
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, (dict, list)):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from mappings(child)


def test_every_reference_is_a_natural_key_of_something_that_exists():
    found = list(mappings(IMPORTED))
    made = [asset for asset in found if "natural_key" in asset]
    for asset in made:
        label = "identifier" if "identifier" in asset else "name"
        assert asset["natural_key"][label] == asset[label]
    known = [asset["natural_key"] for asset in made] + list(mappings(IMPORTED["yours"]))
    references = [each for each in found if each.get("type") in NATURAL_KEYS]
    assert len(references) > len(made)
    for reference in references:
        assert set(reference) == {"type", *NATURAL_KEYS[reference["type"]]}
        assert reference in known


def test_every_job_has_a_template_and_a_wrapper_that_awx_lists():
    jobs = {path.stem for path in (ROOT / "playbooks").glob("[!_]*.yml")}
    assert {name.removeprefix("Quorate ") for name in TEMPLATES} == jobs
    for job in jobs:
        wrapper = (EXAMPLES / TEMPLATES[f"Quorate {job}"]["playbook"]).read_text()
        assert re.search(rf"^ *import_playbook: quorate\.cluster\.{job} ", wrapper, re.MULTILINE)


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_survey_asks_for_its_roles_variables(name):
    template = TEMPLATES[name]
    specs = yaml.safe_load((ROOT / "roles" / name.split()[1] / "meta" / "argument_specs.yml").read_text())
    options = specs["argument_specs"]["main"]["options"]
    survey = template["related"].get("survey_spec")
    assert template.get("survey_enabled", False) == bool(survey)
    questions = {question["variable"]: question for question in survey["spec"]} if survey else {}
    assert not survey or (set(survey) == {"name", "description", "spec"} and len(questions) == len(survey["spec"]))
    for variable, question in questions.items():
        # An answer is text, and may be empty.
        assert options[variable].get("type", "str") in ("str", "raw", "list")
        assert isinstance(question["required"], bool) and question["question_name"]
        assert question["type"] in ("text", "textarea") or all(isinstance(one, str) for one in question["choices"])
    for variable, option in options.items():
        assert not option.get("required") or questions[variable]["required"]


def test_an_import_brings_a_schedule_for_heal_and_does_not_switch_it_on():
    template = TEMPLATES["Quorate heal"]
    (schedule,) = template["related"]["schedules"]
    assert schedule["natural_key"]["unified_job_template"] == template["natural_key"]
    assert re.fullmatch(r"DTSTART:\d{8}T\d{6}Z RRULE:FREQ=MINUTELY;INTERVAL=1", schedule["rrule"])
    assert schedule["enabled"] is False and "survey_spec" not in template["related"]


def test_a_change_of_master_can_wait_for_an_approval():
    names = {workflow["name"] for workflow in IMPORTED["workflow_job_templates"]}
    assert {f"Quorate master_{job} with approval" for job in ("failover", "switchover")} <= names


@pytest.mark.parametrize("workflow", IMPORTED["workflow_job_templates"], ids=lambda workflow: workflow["name"])
def test_a_workflow_runs_only_what_was_checked_and_approved(workflow):
    run, approval, check = workflow["related"]["workflow_nodes"]
    template = TEMPLATES[run["unified_job_template"]["name"]]
    assert check["unified_job_template"] == run["unified_job_template"]
    assert (check["job_type"], template["job_type"], template["ask_job_type_on_launch"]) == ("check", "run", True)
    assert check["related"] == {"success_nodes": [approval["natural_key"]]}
    assert approval["related"].keys() == {"create_approval_template", "success_nodes"}
    assert approval["related"]["success_nodes"] == [run["natural_key"]]
    assert all(
        node["natural_key"]["workflow_job_template"] == workflow["natural_key"] for node in (run, approval, check)
    )
    assert workflow["related"]["survey_spec"] == template["related"]["survey_spec"]
    assert workflow["name"] != template["name"]  # it would be taken for slicing


def test_the_etcd_credential_sets_only_what_was_filled_in(tmp_path):
    environment = inject("Quorate etcd", tmp_path, username="jobs", password="{{ 1 }}", ca_cert="PEM")
    assert set(environment) <= {f"QUORATE_ETCD_{name.upper()}" for name in SETTINGS}
    assert {name: value for name, value in environment.items() if value} == {
        "QUORATE_ETCD_USERNAME": "jobs",
        "QUORATE_ETCD_PASSWORD": "{{ 1 }}",
        "QUORATE_ETCD_CA_CERT": str(tmp_path / "template.ca_cert"),
    }
