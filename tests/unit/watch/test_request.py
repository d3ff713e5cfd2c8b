"""What a controller is asked to install, from quorate_watch and from ansible-playbook's real command line."""

import pytest
from ansible import context
from ansible.cli.playbook import PlaybookCLI
from ansible.utils.context_objects import CLIArgs

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError
from ansible_collections.quorate.cluster.plugins.module_utils.services.units import command_line
from ansible_collections.quorate.cluster.plugins.plugin_utils.config.variables import Variables
from ansible_collections.quorate.cluster.plugins.plugin_utils.watch.request import read_request

IDENTITY = {"ledger": "/l.db", "collection": "/c", "quorate_fence": "digest"}


@pytest.fixture
def read(monkeypatch, tmp_path):
    def read(watch=None, arguments=(), is_local=True):
        cli = PlaybookCLI(["ansible-playbook", "quorate.cluster.watch", *arguments])
        cli.init_parser()
        monkeypatch.setattr(context, "CLIARGS", CLIArgs.from_options(cli.parser.parse_args(cli.args[1:])))
        sources = [f"{tmp_path}/prod.yml", "/etc/ansible/more"]
        variables = Variables({"quorate_watch": watch, "ansible_inventory_sources": sources})
        return read_request(variables, variables, IDENTITY, is_local)

    monkeypatch.chdir(tmp_path)
    return read


def test_the_options_of_the_login_and_the_vault_are_kept_and_those_of_one_run_are_not(read):
    typed = ["-b", "-u", "ops", "-f", "50", "--vault-id", "prod@/v", "--ssh-common-args", "-o A=b", "--check", "-vv"]
    kept = ["--user=ops", "--forks=50", "--ssh-common-args=-o A=b", "--become", "--vault-id=prod@/v"]
    assert read(arguments=[*typed, "--limit", "c1"])["settings"]["command"][1:] == kept
    assert read()["settings"]["command"][1:] == []
    assert read({"arguments": "-u 'a b'"}, [*typed, "-K"])["settings"]["command"][1:] == ["-u", "a b"]


def test_variables_of_the_command_line_stay_out_of_the_services(read):
    typed = ["-e", "password=hush", "-e", "@vault.yml", "-e", '{"quorate_watch": {"check": true}}']
    settings = read({"folder": "/srv"}, typed)["settings"]
    assert settings["extra_vars"] == [{"password": "hush"}, "@/srv/vault.yml"]
    assert "hush" not in str(settings["command"])


def test_only_this_machine_takes_the_environment_and_not_the_logins_part(read, monkeypatch):
    for name in ("QUORATE_ETCD_PASSWORD", "XDG_STATE_HOME", "SSH_AUTH_SOCK", "OTHER"):
        monkeypatch.setenv(name, "x")
    here = read({"environment": {"PORT": 1}})["settings"]["environment"]
    assert {"QUORATE_ETCD_PASSWORD", "XDG_STATE_HOME", "HOME", "PATH", "PORT"} <= here.keys()
    assert not {"SSH_AUTH_SOCK", "OTHER"} & here.keys()
    there = read({"environment": {"PORT": 1}, "folder": "/srv/infra/"}, is_local=False)
    assert there["settings"]["environment"] == {"PORT": "1"} and "collection" not in there["identity"]
    assert there["settings"]["inventory"] == ["/srv/infra/prod.yml", "/etc/ansible/more"]


def test_values_as_people_type_them(read):
    request = read('{"state": "Absent", "check": "yes", "interval": "30", "name": "", "force": "on"}')
    assert (request["present"], request["name"], request["settings"]["check"]) == (False, "default", True)
    assert request["settings"]["interval"] == 30 and "quorate_fence" not in request["identity"]


@pytest.mark.parametrize(
    ("watch", "arguments", "words"),
    [
        ({"stat": "absent"}, [], "did you mean state"),
        ({"state": "stopped"}, [], r"\.state: .* write one of present, absent"),
        ({"name": "a b%"}, [], "cannot name a service"),
        ({"interval": 600}, [], "at most 60"),
        ({"folder": "infra"}, [], "is relative"),
        ({"environment": {"A B": "x"}}, [], "cannot name a variable"),
        ({"environment": "A=hush"}, [], "environment: is not a mapping"),
        ({"arguments": "'open"}, [], "no closing quotation"),
        (None, ["--ask-vault-pass"], "nobody will answer --ask-vault-pass"),
        (None, ["--vault-id", "prod@prompt"], "nobody will answer --vault-id prod@prompt"),
        (None, ["-K"], "nobody will answer --ask-become-pass"),
        (None, ["--vault-password-file", "/dev/fd/63"], "only by this run"),
        (None, ["-e", "@/dev/fd/62"], "only by this run"),
    ],
)
def test_refusals(read, watch, arguments, words):
    with pytest.raises(QuorateError, match=words):
        read(watch, arguments)


def test_text_stays_text_in_a_unit():
    assert command_line(["/a$b/python", '%h $HOME "x" \\\n']) == r'"/a$b/python" "%%h $$HOME \"x\" \\\n"'
