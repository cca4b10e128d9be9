from concurrent.futures import ThreadPoolExecutor

import pytest

import tracelake
from tests.support import load
from tests.warehouse.jobs import job, rows, trace
from tracelake.intake import pipeline
from tracelake.warehouse import writer
from tracelake.warehouse.layout import Layout

COUNTS = "SELECT (SELECT count(*) FROM sources), (SELECT count(*) FROM events)"


def test_a_second_writer_is_told_while_readers_go_on(tmp_path, monkeypatch):
    warehouse = load(job(tmp_path / "job"), tmp_path)
    monkeypatch.setattr(writer, "LOCK_WAIT_SECONDS", 0)
    with writer.open_writer(Layout(warehouse.path)), ThreadPoolExecutor() as pool:
        with pytest.raises(tracelake.TracelakeError, match="Another process is writing"):
            pool.submit(warehouse.drop, "job").result()
        assert rows(warehouse, COUNTS) == [(2, 4)]


def test_writers_that_start_together_take_turns(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "LOCK_WAIT_SECONDS", 600)
    with ThreadPoolExecutor() as pool:
        loaded = list(pool.map(lambda name: load(job(tmp_path / name), tmp_path), "abc"))
    assert rows(loaded[0], COUNTS) == [(6, 12)]


def test_a_query_made_before_a_commit_keeps_its_state(tmp_path):
    relation = load(job(tmp_path / "job"), tmp_path).sql(COUNTS)
    load(job(tmp_path / "job", 3), tmp_path)
    assert relation.fetchall() == [(2, 4)]


def test_readers_during_an_ingest_see_whole_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "COMMIT_SECONDS", 0)
    warehouse = load(job(tmp_path / "job", 1), tmp_path)
    seen = rows(warehouse, COUNTS)
    with ThreadPoolExecutor() as pool:
        ingest = pool.submit(load, job(tmp_path / "job", 12), tmp_path)
        while not ingest.done():
            seen += rows(warehouse, COUNTS)
    assert rows(ingest.result(), COUNTS) == [(12, 24)]
    assert all(events == 2 * sources for sources, events in seen)


def test_a_damaged_journal_does_not_lock_writers_out(tmp_path):
    warehouse = load(job(tmp_path / "job"), tmp_path)
    (warehouse.path / "staging" / "journal.json").write_text('["tab')
    load(trace(tmp_path / "job" / "rank2.json", 2), tmp_path, run="job")
    assert rows(warehouse, COUNTS) == [(3, 6)]
