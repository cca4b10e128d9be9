import csv
import json

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import tracelake
from fixtures.serving_job import Server, decode, prefill
from tests.support import BASE_NS, FIXTURES, cli, kernel, load, load_ranks, records
from tracelake import TracelakeError
from tracelake.catalog.catalog import Catalog
from tracelake.outputs.bi.export import SUMMARIES
from tracelake.runtime import duck

FORMATS = ["parquet", "csv", "duckdb"]
FLAT = {pa.bool_(), pa.int32(), pa.int64(), pa.float64(), pa.string(), pa.timestamp("us")}
HUGE = 2**53 + 1


def read(folder, name, format_="parquet"):
    """A table's rows as a BI tool would find them, from its file or its folder."""
    if format_ == "duckdb":
        with duckdb.connect(folder / "tracelake.duckdb", read_only=True) as connection:
            return records(connection.table(name))
    paths = [*folder.glob(f"{name}.{format_}"), *folder.glob(f"{name}/*")]
    if format_ == "csv":
        return [row for path in paths for row in csv.DictReader(path.read_text().splitlines(True))]
    return pa.concat_tables(map(pq.read_table, paths)).to_pylist()


def with_sql(tmp_path, query):
    (tmp_path / "sql").mkdir(exist_ok=True)
    (tmp_path / "sql/mine.v1.sql").write_text(query)
    return load_ranks(tmp_path, [kernel("a", 0, 1)], sql_dir=tmp_path / "sql")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    load(FIXTURES / "simulated_gpu", root, run="gpu", labels={"batch": "32"})
    wh = load(FIXTURES / "dumps/skipped_same_shape/pickle", root, run="hang")
    result = cli("export", root / "bi", "-w", wh.path)
    assert "exported when named" in " ".join(result.err.split())
    assert {p.stem for p in (root / "bi").iterdir()} == {*SUMMARIES, "runs", "data_dictionary"}
    wh.export(root / "bi", names=["events", "dump_records", "critical_path", "sources"])
    return root / "bi"


def test_every_file_keeps_the_type_rules_and_reads_back(exported, subtests):
    described = read(exported, "data_dictionary")
    for path in exported.iterdir():
        with subtests.test(path.name):
            table, file = pq.read_table(path), pq.read_metadata(path)
            assert set(table.schema.types) <= FLAT
            assert pl.read_parquet(path).to_dicts() == table.to_pylist()
            groups = map(file.row_group, range(file.num_row_groups))
            assert all(group.column(0).compression == "SNAPPY" for group in groups)
            cells = [cell for row in table.to_pylist() for cell in row.values()]
            assert all(abs(cell) < 2**53 for cell in cells if isinstance(cell, int | float))
            if path.stem != "data_dictionary":
                rows = [row for row in described if row["name"] == path.stem]
                assert [row["column_name"] for row in rows] == table.column_names
                assert all(row["meaning"] for row in rows)
                assert "run" in table.column_names
                # A moment since 1970 would have been turned into text.
                texts = {row["column_name"] for row in rows if row["type"] == "VARCHAR"}
                assert path.stem == "runs" or not [name for name in texts if name.endswith("_ns")]
    assert {(row["run"], row["rank"]) for row in read(exported, "events")} == {
        ("gpu", rank) for rank in range(4)
    }
    stamp = next(row for row in described if row["name"] == "steps")
    assert (stamp["version"], len(stamp["fingerprint"])) == (2, 16)


def test_the_run_summary_has_a_row_for_each_run(exported):
    gpu, hang = read(exported, "run_summary")
    assert (gpu["verdict"], gpu["bound_by"], gpu["steps"]) == ("straggler", "gpu_compute", 4)
    assert json.loads(gpu["labels"]) == {"batch": "32"}
    assert sum(v for k, v in gpu.items() if k.startswith("path_")) == pytest.approx(1)
    typical = sorted(s["duration_ns"] for s in read(exported, "job_steps") if s["is_typical"])
    assert gpu["step_ns"] == pytest.approx((typical[1] + typical[2]) / 2, abs=1)
    assert (hang["verdict"], hang["severity"], hang["step_ns"]) == ("hang", "critical", None)
    assert hang["hang_verdict"] == read(exported, "hang_verdicts")[0]["verdict"]


