"""Users' own files, versions, parameters and stored results."""

import os
import shutil

import pytest

import tracelake
from tests.support import kernel, load, load_ranks, span, write_trace
from tracelake import TracelakeError

TOTAL = """\
-- scope: rank
-- stored: yes
-- param: factor BIGINT = 1 Multiplies the total.
SELECT run, rank, sum(total_ns)::BIGINT * coalesce(getvariable('factor'), 1) AS total_ns
FROM kernel_stats_v1 WHERE kind = 'compute' GROUP BY run, rank
"""
EVENTS = [kernel("gemm", 100, 110), kernel("relu", 120, 125), span("cpu_op", "turn", 90, 130)]


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    return load_ranks(tmp_path_factory.mktemp("pristine"), EVENTS).path


@pytest.fixture
def with_files(pristine, tmp_path):
    """Write SQL files into the user's folder, then open a warehouse of this test's own."""
    shutil.copytree(pristine, tmp_path / "wh", ignore=shutil.ignore_patterns("derived"))
    (tmp_path / "sql").mkdir()

    def opened(files):
        for name, text in files.items():
            (tmp_path / "sql" / name).write_text(text)
        return tracelake.open(tmp_path / "wh", sql_dir=tmp_path / "sql")

    return opened


def total(wh, name="total", **parameters):
    return wh.analysis(name, **parameters).sum("total_ns").fetchall()[0][0]


def stored(wh):
    return {path: path.stat().st_mtime_ns for path in wh.path.glob("derived/**/*.parquet")}


def test_the_environment_names_the_folder_unless_an_argument_does(
    with_files, tmp_path, monkeypatch
):
    path = with_files({"total.v1.sql": TOTAL}).path
    monkeypatch.setenv("TRACELAKE_SQL_DIR", str(tmp_path / "sql"))
    assert total(tracelake.open(path)) == 15
    monkeypatch.setenv("TRACELAKE_SQL_DIR", str(tmp_path / "absent"))
    assert total(tracelake.open(path, sql_dir=tmp_path / "sql")) == 15
    with pytest.raises(TracelakeError, match="absent does not exist"):
        tracelake.open(path)


def test_a_name_is_the_newest_version_and_a_pin_holds(with_files):
    wh = with_files({f"n.v{v}.sql": f"SELECT {v} AS v" for v in (1, 2, 10)})
    assert wh.sql("FROM n, n_v1, n_v2").fetchall() == [(10, 1, 2)]


def test_a_new_version_of_a_model_leaves_its_readers_alone(with_files):
    wh = with_files({"temporal_breakdown.v2.sql": "FROM temporal_breakdown_v1 WHERE false"})
    assert wh.analysis("temporal_breakdown").fetchall() == []
    assert wh.analysis("comm_overlap").select("comm_ns").fetchall() == [(0,)]


def test_lazy_relations_keep_their_own_parameters(with_files):
    wh = with_files({"total.v1.sql": TOTAL, "lazy.v1.sql": TOTAL.replace("yes", "no")})
    relations = [wh.analysis(n, factor=f) for n in ("total", "lazy") for f in (2, 3, None)]
    assert [r.fetchall()[0][2] for r in relations] == [30, 45, 15, 30, 45, 15]


def test_a_parameter_reaches_stored_results_at_any_depth(with_files):
    wh = with_files({"total.v1.sql": TOTAL, "outer_total.v1.sql": "-- stored: yes\nFROM total"})
    assert [total(wh, "outer_total", factor=f) for f in (None, 2, None)] == [15, 30, 15]
    query = "SET VARIABLE factor = 4; SELECT total_ns FROM outer_total"
    assert wh.sql(query).fetchall() == [(60,)]


def test_a_query_binds_only_what_it_reads(with_files):
    wh = with_files({"broken.v1.sql": "SELECT nothing FROM events"})
    assert wh.sql("WITH broken AS (SELECT 'steps') FROM broken").fetchall() == [("steps",)]
    assert stored(wh) == {}
    with pytest.raises(TracelakeError, match=r"broken\.v1\.sql.*nothing"):
        wh.analysis("broken")


def test_stored_results_are_reused_and_safe_to_delete(with_files):
    wh = with_files({"total.v1.sql": TOTAL})
    assert total(wh) == 15
    before = stored(wh)
    assert total(with_files({})) == 15
    assert stored(wh) == before != {}
    shutil.rmtree(wh.path / "derived")
    assert total(wh) == 15
    assert stored(wh).keys() == before.keys()


def test_editing_a_file_renews_all_that_reads_it(with_files):
    files = {
        "_scale.sql": "CREATE MACRO _scale(x) AS x * 2;",
        "_base.sql": "SELECT run, _scale(5) AS total_ns FROM runs",
        "total.v1.sql": "-- stored: yes\nFROM _base",
    }
    assert total(with_files(files)) == 10
    assert total(with_files({"_scale.sql": files["_scale.sql"].replace("2", "3")})) == 15
    assert total(with_files({"_base.sql": files["_base.sql"].replace("5", "7")})) == 21
    assert total(with_files({"total.v1.sql": files["total.v1.sql"] + " WHERE false"})) is None


