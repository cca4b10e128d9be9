"""Inputs, outputs and warehouses in object storage."""

import gzip
import json
import shutil
import sys
from unittest import mock

import distributed
import duckdb
import fsspec
import pytest
import s3fs

import tracelake
from fixtures.jax_job import write_archives
from fixtures.xplane_job import Profile
from tests.intake.test_nsight import simulated
from tests.runtime.s3_server import KEY, READER, SECRET, Server
from tests.support import FIXTURES, cli, load, rows, step


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not on the path")
    started = Server(tmp_path_factory.mktemp("s3"))
    try:
        started.start()
        traces = {f"jobs/gpu/{p.name}": p.read_bytes() for p in FIXTURES.glob("simulated_gpu/*")}
        started.patiently(lambda: started.files.pipe(traces))
        yield started
    finally:
        started.stop()


@pytest.fixture
def s3(server, monkeypatch, tmp_path):
    settings = {"ENDPOINT_URL": server.endpoint, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}
    settings |= {"EC2_METADATA_DISABLED": "true", "MAX_ATTEMPTS": "1", "CONFIG_FILE": "absent"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    s3fs.S3FileSystem.clear_instance_cache()
    return server.files


@pytest.fixture
def fetches(monkeypatch):
    """The objects asked for, and a hook that runs before each."""
    seen, real = mock.Mock(), s3fs.S3FileSystem._call_s3

    async def call(self, method, *arguments, **options):
        if method == "get_object":
            seen(options["Key"])
        return await real(self, method, *arguments, **options)

    monkeypatch.setattr(s3fs.S3FileSystem, "_call_s3", call)
    return seen


def without_report(printed):
    return printed.out.partition("Report:")[0]


def test_a_prefix_gives_the_local_answers_and_is_fetched_once(s3, fetches, tmp_path):
    s3.pipe("jobs/gpu/notes.txt", b"not a trace")
    local = cli("analyze", FIXTURES / "simulated_gpu", "--run", "gpu", "-w", "local")
    remote = cli("analyze", "s3://jobs/gpu/")
    assert without_report(remote) == without_report(local) and "Rank 2" in remote.out
    assert "note: notes.txt: Skipped" in remote.err and fetches.call_count == 5
    assert "nothing new" in cli("analyze", "s3://jobs/gpu").err and fetches.call_count == 5
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(SECRET.encode() in content for content in stored)


def test_workers_of_a_cluster_fetch_for_themselves(s3, fetches, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, **options) as local:
        summary = load("s3://jobs/gpu", tmp_path, scheduler=local.scheduler_address).summary()
    assert summary == load(FIXTURES / "simulated_gpu", tmp_path / "local", run="gpu").summary()
    assert fetches.call_count == 0


def test_every_kind_of_file_is_read_there_as_here(s3, tmp_path):
    folder = tmp_path / "kinds"
    for name in ("dumps/cascade/pickle", "logs", "execution/et_cpu_gloo_2rank"):
        shutil.copytree(FIXTURES / name, folder / name.partition("/")[0])
    write_archives(folder / "jax")
    Profile().write(folder / "xplane")
    shutil.make_archive(folder / "packed/job", "gztar", FIXTURES / "simulated_gpu")
    s3.put(str(folder), "jobs/kinds", recursive=True)
    held = "SELECT run, rank, format, row_count FROM sources ORDER BY ALL"
    for kind in folder.iterdir():
        here, there = (
            load(kind, tmp_path / "a"),
            load(f"s3://jobs/kinds/{kind.name}", tmp_path / "b"),
        )
    assert rows(there, held) == rows(here, held) and len(there.runs().fetchall()) == 6


def test_a_pattern_and_a_changed_object(s3, tmp_path):
    for number in (1, 2):
        s3.pipe(
            {
                f"jobs/glob/{name}": tiny(rank, number)
                for rank, name in enumerate(("a/x.gz", "b/x.gz", "b/y"))
            }
        )
        warehouse = load("s3://jobs/glob/*/*.gz", tmp_path, run="job")
        assert rows(warehouse, "SELECT rank, step FROM steps ORDER BY 1") == [
            (0, number),
            (1, number),
        ]


@pytest.mark.parametrize("name", ["job[1]", "llama::eval", "lr=3e-4&bs=32"])
def test_an_odd_prefix_means_itself(name, s3, tmp_path):
    s3.pipe_file("jobs/odd/job1/x.gz", tiny(0))
    s3.pipe_file(f"jobs/odd/{name}/x.gz", tiny(5))
    assert rows(load(f"s3://jobs/odd/{name}/", tmp_path), "SELECT rank FROM steps") == [(5,)]


def test_problems_know_what_else_is_there(s3, tmp_path):
    export = simulated(tmp_path / "a.sqlite").read_bytes()
    s3.pipe({"jobs/ns/a.sqlite": export, "jobs/ns/a.nsys-rep": b"x", "jobs/ns/b.nsys-rep": b"x"})
    errors = "SELECT parse_filename(path) FROM problems WHERE severity = 'error'"
    for place in ("s3://jobs/ns", "s3://jobs/ns/a*"):
        assert rows(load(place, tmp_path, run="job"), errors) == [("b.nsys-rep",)]


def test_the_next_export_mends_one_that_was_cut_short(s3, monkeypatch, tmp_path):
    for run in "abc":
        warehouse = load(FIXTURES / "no_steps", tmp_path, run=run)
    warehouse.export("s3://jobs/cut", names=["steps"])
    with monkeypatch.context() as patch, pytest.raises(tracelake.TracelakeError):
        service, _ = fsspec.url_to_fs("s3://jobs")
        patch.setattr(service, "rm_file", mock.Mock(side_effect=ConnectionError))
        warehouse.export("s3://jobs/cut", names=["steps"], run="a")
    warehouse.export("s3://jobs/cut", names=["steps"], run="b")
    s3.get("jobs/cut", str(tmp_path / "cut"), recursive=True)
    found = duckdb.sql("SELECT run FROM 'cut/steps/*.parquet' ORDER BY 1").fetchall()
    assert found == [("a",), ("b",), ("c",)]


def tiny(rank, number=1):
    trace = {"distributedInfo": {"rank": rank}, "traceEvents": [step(number, 0, 1000)]}
    return gzip.compress(json.dumps(trace).encode(), mtime=0)


def test_results_are_written_there_and_runs_are_added(s3, tmp_path):
    s3.pipe("jobs/out/mine.csv", b"kept")
    for run, names in (("a", None), ("b", "b")):
        warehouse = load(FIXTURES / "no_steps", tmp_path, run=run)
        written = warehouse.export("s3://jobs/out", names=["steps"], run=names)
    assert "s3://jobs/out/steps/b.parquet" in written
    s3.get("jobs/out", str(tmp_path / "out"), recursive=True)
    assert duckdb.sql("SELECT run FROM 'out/steps/*.parquet' ORDER BY 1").fetchall() == [
        ("a",),
        ("b",),
    ]
    assert not s3.exists("jobs/out/steps.parquet") and s3.cat("jobs/out/mine.csv") == b"kept"
    printed = cli("report", "-w", warehouse.path, "-o", "s3://jobs/out/r.html")
    assert printed.out == "Report: s3://jobs/out/r.html\n" and b"<html" in s3.cat("jobs/out/r.html")
    assert not list(tmp_path.glob("s3*"))


def test_a_warehouse_copied_there_is_read_only(s3, fetches, tmp_path):
    local = load(FIXTURES / "simulated_gpu", tmp_path)
    s3.put(str(local.path), "jobs/shared/wh", recursive=True)
    remote = tracelake.open("s3://jobs/shared/wh")
    assert rows(remote, "SELECT run FROM runs") == [("simulated_gpu",)] and fetches.call_count == 2
    assert remote.summary() == local.summary() and remote.check().fetchall() == []
    with pytest.raises(tracelake.TracelakeError, match="read-only"):
        remote.drop("simulated_gpu")
    with pytest.raises(tracelake.TracelakeError, match="inside the warehouse"):
        remote.export("s3://jobs/shared/wh/tables")
    with pytest.raises(tracelake.TracelakeError, match="No object"):
        load("s3://jobs/shared", tmp_path)
    s3.pipe(s3.find("jobs/shared/wh/tables/events")[0], b"spoiled")
    shutil.rmtree(tmp_path / "cache")
    assert remote.check().select("fault").fetchall() == [("corrupt",)]
    assert "is damaged" in cli("sql", "FROM events", "-w", "s3://jobs/shared/wh").err


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (["ingest", "s3://absent/x"], {}, "the bucket absent"),
        (["ingest", "s3://jobs/absent"], {}, "No object is at or below s3://jobs/absent"),
        (["runs", "-w", "s3://jobs/absent"], {}, "no warehouse at s3://jobs/absent"),
        (
            ["ingest", "s3://jobs/gpu"],
            {"SECRET_ACCESS_KEY": "wrong-secret"},
            "No permission to read",
        ),
        (
            ["export", "s3://jobs/x", "runs", "-w", "wh"],
            {"ACCESS_KEY_ID": READER},
            "No permission to write",
        ),
    ],
)
def test_a_refusal_names_what_is_missing(s3, arguments, settings, words, monkeypatch, tmp_path):
    load(FIXTURES / "no_steps", tmp_path)
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    result = cli(*arguments)
    assert result.status == 2 and words in result.err and "secret" not in result.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([FIXTURES / "no_steps", "-w", "s3://jobs/wh"], "s3://jobs/wh cannot be written"),
        (["s3://key:secret/x@jobs/a"], "credential"),
        (["az://jobs/a?sig=secret"], "credential"),
        (["s3://"], "names no bucket"),
        (["ftp://127.0.0.1/a"], "Cannot read ftp:// URLs"),
        (["gs://jobs/a"], "pip install '.[gcs]'"),
        (["az://jobs/a"], "pip install '.[azure]'"),
    ],
)
def test_what_is_refused_before_any_request(arguments, words, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in ("gcsfs", "adlfs"):
        monkeypatch.setitem(sys.modules, module, None)
    result = cli("ingest", *arguments)
    assert result.status == 2 and words in result.err and "secret" not in result.err
    assert list(tmp_path.iterdir()) == []


def test_over_a_thousand_objects_and_a_server_that_stops(s3, server, fetches, tmp_path):
    # A listing's first page ends at 1,000 objects, and so among the traces.
    s3.pipe({f"jobs/many/other{number}": b"x" for number in range(950)})
    s3.pipe({f"jobs/many/rank{rank}.json.gz": tiny(rank) for rank in range(100)})
    command = "ingest", "s3://jobs/many", "--prefix", "rank"
    fetches.side_effect = lambda _: fetches.call_count == 70 and server.stop()
    result = cli(*command)
    assert result.status == 2 and "did not answer" in result.err
    fetches.side_effect = None
    server.start()
    fetches.reset_mock()
    assert cli(*command).status == 0 and fetches.call_count < 40
    warehouse = tracelake.open()
    assert rows(warehouse, "SELECT count(*), count(DISTINCT rank) FROM sources") == [(100, 100)]
    assert rows(warehouse, "FROM problems WHERE severity = 'error'") == []
