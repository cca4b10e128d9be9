"""Odd ways to save a trace: each loads, or is named for what it is."""

import bz2
import errno
import gzip
import json
import lzma
import os
from unittest import mock

import pytest
import zstandard

import tracelake
from tests.support import cli, kernel, launch, load, rows, span, step, write_trace
from tracelake.intake import content, unpacking
from tracelake.intake.file_names import Evidence, rank_in

EVENTS = [step(1, 0, 9000), launch(1, 1000, 2000), kernel("k", 3000, 8000, correlation=1)]
WHOLE = json.dumps({"traceEvents": EVENTS}).encode()


def long_zstd(data):
    wide = zstandard.ZstdCompressionParameters(window_log=30)
    stream = zstandard.ZstdCompressor(compression_params=wide).compressobj()
    return stream.compress(data) + stream.flush()


def lines(end):
    return end.join(map(json.dumps, EVENTS))


SAVED = {
    "xz": lzma.compress(WHOLE),
    "bzip2": bz2.compress(WHOLE),
    "gzip twice": gzip.compress(gzip.compress(WHOLE)),
    "xz in gzip": gzip.compress(lzma.compress(WHOLE)),
    "zstd --long": long_zstd(WHOLE),
    "lines": lines("\n").encode(),
    "lines from Windows": (lines("\r\n") + "\r\n").encode("utf-16"),
    "lines that end in CR": lines("\r").encode(),
    "lines apart": ("\n" + lines("\n\n") + "\n\n").encode(),
}


def codes(warehouse):
    return rows(warehouse, "SELECT code, count FROM problems ORDER BY ALL")


@pytest.mark.parametrize("way", SAVED)
def test_it_gives_the_result_of_a_plain_file(way, tmp_path):
    (tmp_path / "trace").write_bytes(SAVED[way])
    warehouse = load(tmp_path / "trace", tmp_path)
    assert rows(warehouse, "SELECT step, duration_ns FROM gpu_events") == [(1, 5000)]
    assert codes(warehouse) == []


def test_lines_can_end_where_a_block_does(tmp_path, monkeypatch):
    line = json.dumps(span("cpu_op", "a", 0, 1000)).ljust(255) + "\n"
    (tmp_path / "trace").write_text(line * 600 + line[:50])
    monkeypatch.setattr(content, "BLOCK_BYTES", 1 << 12)
    warehouse = load(tmp_path / "trace", tmp_path)
    assert rows(warehouse, "SELECT count(*) FROM events") == [(600,)]
    assert codes(warehouse) == [("no_gpu_events", 1), ("truncated", 1)]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
            "git lfs pull",
        ),
        (SAVED["xz"][:40], "xz data ends early"),
        (SAVED["bzip2"][:20] + bytes(99), "bzip2 data is corrupt"),
    ],
    ids=["lfs", "xz", "bzip2"],
)
def test_it_is_named_for_what_it_is(data, words, tmp_path):
    (tmp_path / "trace.json").write_bytes(data)
    with pytest.raises(tracelake.TracelakeError, match=words):
        load(tmp_path / "trace.json", tmp_path)


@pytest.mark.parametrize(
    "opening", [b"", b'{"traceEvents":[', b'{"pg_config":{},"entries":[', b"log\n"]
)
def test_endless_blanks_are_refused_near_their_start(opening, tmp_path):
    (tmp_path / "trace_0.gz").write_bytes(
        gzip.compress(opening) + gzip.compress(b" " * 2**22) * 1000
    )
    with (
        content.Content(tmp_path / "trace_0.gz") as stream,
        pytest.raises(Exception, match="blanks"),
    ):
        stream.digest()
    assert stream.size < 8 * unpacking.BLOCK_BYTES
    with pytest.raises(tracelake.TracelakeError, match="blanks in a row"):
        load(tmp_path / "trace_0.gz", tmp_path)


@pytest.mark.parametrize("rank", [-1, 2**31 - 1, 10**30, "first"])
def test_an_absurd_rank_is_not_rank_0(rank, tmp_path):
    with pytest.raises(tracelake.TracelakeError, match="no job has the rank"):
        load(write_trace(tmp_path / "a.json", EVENTS, rank), tmp_path)
    warehouse = load(write_trace(tmp_path / "rank3.json", EVENTS, rank), tmp_path)
    assert rows(warehouse, "SELECT rank FROM traces") == [(3,)]
    assert codes(warehouse) == [("odd_rank", 1), ("rank_from_name", 1)]


@pytest.mark.parametrize("size", [-(2**31), 2**31 - 1, 10**30])
def test_an_absurd_group_size_is_counted_and_passed_over(size, tmp_path):
    facts = {
        "Collective name": "allreduce",
        "Group size": size,
        "In msg nelems": 8,
        "dtype": "Float",
    }
    events = [*EVENTS[:2], kernel("ncclKernel_AllReduce", 3000, 8000, correlation=1, **facts)]
    group = {"pg_name": "0", "pg_size": size, "ranks": []}
    stated = {"rank": 0, "world_size": size, "pg_config": [group]}
    result = cli(
        "analyze",
        write_trace(tmp_path / "a.json", events, distributedInfo=stated),
        "-w",
        tmp_path / "wh",
    )
    warehouse = tracelake.open(tmp_path / "wh")
    assert result.status == 0 and codes(warehouse) == [("odd_group_size", 1), ("odd_group_size", 2)]
    assert rows(warehouse, "SELECT group_size FROM collective_bandwidth") == [(None,)]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_that_cannot_lock_is_not_called_full(code, tmp_path):
    with mock.patch("fcntl.flock", side_effect=OSError(code, os.strerror(code))):
        result = cli("ingest", write_trace(tmp_path / "a.json", EVENTS), "-w", tmp_path / "wh")
    # Newer filelock makes do with a marker file where there is no such call.
    assert "cannot lock files" in result.err or (code == errno.ENOSYS and result.status == 0)


def test_metadata_that_nothing_reads_is_not_copied(tmp_path):
    load(write_trace(tmp_path / "a.json", EVENTS, HF_TOKEN="hf_secret"), tmp_path)
    warehouse = tracelake.open(tmp_path / "wh")
    assert rows(warehouse, "SELECT key FROM _metadata") == [("distributedInfo",)]


@pytest.mark.parametrize("path", ["et_1.json.bz2", "et_1.json.xz", "rank0.tar.xz!dump_1.gz"])
def test_an_ending_is_no_part_of_a_rank(path):
    assert rank_in(path, Evidence.TRAILING) == 1


def test_a_folder_with_a_colon_is_no_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_trace(tmp_path / "node1:/a.json", EVENTS)
    assert rows(load("node1:/a.json", tmp_path), "SELECT count(*) FROM gpu_events") == [(1,)]
