import errno
import gzip
import io
from pathlib import Path

import zstandard

from tests.support import cli, load
from tests.warehouse.jobs import job, problems, ranks, trace


def test_content_decides_and_not_the_name(tmp_path):
    folder = tmp_path / "job"
    forms = {"a.log": bytes, "b.json": gzip.compress, "c.gz": zstandard.compress, "d.zip": bytes}
    for rank, (name, encode) in enumerate(forms.items()):
        path = trace(folder / name, rank)
        path.write_bytes(encode(path.read_bytes()))
    others = {
        "config.json": '{"lr": 0.1}',
        "list.json": "[1, 2]",
        "linked.json": '{"schema": "1.1.1-chakra.0.0.4", "nodes": [{"inclusive_dur": 1}]}',
        "script.py": 'print({"traceEvents": [{"ph": "X"}]})',
    }
    for name, text in others.items():
        (folder / name).write_text(text)
    warehouse = load(folder, tmp_path, strict=True)
    assert ranks(warehouse) == {"a.log": 0, "b.json": 1, "c.gz": 2, "d.zip": 3}
    assert problems(warehouse) == [(name, "skipped") for name in sorted(others)]


def test_a_tmp_file_is_loaded_only_when_named(tmp_path):
    leftover = trace(job(tmp_path / "job") / "rank2.json.tmp", 2)
    assert problems(load(tmp_path / "job", tmp_path)) == [(leftover.name, "unfinished_export")]
    assert ranks(load(leftover, tmp_path, run="job"))[leftover.name] == 2


def test_strict_exits_1_each_time_and_still_loads_the_rest(tmp_path):
    (job(tmp_path / "job") / "rank2.json").touch()
    command = "ingest", tmp_path / "job", "-w", tmp_path / "wh"
    assert [cli(*command, "--strict").status for _ in range(2)] == [1, 1]
    result = cli(*command)
    assert result.status == 0
    assert "2 files already loaded" in result.err


def test_a_read_error_is_blamed_on_its_file_and_tried_again(tmp_path, monkeypatch):
    class Failing(io.BytesIO):
        def read(self, *_):
            raise OSError(errno.EIO, "Input/output error")

    bad, open_ = job(tmp_path / "job") / "rank1.json", Path.open
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda p, *a, **k: Failing() if p == bad else open_(p, *a, **k))
        assert problems(load(bad.parent, tmp_path)) == [("rank1.json", "unreadable_file")]
    assert ranks(load(bad.parent, tmp_path)) == {"rank0.json": 0, "rank1.json": 1}
