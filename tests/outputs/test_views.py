import duckdb
import pytest

from tests.support import FIXTURES, cli, kernel, load, load_ranks
from tracelake import TracelakeError
from tracelake.catalog.catalog import Catalog
from tracelake.query.store import Store


def test_a_plain_connection_has_every_analysis_after_a_reconnect(tmp_path, monkeypatch):
    root = tmp_path / "it's [odd]"
    load(FIXTURES / "quirks/baseline", root)
    wh = load(FIXTURES / "dumps/skipped_same_shape/pickle", root)
    monkeypatch.chdir(root)
    script = cli("views", "-w", "wh").out
    assert "tracelake views slack whatif" in script
    assert not list(wh.path.glob("derived/*/*slack*"))
    monkeypatch.chdir(tmp_path)
    with duckdb.connect("client.duckdb") as client:
        client.execute(script)
    with duckdb.connect("client.duckdb", read_only=True) as client:
        defined = {name for (name,) in client.sql("SHOW TABLES").fetchall()}
        assert {entry.name for entry in Catalog().public()} - defined == {"slack", "whatif"}
        for name in defined:
            client.execute(f"FROM {name} LIMIT 0")
        # The last two are not stored, and so need the macros.
        for name in ("critical_path", "hang_verdicts", "events", "job_steps_v1", "dump_calls"):
            query = f"FROM {name} ORDER BY ALL"
            assert client.sql(query).fetchall() == wh.sql(query).fetchall() != []


def test_the_snapshot_outlives_another_runs_ingest_and_can_be_renewed(tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/mine.sql").write_text("SELECT run, name FROM gpu_events; -- It ends so.")
    wh = load_ranks(tmp_path, [kernel("a", 0, 1)], run="first", sql_dir=tmp_path / "sql")
    client = duckdb.connect()
    client.execute(wh.views(names=["mine"]))
    load_ranks(tmp_path, [kernel("b", 0, 1)], run="second")
    assert client.sql("FROM mine").fetchall() == [("first", "a")]
    client.execute(wh.views(names=["mine"]))
    assert sorted(client.sql("FROM mine").fetchall()) == [("first", "a"), ("second", "b")]


def test_views_are_refused_when_their_results_would_vanish(tmp_path, monkeypatch):
    wh = load_ranks(tmp_path, [kernel("a", 0, 1)])
    monkeypatch.setattr(Store, "is_writable", lambda self, run: False)
    with pytest.raises(TracelakeError, match="read-only"):
        wh.views()


def test_queries_in_other_dialects(tmp_path):
    wh = load_ranks(tmp_path, [kernel("a", 0, 1), kernel("b", 2, 9)])
    for dialect, query in {
        "tsql": "SELECT TOP 1 [name] FROM events ORDER BY duration_ns DESC",
        "BigQuery": 'SELECT `name` FROM `events` WHERE name = "b"',
    }.items():
        assert wh.sql(query, dialect=dialect).fetchall() == [("b",)]
        printed = cli("sql", query, "--dialect", dialect, "-w", wh.path, "--format", "csv")
        assert printed.out == "name\nb\n"
    assert wh.sql("SELECT :n + 1", dialect="mysql", n=2).fetchall() == [(3,)]
    assert wh.sql("SELECT $dialect", dialect="mine").fetchall() == [("mine",)]
    with pytest.raises(TracelakeError, match="Did you mean postgres"):
        wh.sql("SELECT 1", dialect="postgresql")
    with pytest.raises(TracelakeError, match="Cannot translate the query from mysql"):
        wh.sql("SELECT (1 FROM", dialect="mysql")
