import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.filter.votes import FilterModule

master_votes = FilterModule().filters()["master_votes"]
THREE = ["a", "b", "c"]


def vote(master, epoch, promised=None):
    return {"master": master, "epoch": epoch, "promised": promised}


@pytest.mark.parametrize(
    ("answers", "outcome", "master"),
    [
        ({"a": "a", "b": " a "}, "agreed", "a"),
        ({"a": vote("a", 1), "b": vote("b", 2), "c": vote("b", "2")}, "agreed", "b"),
        ({"a": vote("a", 1), "b": vote("a", 1), "c": vote("c", 2)}, "disputed", None),
        ({"a": vote("a", 1), "b": vote("a", 1, promised=2)}, "disputed", None),
        ({"a": vote("a", 2), "b": vote("a", 1, promised=2)}, "agreed", "a"),
        ({"a": "a", "b": "b"}, "disputed", None),
        ({"a": "a", "x": "a", "y": "a"}, "no_quorum", None),
        (None, "no_quorum", None),
    ],
)
def test_outcomes(answers, outcome, master):
    verdict = master_votes(answers, THREE)
    assert (verdict["outcome"], verdict["master"]) == (outcome, master)


@pytest.mark.parametrize("noise", [None, "", 7, [], {"unreachable": True}, vote(None, 3), vote("a", "soon"), True])
def test_anything_else_is_silence(noise):
    assert master_votes({"a": "a", "b": noise}, THREE)["silent"] == ["b", "c"]


def test_the_tally_has_ganetis_order_and_may_leave_the_asker_out():
    answers = {"a": "a", "b": "b", "c": "a", "d": "b"}
    assert [entry["master"] for entry in master_votes(answers, "a,b,c,d,e,f")["votes"]] == ["b", "a", None]
    verdict = master_votes({"a": "a", "b": "a", "c": "c"}, THREE, myself="a")
    assert verdict["votes"] == [{"master": "c", "count": 1}, {"master": "a", "count": 1}]
    assert (verdict["master"], verdict["dissenting"]) == ("a", ["c"])


@pytest.mark.parametrize(
    ("answers", "voters", "words"),
    [({}, ["a", "a"], '"a" is named 2 times'), ({}, [], "the list is empty"), (["a"], THREE, "not a mapping")],
)
def test_bad_input(answers, voters, words):
    with pytest.raises(AnsibleFilterError, match=words):
        master_votes(answers, voters)


@given(st.dictionaries(st.sampled_from("abcde"), st.builds(vote, st.sampled_from("abc"), *[st.integers(0, 3)] * 2)))
def test_an_agreed_master_has_a_majority_and_the_newest_epoch(answers):
    verdict = master_votes(answers, list("abcde"))
    assert verdict == master_votes(dict(reversed(answers.items())), list("edcba"))
    assert sum(entry["count"] for entry in verdict["votes"]) == 5
    if verdict["master"]:
        own = [answer["epoch"] for answer in answers.values() if answer["master"] == verdict["master"]]
        assert len(own) >= 3
        assert max(own) == max(max(answer["epoch"], answer["promised"]) for answer in answers.values())