def test_changed_settings_renew_stored_results(with_files):
    wh = with_files({"total.v1.sql": TOTAL})
    seen = []
    for rules, marker in (({}, ""), ({"relu": "comm"}, "tu*"), ({"gemm": "comm"}, "")):
        wh.configure(kernel_rules=rules, step_annotation=marker)
        seen.append((total(wh), *wh.analysis("steps").select("source").fetchall()[0]))
    assert seen == [(15, "whole_trace"), (10, "annotation"), (5, "whole_trace")]


def test_added_and_replaced_files_renew_stored_results(tmp_path):
    assert total(load_ranks(tmp_path, EVENTS), "kernel_stats") == 15
    write_trace(tmp_path / "job/rank1.json", [kernel("gemm", 100, 200)], rank=1)
    assert total(load(tmp_path / "job", tmp_path), "kernel_stats") == 115
    write_trace(tmp_path / "job/rank1.json", [kernel("gemm", 100, 1100)], rank=1)
    assert total(load(tmp_path / "job", tmp_path, run="job"), "kernel_stats") == 1015


def test_a_read_only_warehouse_answers_and_is_left_as_it_was(with_files):
    wh = with_files({"total.v1.sql": TOTAL})
    paths = [wh.path, *wh.path.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    try:
        if os.access(wh.path, os.W_OK):
            pytest.skip("this user may write anywhere")
        assert total(with_files({})) == 15
        assert {wh.path, *wh.path.rglob("*")} == set(paths)
    finally:
        for path in paths:
            path.chmod(0o755)


def test_results_go_elsewhere_when_derived_cannot_be_made(with_files, tmp_path):
    (tmp_path / "wh/derived").write_text("in the way")
    assert total(with_files({"total.v1.sql": TOTAL})) == 15


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.v1.sql": "FROM b", "b.v1.sql": "FROM a"}, "a_v1 -> b_v1 -> a_v1"),
        ({"a.v1.sql": "SELECT 1", "a.v2.sql": "FROM a"}, r"a\.v2\.sql.*cannot read itself"),
        ({"a.v1.sql": "-- scope: galaxy\nSELECT 1"}, r"a\.v1\.sql.*scope: galaxy"),
        ({"a.v1.sql": "-- stored: maybe\nSELECT 1"}, r"a\.v1\.sql.*stored: maybe"),
        ({"a.v1.sql": "-- column: lonely\nSELECT 1"}, r"a\.v1\.sql.*column: lonely"),
        ({"a.v1.sql": "-- sumary: x\nSELECT 1"}, "Did you mean summary"),
        ({"a.v1.sql": "SELEC 1"}, r"a\.v1\.sql.*syntax"),
        ({"a.v1.sql": "FROM kernel_stat"}, r"a\.v1\.sql.*kernel_stat\b.*Did you mean kernel_stats"),
        ({"My File.sql": "SELECT 1"}, "My File.sql cannot name an analysis"),
        ({"events.v2.sql": "SELECT 1"}, "has the name of a base table"),
        ({"steps.v1.sql": "SELECT 1"}, "Rename it. No built-in name"),
        ({"_edges.sql": "SELECT 1"}, r"Rename it\. No built-in name will ever start with my_"),
        ({"m.sql": "CREATE MACRO _in_steps(s) AS true"}, "both define the macro _in_steps"),
        ({"a.v1.sql": "-- requires: traces\nSELECT 1"}, "requires 'traces'. Choose from trace,"),
    ],
)
def test_a_bad_file_is_explained(with_files, files, message):
    with pytest.raises(TracelakeError, match=message):
        with_files(files).analysis("a").fetchall()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda wh: wh.analysis("kernel_stat"), "Did you mean kernel_stats"),
        (lambda wh: wh.analysis("kernel_stats_v9"), "Did you mean kernel_stats_v1"),
        (lambda wh: wh.sql("FROM gpu_event"), "Did you mean gpu_events"),
        (lambda wh: wh.sql("SELECT duraton_ns FROM events"), "Did you mean duration_ns"),
        (lambda wh: wh.analysis("idle_time", short_gap=1), "Did you mean short_gap_ns"),
        (lambda wh: wh.analysis("idle_time", short_gap_ns="soon"), "short_gap_ns.*soon"),
        (lambda wh: wh.analysis("events", ranks=[4]), "has no rank 4"),
        (lambda wh: wh.analysis("devices", steps=[1]), "not split by step"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(pristine, ask, message):
    with pytest.raises(TracelakeError, match=message):
        ask(tracelake.open(pristine))


def test_a_file_without_columns_may_require_what_the_run_lacks(with_files):
    header = "-- requires: dump\n-- stored: yes\n"
    wh = with_files({"a.v1.sql": f"{header}SELECT run, name FROM dump_records"})
    assert (wh.analysis("a").columns, wh.analysis("a").fetchall()) == (["run", "name"], [])
