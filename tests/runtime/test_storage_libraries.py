"""Where the libraries of GCS and Azure differ from that of S3, which has a server to test on."""

import gzip
import json
import logging
import zlib
from pathlib import Path

import fsspec
import pytest

from tests.support import cli, load, rows, step

ENCODINGS = {
    "gs": {"contentEncoding": "gzip"},
    "az": {"content_settings": {"content_encoding": "gzip"}},
}
# Larger than a reader's block, as it must be for a part to differ from the whole.
TRACE = {"traceEvents": [step(n, n, n + 1) | {"args": {"a": "x" * 300_000}} for n in range(9)]}
PACKED = gzip.compress(json.dumps(TRACE).encode())


class OneObject:
    """Imitates them for a gzip-encoded object: every response is unpacked on its own."""

    def __init__(self, scheme, packed):
        self._scheme, self._packed = scheme, packed

    def invalidate_cache(self):
        pass

    def info(self, _path):
        return {"type": "file", "size": len(self._packed), "etag": "1", **ENCODINGS[self._scheme]}

    def find(self, path, detail):
        name = "jobs/a/trace.json"
        return [name] if (self._scheme, path) == ("az", name) else {name: self.info(name)}

    def cat_file(self, _path, start=None, end=None):
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(self._packed[start:end])

    def get_file(self, path, copy, **_options):
        Path(copy).write_bytes(self.cat_file(path))


def serve(monkeypatch, scheme, packed):
    monkeypatch.setattr(fsspec, "url_to_fs", lambda _url: (OneObject(scheme, packed), "jobs"))


@pytest.mark.parametrize("url", ["gs://jobs/a", "az://jobs/a", "az://jobs/a/trace.json"])
def test_an_encoded_object_is_read_whole(url, monkeypatch, tmp_path):
    serve(monkeypatch, url[:2], PACKED)
    assert rows(load(url, tmp_path), "SELECT count(*) FROM steps") == [(9,)]


def test_one_that_its_library_cannot_unpack_is_no_fault_of_the_network(monkeypatch, tmp_path):
    serve(monkeypatch, "az", PACKED[100:])
    result = cli("ingest", "az://jobs/a", "-w", tmp_path / "wh")
    assert result.status == 2 and "Content-Encoding" in result.err


@pytest.mark.parametrize("reason", ["Anonymous caller, 401", "Bucket is requester pays."])
def test_a_refusal_is_one_line_though_the_library_logs_it(reason, monkeypatch, tmp_path):
    def refuse(_url):
        logging.getLogger("gcsfs").error(reason)
        raise ValueError(reason)

    monkeypatch.setattr(logging.getLogger(), "handlers", [])  # pytest's own would take the record.
    monkeypatch.setattr(fsspec, "url_to_fs", refuse)
    [line] = cli("ingest", "gs://jobs/a", "-w", tmp_path / "wh").err.splitlines()
    assert line.startswith("error: No permission to read gs://jobs/a")
