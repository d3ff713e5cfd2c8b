"""The roles in a user's own play, where Ansible checks their arguments on every host."""

import json

import pytest

from support.voters import Voters


@pytest.fixture
def voters(tmp_path):
    voters = Voters(tmp_path)
    voters.vars["quorate_fence"] = {"agent": "{{ agent }}"}
    for own in voters.host_vars.values():
        own["agent"] = own.pop("quorate_fence")["agent"]
    return voters


def own_play(voters, *roles):
    path = voters.folder / "own.yml"
    path.write_text(json.dumps([{"hosts": "quorate_voters:localhost", "gather_facts": False, "roles": roles}]))
    return path


def test_localhost_may_lack_what_a_fence_is_made_from(voters):
    voters.host_vars["localhost"] = {"ansible_connection": "local"}
    play = own_play(voters, "quorate.cluster.master_init", "quorate.cluster.master_failover")
    voters.play(
        play, candidate="n1", accept_loss="", step_timeout="60", confirm_fenced="", master_name=None
    ).succeeded()
    assert voters.serving() == ["n1"]


def test_the_inventorys_variables_may_be_parameters_of_the_role(voters):
    parameters = {"quorate_master": voters.vars.pop("quorate_master"), "quorate_cluster": "east"}
    play = own_play(voters, {"role": "quorate.cluster.master_init", **parameters})
    assert "[WARNING]" not in voters.play(play, candidate='["n2"]').succeeded().output
    assert voters.serving() == ["n2"]


def test_a_limit_that_hides_no_voter_is_accepted(voters):
    voters.play("master_init", "--limit", "all", candidate="n1").succeeded()
    voters.play("master_check", "--limit", "quorate_voters").succeeded()
    voters.play("master_check", "--limit", "n1,n2").failed("--limit hides hosts")
