import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import InputError, Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.status.reporting.statuses import read_status, write_status


def put(ledger, status, read_at=None):
    return write_status(ledger, "app", lambda stored: status, read_at, check_mode=False)[1]


def overtaken_once(ledger, edit):
    """Another run writes between this one's read and its write."""

    def racing(stored):
        if "theirs" not in stored:
            put(ledger, {"theirs": 1})
        return edit(stored)

    return racing


def test_a_write_that_loses_a_race_is_refused(ledger):
    first = put(ledger, {})
    with pytest.raises(Refusal, match="is newer than the one you read"):
        write_status(ledger, "app", overtaken_once(ledger, lambda stored: {"mine": 1}), first.revision, False)
    assert read_status(ledger, "app").status == {"theirs": 1}


def test_an_edit_that_loses_a_race_is_made_again(ledger):
    put(ledger, {})
    write_status(ledger, "app", overtaken_once(ledger, lambda stored: {**stored, "mine": 1}), None, False)
    assert read_status(ledger, "app").status == {"theirs": 1, "mine": 1}


def test_a_status_that_was_removed_or_made_anew_counts_as_newer(ledger):
    first = put(ledger, {"a": 1})
    put(ledger, None)
    with pytest.raises(Refusal, match="was removed"):
        put(ledger, {"a": 2}, first.revision)
    put(ledger, {"a": 1})
    with pytest.raises(Refusal, match="is newer"):
        put(ledger, {"a": 2}, first.revision)


def test_order_is_kept_but_is_no_change(ledger):
    first = put(ledger, {"z": 1, 7: 2, "a": 3})
    assert list(read_status(ledger, "app").status) == ["z", "7", "a"]
    assert put(ledger, {"a": 3, "z": 1, 7: 2}).revision == first.revision
    assert put(ledger, {"a": 3, "z": True, 7: 2}).revision > first.revision


@pytest.mark.parametrize(
    ("value", "words"), [("x" * 2**20, "over the limit"), (float("nan"), "not finite")], ids=["big", "nan"]
)
def test_what_cannot_be_stored_is_refused_before_a_ledger_is_made(ledger, value, words):
    with pytest.raises(InputError, match=words):
        put(ledger, {"a": value})
    assert ledger.identity() is None
