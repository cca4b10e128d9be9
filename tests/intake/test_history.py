import pytest

from tests.support import cli, load
from tests.warehouse.jobs import job, problems, rows, trace, watching_reads
from tracelake import TracelakeError

RUNS = "SELECT run, sources FROM runs ORDER BY run"
BUSY = "SELECT run, rank, busy_ns FROM temporal_breakdown ORDER BY ALL"


@pytest.fixture
def folder(tmp_path):
    load(job(tmp_path / "job"), tmp_path)
    return tmp_path / "job"


def test_a_second_ingest_reads_and_writes_nothing(folder, tmp_path):
    manifest = tmp_path / "wh" / "manifest.json"
    before = manifest.stat().st_mtime_ns, manifest.read_bytes()
    with watching_reads() as read:
        load(folder, tmp_path)
        assert (manifest.stat().st_mtime_ns, manifest.read_bytes()) == before
        (folder / "rank0.json").touch()
        assert rows(load(folder, tmp_path), RUNS) == [("job", 2)]
    assert read == []


def test_new_files_extend_the_run(folder, tmp_path):
    trace(folder / "rank2.json", 2)
    with watching_reads() as read:
        assert rows(load(folder, tmp_path), RUNS) == [("job", 3)]
    assert read == ["rank2.json"]


def test_changed_or_gone_files_and_other_places_make_new_runs(folder, tmp_path):
    trace(folder / "rank0.json", length=20)
    assert "new run, job-2" in cli("ingest", folder, "-w", tmp_path / "wh").err
    (folder / "rank1.json").unlink()
    load(folder, tmp_path)
    load(job(tmp_path / "other" / "job", 3), tmp_path)
    warehouse = load(folder, tmp_path)
    assert rows(warehouse, RUNS) == [("job", 2), ("job-2", 2), ("job-3", 1), ("job-4", 3)]
    assert rows(warehouse, BUSY)[:3] == [("job", 0, 10), ("job", 1, 10), ("job-2", 0, 20)]


def test_an_explicit_run_replaces_a_source_and_its_results(folder, tmp_path):
    warehouse = load(folder, tmp_path)
    assert rows(warehouse, BUSY) == [("job", 0, 10), ("job", 1, 10)]
    assert list(warehouse.path.glob("derived/*/*.parquet"))
    load(trace(folder / "rank0.json", length=20), tmp_path, run="job")
    assert not list(warehouse.path.glob("derived/*/*.parquet"))
    assert rows(warehouse, BUSY) == [("job", 0, 20), ("job", 1, 10)]


def test_a_bad_replacement_costs_nothing(folder, tmp_path):
    (folder / "rank0.json").write_text("")
    warehouse = load(folder, tmp_path, run="job")
    assert problems(warehouse) == [("rank0.json", "not_replaced")]
    assert rows(warehouse, BUSY) == [("job", 0, 10), ("job", 1, 10)]
    assert problems(load(job(folder), tmp_path, run="job")) == []


@pytest.mark.parametrize(("name", "run"), [("my job (2)", "my-job-2"), ("..é", "run")])
def test_the_default_name_is_made_safe(tmp_path, name, run):
    assert rows(load(job(tmp_path / name, 1), tmp_path), RUNS) == [(run, 1)]


@pytest.mark.parametrize("run", ["../x", "a/b", "", "it's", "a\n", "x" * 201, "JOB"])
def test_bad_run_names_are_refused(folder, tmp_path, run):
    with pytest.raises(TracelakeError, match=r"cannot name a run|only in case"):
        load(folder, tmp_path, run=run)