def test_moments_count_from_the_start_of_their_run(tmp_path):
    load_ranks(tmp_path, [kernel("a", 1_001, 2_000), kernel("b", 3_000, 4_000)], run="early")
    wh = load_ranks(tmp_path, [kernel("c", 9_000, 9_500)], run="late")
    wh.export(tmp_path / "bi", names=["events"])
    times = {r["name"]: (r["start_ns"], r["end_ns"]) for r in read(tmp_path / "bi", "events")}
    assert times == {"a": (0, 999), "b": (1_999, 2_999), "c": (0, 500)}
    assert read(tmp_path / "bi", "runs")[0]["start_ns"] == str(BASE_NS + 1_001)


def test_unusual_types_become_plain_ones(tmp_path):
    cases = {
        "sum(7::BIGINT)": (pa.int64(), 7),
        "1::UTINYINT": (pa.int32(), 1),
        "1.5": (pa.float64(), 1.5),
        "'inf'::DOUBLE": (pa.float64(), None),
        "{'a': [1]}": (pa.string(), '{"a":[1]}'),
        "INTERVAL 1 DAY": (pa.string(), "1 day"),
        f"{2**53 - 1}": (pa.int64(), 2**53 - 1),
        f"-{HUGE}": (pa.string(), f"-{HUGE}"),
        f"{2**64 - 1}::UBIGINT": (pa.string(), str(2**64 - 1)),
        f"{10**30 + 1}::DECIMAL(38, 0)": (pa.string(), str(10**30 + 1)),
        "NULL::TIMESTAMP_NS": (pa.timestamp("us"), None),
        "NULL::TIMESTAMPTZ": (pa.timestamp("us"), None),
    }
    wh = with_sql(tmp_path, "SELECT " + ", ".join(f"{c} AS c{i}" for i, c in enumerate(cases)))
    wh.export(tmp_path / "bi", names="mine")
    table = pq.read_table(tmp_path / "bi/mine.parquet")
    assert [(column.type, column[0].as_py()) for column in table.columns] == list(cases.values())


def test_csv_cells_stay_text(tmp_path):
    names = ["=1+1", " @x", "-2+3", "\tx", "-5", 'a,"b"\nc']
    wh = with_sql(tmp_path, f'SELECT unnest({duck.literal(names)}) AS "=n", -1 AS i')
    wh.export(tmp_path / "bi", names=["mine"], format="csv")
    path = tmp_path / "bi/mine.csv"
    expected = {"'=n": ["'=1+1", "' @x", "'-2+3", "'\tx", "-5", 'a,"b"\nc'], "i": [-1] * 6}
    assert pl.read_csv(path).to_dict(as_series=False) == expected
    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
    assert pyarrow.csv.read_csv(path, parse_options=options).to_pydict() == expected


@pytest.mark.parametrize("format_", FORMATS)
def test_runs_are_added_and_replaced_and_never_repeat(tmp_path, format_):
    folder = tmp_path / "bi"

    def ingest(run, name, correlation):
        return load_ranks(tmp_path, [kernel(name, 0, 1, correlation=correlation)], run=run)

    def export(wh, run=None):
        wh.export(folder, names=["events"], format=format_, run=run)
        rows = read(folder, "events", format_)
        return sorted((row["run"], row["name"], str(row["correlation"])) for row in rows)

    mon, tue, wed = ("mon", "a", "1"), ("tue", 'b,"\n', "2"), ("wed", "c", "3")
    ingest("mon", "a", 1)
    assert export(ingest("tue", tue[1], 2)) == [mon, tue]
    before = {(p.stat().st_ino, p.read_bytes()) for p in folder.glob("events.*")}
    wh = ingest("wed", "c", 3)
    assert export(wh, "wed") == [mon, tue, wed]
    assert before <= {(p.stat().st_ino, p.read_bytes()) for p in folder.glob("events/*")}
    assert export(wh, "mon") == export(wh, "wed") == [mon, tue, wed]
    # One large id makes the column text for every run, and it stays so.
    thu = ("thu", "d", str(HUGE))
    assert export(ingest("thu", "d", HUGE), "thu") == [mon, thu, tue, wed]
    assert export(wh, "mon") == [mon, thu, tue, wed]
    wh.drop("tue")
    assert export(wh) == ([mon, thu, wed] if format_ == "duckdb" else [mon, thu, tue, wed])
    assert {row["name"] for row in read(folder, "data_dictionary", format_)} == {"runs", "events"}


