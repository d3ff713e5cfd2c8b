import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.module_utils.errors import Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.services.base import Context
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import conninfo, wal
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql.service import PostgreSQL


def test_a_server_of_patronis_is_refused(tmp_path):
    (tmp_path / "patroni.dynamic.json").write_text("{}")
    service = PostgreSQL({"data_dir": str(tmp_path), "conninfo": {}}, Context("a", "db", str(tmp_path), 5))
    for attempt in (service.look, service.stop, lambda: service.prepare([]), lambda: service.rejoin({}, True)):
        with pytest.raises(Refusal, match="Patroni manages"):
            attempt()


@given(st.dictionaries(st.sampled_from(["host", "user", "password", "options"]), st.text()))
def test_connection_strings_keep_any_value(settings):
    assert conninfo.parse(conninfo.spell(settings)) == settings


def test_a_connection_uri():
    parsed = conninfo.parse("postgresql://rep:p%40ss@[2001:db8::1]:5433/?sslmode=require")
    assert parsed == {"user": "rep", "password": "p@ss", "host": "2001:db8::1", "port": "5433", "sslmode": "require"}


@pytest.mark.parametrize(
    ("start", "length", "end"),
    [(40, 114, 160), (8184, 8, 8192), (8184, 34, 8248), (16376, 34, 16456), (40, 20000, 20104)],
)
def test_a_record_ends_beyond_the_headers_that_it_crosses(start, length, end):
    assert wal.record_end(start, length, page=8192, segment=16384) == end


def test_divergence():
    forks = [(1, 500)]
    assert [wal.has_diverged(at, 3, forks) for at in ((1, 500), (1, 501), (2, 100), (3, 900))] == [0, 1, 1, 0]
