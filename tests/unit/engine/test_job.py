"""Jobs as generators: side by side, and with a true result however they end."""

import pytest

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.job import Call, ask, side_by_side
from ansible_collections.quorate.cluster.plugins.plugin_utils.engine.result import with_result
from support.plays import PlainPlay, finish


def calling(*hosts, then=None):
    heard = []
    for host in hosts:
        heard.append((yield from ask("work", {host: Call(host, "ping", {})}))[host])
    if then:
        raise then
    return heard


def test_jobs_side_by_side_share_rounds_and_each_gets_its_own_replies():
    job = side_by_side({"long": calling("a", "b", "c"), "idle": calling(), "short": calling("d")})
    assert [call.host for call in next(job).calls] == ["a", "d"]
    assert [call.host for call in job.send(["A", "D"]).calls] == ["b"]
    job.send(["B"])
    with pytest.raises(StopIteration) as end:
        job.send(["C"])
    assert end.value.value == {"long": ["A", "B", "C"], "idle": [], "short": ["D"]}


@pytest.mark.parametrize(
    ("hosts", "error", "headline"),
    [
        ((), Refusal("no"), "refused, and nothing changed"),
        (("a",), Refusal("no"), "not finished"),
        ((), KeyError("slip"), "not finished"),
    ],
)
def test_only_a_job_that_has_called_no_host_says_that_nothing_changed(hosts, error, headline):
    job = with_result(lambda context: calling(*hosts, then=error), PlainPlay({}, {}).context("drain"))
    result = finish(job, lambda call: {})
    assert (result.summary[0], result.changed) == (f"drain: {headline}", headline == "not finished")
    assert not result.complete and error.args[0] in result.reason
