"""The master jobs under real Ansible, without root. The Molecule scenario has the plain failover."""

import json
import os
import subprocess

from support.voters import Voters

ASK = """
- hosts: quorate_voters
  gather_facts: false
  tasks:
    - quorate.cluster.master_vote_info: {name: db}
      register: vote
      ignore_errors: true
      ignore_unreachable: true
    - set_stats:
        data:
          quorate:
            votes: "{{ answers }}"
            verdict: "{{ answers | quorate.cluster.master_votes(voters) }}"
      vars:
        voters: "{{ groups.quorate_voters }}"
        answers: "{{ dict(voters | zip(voters | map('extract', hostvars, 'vote'))) }}"
      run_once: true
"""
TOLD = """
- copy:
    dest: FOLDER/told-{{ quorate_promotion.name }}
    content: from {{ quorate_promotion.previous }} to {{ quorate_promotion.master }} on {{ inventory_hostname }}
"""


def test_two_masters_on_one_set_of_hosts(tmp_path):
    voters = Voters(tmp_path, hosts=("n1", "n2", "w"), masters=("db", "web"))
    voters.host_vars["w"]["quorate_voter"] = {"witness": "yes"}
    for own in voters.host_vars.values():  # a variable for all hosts that localhost cannot work out
        own["folder"] = own.pop("quorate_state_dir")
    voters.vars["quorate_state_dir"] = "{{ folder }}"
    voters.write("n1", "serving-db")
    voters.write("n2", "serving-web")
    assert voters.play("master_init").succeeded().artifact["masters"]["web"]["master"] == "n2"
    assert (voters.follows("n2", "db"), voters.follows("n1", "web")) == ("n1", "n2")
    assert not list((tmp_path / "w").glob("follows-*"))

    (tmp_path / "n1" / "serving-db").unlink()  # as after a boot
    assert subprocess.run([voters.state("n2") / "guard"]).returncode == 1
    assert subprocess.run([voters.state("n1") / "guard"]).returncode == 0
    assert voters.serving("db") == ["n1"]

    (tmp_path / "told.yml").write_text(TOLD.replace("FOLDER", str(tmp_path)))
    voters.vars["quorate_hooks"] = {"after_promote": "told.yml"}
    voters.silence("n1")
    voters.host_vars["n1"]["quorate_fence"]["via"] = "localhost"
    voters.write("n1", "bmc-down")
    voters.play("master_failover").failed("fence of n1 did not confirm", "On localhost", "exit code 1")
    (tmp_path / "n1" / "bmc-down").unlink()
    foretold = voters.play("master_failover", "--check").succeeded()
    assert "Would promote n2" in foretold.output and voters.serving("db") == ["n1"]

    # The agent runs on a host that is outside the play, and the ledger cannot be reached.
    voters.add("bastion")
    voters.host_vars["n1"]["quorate_fence"]["via"] = "bastion"
    outcome = voters.play("master_failover", "-vvv", ledger="etcd://127.0.0.1:1").succeeded()
    assert "Fenced n1 from bastion" in outcome.output and "bmc-secret" not in outcome.output
    assert voters.serving("db") == voters.serving("web") == ["n2"]
    assert {key: outcome.artifact[key] for key in ("job", "complete", "changed")} == {
        "job": "master_failover",
        "complete": True,
        "changed": True,
    }
    assert not outcome.artifact["masters"]["web"]["changed"]
    assert {path.name: path.read_text() for path in tmp_path.glob("told-*")} == {"told-db": "from n1 to n2 on n2"}

    (voters.state("w") / "vote.json").write_text("{")
    (tmp_path / "ask.yml").write_text(ASK)
    asked = voters.play(tmp_path / "ask.yml").succeeded().artifact
    assert (asked["votes"]["n2"]["master"], asked["votes"]["n2"]["epoch"]) == ("n2", 3)
    assert "is damaged" in asked["votes"]["w"]["msg"]
    assert (asked["verdict"]["outcome"], asked["verdict"]["silent"]) == ("no_quorum", ["n1", "w"])


def test_a_voter_whose_look_hangs_is_degraded(tmp_path):
    voters = Voters(tmp_path, hosts=("n1",))
    voters.state("n1").mkdir(parents=True)
    os.mkfifo(voters.state("n1") / "vote.json")  # opening it waits, as on a mount that hangs
    outcome = voters.play("master_check", observe_timeout="1").failed("n1 is degraded (no answer within 1 s")
    assert outcome.artifact["voters"]["n1"] == {"state": "degraded"}
    assert [one["kind"] for one in outcome.artifact["findings"]] == ["voter_degraded"]


def test_bad_input_is_refused_with_an_artifact(tmp_path):
    outcome = Voters(tmp_path).play("master_switchover", candidate="n22").failed("did you mean n2?")
    assert (outcome.artifact["complete"], outcome.artifact["changed"]) == (False, False)
    assert not list(tmp_path.glob("*/state"))


OWN_PLAY = """
- hosts: quorate_voters
  gather_facts: false
  tasks:
    - import_role: {name: quorate.cluster.master}
      vars: {master_job: init}
    - assert: {that: "quorate.job == 'master_init' and quorate.changed and quorate.master == 'n1'"}
    - include_role: {name: quorate.cluster.master_switchover}
    - assert: {that: "quorate.job == 'master_switchover' and quorate.master == 'n2' and quorate.reason is none"}
"""


def test_two_jobs_in_a_users_own_play_while_a_voter_leaves(tmp_path):
    voters = Voters(tmp_path)
    voters.write("n1", "serving-db")
    voters.play("master_init").succeeded()
    voters.group.remove("n3")
    (tmp_path / "own.yml").write_text(OWN_PLAY)
    outcome = voters.play(tmp_path / "own.yml").succeeded()
    assert "Promoting n2" in outcome.output and "[WARNING]" not in outcome.output
    assert voters.serving() == ["n2"]
    assert json.loads((voters.state("n3") / "vote.json").read_text())["voters"] == ["n1", "n2"]
