"""Small runs are computed in memory, without what has no input, and answer the same."""

import shutil

import pytest

import tracelake
from tests.support import FIXTURES, kernel, load, load_ranks
from tracelake.query import builder, store


def stored(wh):
    return sorted(path.name.partition("-")[0] for path in wh.path.glob("derived/*/*.parquet"))


def test_only_the_answer_is_written_and_the_next_command_needs_nothing_else(tmp_path):
    wh = load(FIXTURES / "quirks/baseline", tmp_path)
    found = wh.findings().fetchall()
    assert stored(wh) == ["findings_v2"]
    again = tracelake.open(wh.path)
    assert again.findings().fetchall() == found != []
    assert again._queries.store.tables == set()


@pytest.mark.parametrize("job", ["quirks/cpu_only", "quirks/cuda_graph_replay", "simulated_gpu"])
def test_files_and_no_skipping_give_the_same_summary(job, tmp_path, monkeypatch):
    wh = load(FIXTURES / job, tmp_path)
    in_memory = wh.summary()
    shutil.rmtree(wh.path / "derived")
    monkeypatch.setattr(builder, "SMALL_RECORDS", 0)
    assert tracelake.open(wh.path).summary() == in_memory
    assert "_comm_matches" in stored(wh)


def test_a_file_is_not_run_without_the_rows_that_it_requires(tmp_path):
    (tmp_path / "sql").mkdir()
    for name in ("gemm", "absent"):
        header = f"-- requires: rows of events WHERE name = '{name}'\n-- column: n INTEGER\n"
        (tmp_path / f"sql/{name}.sql").write_text(f"{header}SELECT 1 AS n")
    wh = load_ranks(tmp_path, [kernel("gemm", 0, 1)], sql_dir=tmp_path / "sql")
    assert [wh.analysis(name).fetchall() for name in ("gemm", "absent")] == [[(1,)], []]


def test_an_overview_leaves_nothing_bulky_and_needs_none_of_it_again(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "SMALL_RECORDS", 0)
    wh = load(FIXTURES / "simulated_gpu", tmp_path)
    summary = wh.summary()
    wh.report()
    bulky = {entry.view for entry in wh._queries.catalog.entries if entry.is_bulky}
    assert "_edges" in bulky - set(stored(wh))
    assert bulky.isdisjoint(stored(wh))
    assert "tracelake-" not in wh.views(names=["_edges"]).replace(str(wh.path), "")
    assert "_edges" in stored(wh)

    for path in wh.path.glob("derived/*/*.parquet"):
        if path.name.partition("-")[0] in bulky:
            path.unlink()
    monkeypatch.setattr(store.Store, "build", lambda _, tasks: pytest.fail(tasks[-1].query.origin))
    again = tracelake.open(wh.path)
    assert again.summary() == summary
    assert again.report().is_file()
