from ansible_collections.quorate.cluster.plugins.plugin_utils.state.connect import connect
from support.playbook import run
from support.transfer_contract import contents, job


def test_back_up_lose_restore_and_move(tmp_path):
    live, backup, moved = (str(tmp_path / name) for name in ("live.db", "nightly copies/backup.db", "moved.db"))
    inventory = tmp_path / "inventory.ini"
    inventory.write_text(f"[quorate_hosts]\nnever-asked\n[quorate_hosts:vars]\nquorate_ledger={live}\n")
    ledger = connect({"quorate_ledger": live})
    job(ledger, ("instances", "web", {}))
    expected = contents(ledger)

    def copy(*arguments, **variables):
        return run("ledger_copy", inventory, *arguments, folder=tmp_path, variables=variables)

    checked = copy("--check", quorate_destination=backup).succeeded()
    assert "Would copy" in checked.output and not (tmp_path / "nightly copies").exists()
    done = copy(quorate_destination=backup, quorate_source="", quorate_move="no").succeeded()
    what = f"the ledger {live} to {backup} (instances 1)."
    assert checked.artifact["summary"] == [f"Would copy {what}"]
    assert done.artifact == checked.artifact | {"summary": [f"Copied {what}"]}
    assert done.artifact == {
        "job": "ledger_copy",
        "complete": True,
        "changed": True,
        "reason": None,
        "notes": [],
        "problems": [],
        "summary": [f"Copied {what}"],
        "ledger": {
            "id": expected[0],
            "source": live,
            "destination": backup,
            "records": {"instances": 1},
            "moved": False,
        },
    }

    refused = copy(quorate_source=backup).failed("a ledger that has been used", "quorate_overwrite")
    assert (refused.artifact["complete"], refused.artifact["changed"]) == (False, False)
    (tmp_path / "live.db").unlink()
    assert "quorate.cluster.adopt" in copy(quorate_source=backup).succeeded().output
    assert contents(ledger) == expected

    assert f"set quorate_ledger to {moved}" in copy(quorate_destination=moved, quorate_move="Yes").succeeded().output
    assert contents(connect({"quorate_ledger": moved})) == expected
    copy(quorate_destination=backup).failed(f"has moved to {moved}")