def test_a_run_is_not_added_to_another_version_of_an_analysis(tmp_path):
    with_sql(tmp_path, "SELECT run, 1 AS n FROM runs").export(tmp_path / "bi", names=["mine"])
    (tmp_path / "sql/mine.v2.sql").write_text("SELECT run, 2 AS n FROM runs")
    wh = tracelake.open(tmp_path / "wh", sql_dir=tmp_path / "sql")
    with pytest.raises(TracelakeError, match="another version"):
        wh.export(tmp_path / "bi", names=["mine"], run="job")
    assert read(tmp_path / "bi", "mine") == [{"run": "job", "n": 1}]


@pytest.mark.parametrize("format_", FORMATS)
def test_a_failure_while_writing_leaves_the_earlier_export_whole(tmp_path, format_):
    folder = tmp_path / "bi"
    with_sql(tmp_path, "SELECT 'old' AS n").export(folder, names=["mine"], format=format_)
    files = set(folder.iterdir())
    wh = with_sql(tmp_path, "SELECT if(i < 5000, 'new', error('cut')) AS n FROM range(5001) t(i)")
    with pytest.raises(TracelakeError, match="cut"):
        wh.export(folder, names=["mine"], format=format_)
    assert set(folder.iterdir()) == files
    assert read(folder, "mine", format_) == [{"n": "old"}]


def test_the_duckdb_file_keeps_the_storage_format_of_version_1(tmp_path):
    wh = load_ranks(tmp_path, [kernel("a", 0, 1)])
    for run in (None, "job"):
        [path] = wh.export(tmp_path / "bi", names=["events"], format="duckdb", run=run)
        # The header's magic bytes, then the storage version that DuckDB 1.0 and 1.1 require.
        assert path.read_bytes()[8:20] == b"DUCK" + (64).to_bytes(8, "little")


def test_bad_requests_write_nothing(tmp_path):
    wh = load_ranks(tmp_path, [kernel("a", 0, 1)])
    for options, message in [
        ({"format": "xlsx"}, "Choose parquet, csv, duckdb"),
        ({"run": "absent"}, "no run named"),
        ({"names": ["stepz"]}, "Did you mean steps"),
    ]:
        with pytest.raises(TracelakeError, match=message):
            wh.export(tmp_path / "bi", **options)
    assert not (tmp_path / "bi").exists()


@pytest.mark.parametrize("format_", FORMATS)
def test_a_series_from_before_an_upgrade_goes_on(format_, tmp_path, monkeypatch):
    def export(run):
        warehouse = load(FIXTURES / "quirks/baseline", tmp_path, run=run)
        warehouse.export(tmp_path / "bi", names=["steps"], format=format_, run=run)

    with monkeypatch.context() as earlier:
        get = Catalog.get
        earlier.setattr(Catalog, "get", lambda c, n: get(c, "steps_v1" if n == "steps" else n))
        export("mon")
    export("tue")
    found = read(tmp_path / "bi", "steps", format_)
    assert {row["run"] for row in found} == {"mon", "tue"} and "phase" not in found[0]


@pytest.mark.parametrize("format_", FORMATS)
def test_tables_left_with_an_older_state_of_a_run_are_named(format_, tmp_path):
    def export(*names):
        options = "--format", format_, "--run", "job", "-w", wh.path
        return cli("export", tmp_path / "bi", *names, *options).err

    wh = load_ranks(tmp_path, [kernel("a", 50, 60)])
    assert "warning" not in export("events") + export("steps")
    load_ranks(tmp_path, [kernel("a", 50, 60)], [kernel("b", 0, 1)])
    assert "since it was exported to events, so" in " ".join(export("steps").split())


def test_a_server_is_exported_by_phase(tmp_path):
    wh = load(Server((*[prefill(2048)] * 3, *[decode(30)] * 3)).write(tmp_path / "job"), tmp_path)
    whole = cli("export", tmp_path / "all", "run_summary", "-w", wh.path)
    assert "are of prefill" in " ".join(whole.err.split())
    one = cli("export", tmp_path / "one", "run_summary", "--phase", "decode", "-w", wh.path)
    assert "warning" not in one.err
    assert [row["phase"] for row in read(tmp_path / "one", "run_summary")] == ["decode"]
    caveats = {row["name"]: row["caveats"] for row in read(tmp_path / "one", "data_dictionary")}
    assert caveats["run_summary"].startswith("Last exported for the phase decode only.")
    assert "sum to 1" in caveats["run_summary"]
