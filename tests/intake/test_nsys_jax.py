"""Reading simulated nsys-jax archives: layouts, damage, limits and HLO."""

import lzma
import shutil

import pyarrow.parquet as pq
import pytest

from fixtures.jax_job import SECRET, combine, read_zip, write_archives, write_zip
from tests.support import FIXTURES, load
from tracelake.intake import limits
from tracelake.intake.formats.hlo import MESSAGES, Program

EVENTS = "SELECT * EXCLUDE (run, trace_id) FROM events WHERE run = $run ORDER BY rank, event_id"
PROJECTION = "nvtx_gpu_proj_trace/trace.parquet"
HLO = "dump/module_0007.jit_step.sm_8.0_gpu_after_optimizations.hlo.pb.xz"


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    return sorted(write_archives(tmp_path_factory.mktemp("jax"), devices_per_process=2).iterdir())


@pytest.fixture(scope="module")
def warehouse(archives, tmp_path_factory):
    return load(archives, tmp_path_factory.mktemp("loaded"), run="old")


def problems(wh):
    return wh.sql(
        "SELECT parse_filename(path), code FROM problems WHERE path IS NOT NULL"
    ).fetchall()


def test_each_device_is_a_rank(warehouse):
    found = warehouse.sql(
        "SELECT rank, format, host, pid FROM sources WHERE run = 'old' ORDER BY 1"
    )
    pids = ["1000", "1000", "2000", "2000"]
    assert found.fetchall() == [(r, "nsys_jax", "simulated-host", pids[r]) for r in range(4)]
    assert problems(warehouse) == []


@pytest.mark.parametrize(("layout", "is_combined"), [("new", False), ("old", True), ("new", True)])
def test_every_layout_gives_the_same_events(warehouse, tmp_path, layout, is_combined):
    source = write_archives(tmp_path / "job", layout=layout, devices_per_process=2)
    if is_combined:
        source = combine(sorted(source.iterdir()), tmp_path / "all.zip")
    found = load(source, tmp_path, run="other").sql(EVENTS, run="other").fetchall()
    assert found == warehouse.sql(EVENTS, run="old").fetchall()
    assert len(found) == 4 * 5 * (2 + 2 * 5) + 2 * 6


def test_the_environment_is_nowhere_in_the_warehouse(archives, warehouse):
    assert SECRET.encode() in read_zip(archives[0])["system-metadata.parquet"]
    files = [path for path in warehouse.path.rglob("*") if path.is_file()]
    tables = [str(pq.ParquetFile(p).read().to_pylist()) for p in files if p.suffix == ".parquet"]
    assert any("simulated-host" in text for text in tables)
    assert not any(SECRET in text for text in tables)
    assert not any(SECRET.encode() in path.read_bytes() for path in files)


def test_each_damaged_archive_is_one_problem_and_the_others_load(archives, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1 << 20)
    whole, members = archives[0].read_bytes(), read_zip(archives[0])
    changes = {
        "parquet": {PROJECTION: b"PAR1 not really"},
        "columns": {PROJECTION: members["device-metadata.parquet"]},
        "xz": {HLO: members[HLO][:-30]},
        "hlo": {HLO: lzma.compress(b"\xff" * 20)},
        "huge": {"report_nvtx_pushpop_trace.csv.xz": lzma.compress(bytes(16 << 20), preset=0)},
    }
    for name, change in changes.items():
        write_zip(tmp_path / f"job/{name}.zip", members | change)
    (tmp_path / "job/cut.zip").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "job/flipped.zip").write_bytes(whole[:200] + bytes(50) + whole[250:])
    shutil.copy(archives[1], tmp_path / "job")
    wh = load(tmp_path / "job", tmp_path)
    expected = {f"{name}.zip": "corrupt_archive" for name in [*changes, "cut", "flipped"]}
    assert sorted(problems(wh)) == sorted((expected | {"huge.zip": "over_limit"}).items())
    assert wh.sql("SELECT DISTINCT rank FROM events ORDER BY 1").fetchall() == [(2,), (3,)]


