import gzip

import pytest

from tests.support import load
from tests.warehouse.jobs import job, message, problems, ranks, rows, trace


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "job"


@pytest.mark.parametrize(
    ("name", "stated", "option", "expected"),
    [
        ("rank3.json", 1, 2, (1, "metadata")),
        ("rank3.json", None, 2, (2, "option")),
        ("dp1_rank3.1700.json", None, None, (3, "file_name")),
        ("rank3_7.json", None, None, (3, "file_name")),
        ("rank-3.json", None, None, (3, "file_name")),
        ("rank_3!.json", None, None, (3, "file_name")),
        ("node_4000.17.json", None, None, (0, "assigned")),
        ("crank3.json", None, None, (0, "assigned")),
        ("rank3/trace.json", None, None, (0, "assigned")),
    ],
)
def test_metadata_then_option_then_name(folder, tmp_path, name, stated, option, expected):
    warehouse = load(trace(folder / name, stated), tmp_path, rank=option)
    assert rows(warehouse, "SELECT rank, rank_source FROM sources") == [expected]


def test_rankless_processes_are_numbered_by_host_then_pid(folder, tmp_path):
    trace(folder / "a", None, pid=5, host_name="n2")
    trace(folder / "b", None, pid=1000, host_name="n1")
    trace(folder / "c", None, pid=999, host_name="n1")
    trace(folder / "d", None, pid=999, host_name="n1", at=9000)
    assert ranks(load(folder, tmp_path)) == {"a": 2, "b": 1, "c": 0, "d": 0}


def test_a_replaced_lone_trace_is_still_rank_0(folder, tmp_path):
    load(trace(folder / "a", None, pid=1), tmp_path)
    assert ranks(load(trace(folder / "a", None, pid=22), tmp_path, run="job")) == {"a": 0}


def test_beside_ranked_traces_a_rankless_one_waits_for_a_rank(folder, tmp_path):
    rankless = trace(job(folder) / "a", None)
    assert problems(load(folder, tmp_path)) == [("a", "no_rank")]
    warehouse = load(rankless, tmp_path, run="job", rank=2)
    assert (ranks(warehouse)["a"], problems(warehouse)) == (2, [])


def test_identical_files_count_once_until_they_differ(folder, tmp_path):
    (folder / "a.gz").write_bytes(gzip.compress(trace(folder / "a").read_bytes()))
    warehouse = load(folder, tmp_path, strict=True)
    assert (ranks(warehouse), problems(warehouse)) == ({"a": 0}, [("a.gz", "duplicate")])
    trace(folder / "a", at=9000)
    assert ranks(load(folder, tmp_path, run="job")) == {"a": 0, "a.gz": 0}


def test_a_conflict_names_both_files_and_its_remedy_ends_it(folder, tmp_path):
    first, second = trace(folder / "a"), trace(folder / "b", length=99)
    warehouse = load(folder, tmp_path)
    assert problems(warehouse) == [("b", "rank_conflict")]
    assert f"{first} both claim rank 0" in message(warehouse, "rank_conflict")
    assert rows(warehouse, "SELECT duration_ns FROM events WHERE name = 'k'") == [(10,)]
    second.unlink()
    assert problems(load(folder, tmp_path)) == []


def test_a_whole_file_beats_its_cut_copy(folder, tmp_path):
    (folder / "a").write_bytes(trace(folder / "whole").read_bytes()[:-40])
    assert ranks(load(folder, tmp_path)) == {"whole": 0}


def test_absent_ranks_are_ranges(folder, tmp_path):
    for rank in (120, 121, 123):
        trace(folder / str(rank), distributedInfo={"rank": rank, "world_size": 128})
    warehouse = load(folder, tmp_path)
    assert "Ranks 0-119,122,124-127 of 128 are absent" in message(warehouse, "absent_ranks")
    assert rows(warehouse, "SELECT count FROM problems") == [(125,)]
