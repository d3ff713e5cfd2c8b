import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.quorate.cluster.plugins.module_utils.errors import QuorateError, Refusal
from ansible_collections.quorate.cluster.plugins.module_utils.services.base import Context
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql import (
    conninfo,
    divergence,
    journal,
    slots,
    standby_names,
    wal,
)
from ansible_collections.quorate.cluster.plugins.module_utils.services.postgresql.service import PostgreSQL
from support.checkout import ROOT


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


@pytest.mark.parametrize(
    ("own", "spans"),
    [
        ([(1, 499)], []),
        ([(1, 500)], []),
        ([(1, 501)], [(1, 500, 501)]),
        ([(1, 500), (3, 900)], []),
        ([(1, 400), (2, 450)], [(2, 400, 450)]),
        ([(1, 500), (2, 600)], [(2, 500, 600)]),
        ([(1, 550), (3, 600)], [(1, 500, 550), (3, 550, 600)]),
        ([(1, 500), (3, 700), (4, 800)], [(4, 700, 800)]),
    ],
)
def test_the_wal_that_the_master_lacks(own, spans):
    assert divergence.beyond(own, [(1, 500), (3, 1 << 64)]) == spans


def test_the_frozen_notes_of_a_rejoin_open_and_newer_ones_are_refused(tmp_path):
    for name in ("postgresql-rejoin", "postgresql-slots"):
        shutil.copy(ROOT / f"tests/formats/{name}-1.json", tmp_path / f"{name}.json")
    assert journal.read(tmp_path).places[0].aside == "/srv/data.replaced-20260101T000000"
    assert slots.of_voters(tmp_path, [{"slot": "db1"}, {"slot": ""}]) == ["db1", "db2"]
    for path in tmp_path.iterdir():
        path.write_text('{"format": 2}')
    for read in (journal.read, lambda folder: slots.of_voters(folder, [])):
        with pytest.raises(QuorateError, match="newer than this release"):
            read(tmp_path)


@pytest.mark.parametrize(
    ("setting", "count", "names"),
    [
        ("db2", 1, ["db2"]),
        (" DB2 ,db3", 1, ["db2", "db3"]),
        ("*", 1, ["*"]),
        ("1, 2", 1, ["1", "2"]),
        ("2 (a, b, c)", 2, ["a", "b", "c"]),
        ("FIRST 2(a,b)", 2, ["a", "b"]),
        ("any\t3 ( * )", 3, ["*"]),
        ('ANY 1 ("db-2 (Rack, 1)", "any", "a""b")', 1, ["db-2 (rack, 1)", "any", 'a"b']),
        ('"2 (a)"', 1, ["2 (a)"]),
        ("anyone, first_db", 1, ["anyone", "first_db"]),
    ],
)
def test_synchronous_standby_names(setting, count, names):
    assert standby_names.parse(setting) == (count, names)


@pytest.mark.parametrize("setting", ["ANY (a)", "2 (a", "a b", "a,", '"a'])
def test_standby_names_that_postgresql_would_refuse(setting):
    with pytest.raises(QuorateError, match="cannot be read"):
        standby_names.parse(setting)