def test_an_archive_with_only_its_projection_says_what_it_lacks(tmp_path):
    without = ("dump", "report", "thread", "system", "device")
    job = write_archives(tmp_path / "job", layout="new", is_cut=True, without=without)
    wh = load(job / "process0.zip", tmp_path)
    assert {code for _, code in problems(wh)} == {"no_hlo", "no_launch", "cut_execution"}
    found = wh.sql("SELECT collective, message_bytes, count(*) FROM xla_thunks GROUP BY ALL")
    assert set(found.fetchall()) == {
        (None, None, 15),
        ("all-reduce", None, 5),
        ("reduce-scatter", None, 5),
    }


def array(*dimensions, element_type=11, memory_space=0):
    layout = {"memory_space": memory_space}
    return {"element_type": element_type, "dimensions": dimensions, "layout": layout}


def wrapped(opcode, *operands, **fields):
    """What is found in a fusion around one instruction, and any unknown element types."""
    inner = [{"id": number, "shape": shape} for number, shape in enumerate(operands)]
    inner.append({"id": 99, "opcode": opcode, "operands": range(len(operands)), **fields})
    outer = {"name": "outer", "opcode": "fusion", "called": [1]}
    computations = [{"id": 1, "instructions": inner}, {"id": 2, "instructions": [outer]}]
    program = Program(MESSAGES["Hlo"](module={"computations": computations}).SerializeToString())
    return program.transfers({"outer"}).get("outer"), program.unknown_types


IOTA = {"count": 3, "size": 2, "dimensions": [2, 3], "order": [1, 0]}
MESH = {"mesh": {"axes": [{"size": 2}, {"size": 3}]}, "references": [{"index": 0}]}


@pytest.mark.parametrize("form", [{"iota": IOTA}, {"devices": {"iota": IOTA}}, {"mesh_axes": MESH}])
def test_compact_replica_groups_are_spelled_out(form):
    found, _ = wrapped("all-gather-start", array(5), array(3, element_type=21), **form)
    assert found.groups == [[0, 3], [1, 4], [2, 5]]
    assert (found.message_bytes, found.buffer_bytes, found.group_size) == (22, 44, 2)


def test_an_unknown_element_type_has_no_size():
    found, unknown = wrapped("collective-permute", array(5, element_type=77))
    assert (found.message_bytes, found.group_size, unknown) == (None, 2, {77})


def test_only_slices_that_cross_to_the_host_are_offloads():
    on_host = array(100, memory_space=5)
    fetch, _ = wrapped("dynamic-slice", on_host, shape=array(10))
    store, _ = wrapped("dynamic-update-slice", on_host, array(20), shape=on_host)
    assert (fetch.collective, fetch.message_bytes) == ("host-to-device", 40)
    assert (store.collective, store.message_bytes) == ("device-to-host", 80)
    assert wrapped("dynamic-slice", array(100), shape=array(10))[0] is None


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    root = tmp_path_factory.mktemp("both")
    shutil.copytree(FIXTURES / "releases/format_1/warehouse", root / "wh")
    return load(write_archives(root / "jax"), root)


@pytest.mark.parametrize(
    "name", ["steps", "host_events", "gpu_events", "critical_path", "findings", "xla_modules"]
)
def test_derived_steps_answer_as_the_stored_markers_of_format_1_do(both, name):
    own = "run|trace_id|event_id|parent_id|launch_id|op_id|advice|evidence_sql"
    columns = f"COLUMNS(lambda c: NOT regexp_full_match(c, '{own}'))"
    new, old = (
        both.analysis(name, run=run).select(columns).order("ALL").fetchall()
        for run in ("jax", "simulated_jax")
    )
    assert new == old != []


def test_no_step_marker_is_invented(warehouse):
    assert warehouse.sql("FROM events WHERE category = 'user_annotation'").fetchall() == []


def test_the_groups_tell_of_an_absent_last_archive(tmp_path):
    first, *_ = sorted(write_archives(tmp_path / "job", devices_per_process=2).iterdir())
    [(message,)] = load(first, tmp_path).sql("SELECT message FROM problems").fetchall()
    assert message.startswith("Ranks 2-3 of 4 are absent")


def test_real_custom_calls_are_products(corpus, tmp_path):
    archive = corpus / "public/nsight/nsys_jax_pax_fsdp4/pax_fsdp4_4proc_proc0.zip"
    calls = "FROM gpu_events WHERE step = 3 AND name LIKE 'custom-call%'"
    found = load(archive, tmp_path).sql(f"SELECT family, count(*) {calls} GROUP BY 1")
    assert found.fetchall() == [("gemm", 174)]
