"""A file's bytes are the same however it was compressed or encoded."""

import gzip
import random

import pytest
import zstandard

from tracelake.intake.content import BLOCK_BYTES, Content

TEXT = random.Random(0).randbytes(BLOCK_BYTES * 3 // 4).hex().encode()
GZIP = gzip.compress(TEXT, 1)
ZSTD = zstandard.compress(TEXT)
PACKED = {
    "plain": TEXT,
    "gzip": GZIP,
    "gzip_members": gzip.compress(TEXT[:9]) + gzip.compress(b"") + gzip.compress(TEXT[9:], 1),
    "gzip_padded": GZIP + b"\0" * 512,
    "zstd": ZSTD,
    "zstd_frames": zstandard.compress(TEXT[:9]) + zstandard.compress(TEXT[9:]),
    "zstd_skippable": b"\x50\x2a\x4d\x18\x01\0\0\0x" + ZSTD,
}


def read(tmp_path, data):
    path = tmp_path / "misnamed.txt"
    path.write_bytes(data)
    with Content(path) as content:
        return b"".join(iter(content.read, b"")), content.damage, content.digest()


@pytest.mark.parametrize("form", PACKED)
def test_compression_changes_neither_content_nor_digest(form, tmp_path):
    assert read(tmp_path, PACKED[form]) == (TEXT, None, read(tmp_path, TEXT)[2])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_text_with_a_byte_order_mark_becomes_utf8(encoding, tmp_path):
    assert read(tmp_path, "\ufeff[é😀]".encode(encoding))[0] == "[é😀]".encode()


@pytest.mark.parametrize("form", ["gzip", "zstd"])
def test_a_cut_file_gives_what_it_holds(form, tmp_path):
    data, _, _ = read(tmp_path, PACKED[form][: len(PACKED[form]) // 2])
    assert TEXT.startswith(data)
    assert len(data) > 0.4 * len(TEXT)


@pytest.mark.parametrize(
    ("data", "damage"),
    [
        (GZIP[:-1], "its gzip data ends early"),
        (GZIP[:-8] + b"\0" * 8, "its gzip data is corrupt"),
        (GZIP + b"more", "other data follows its gzip data"),
        (ZSTD[:100], "its zstd data ends early"),
        (zstandard.compress(b""), None),
        (ZSTD + b"more data", "its zstd data is corrupt"),
    ],
    ids=["cut", "checksum", "after_gzip", "cut_zstd", "empty_zstd", "after_zstd"],
)
def test_damaged_compression_is_named(data, damage, tmp_path):
    assert read(tmp_path, data)[1] == damage


def test_peeking_consumes_nothing(tmp_path):
    (tmp_path / "file").write_bytes(GZIP)
    with Content(tmp_path / "file") as content:
        assert content.peek(BLOCK_BYTES + 1) == TEXT[: BLOCK_BYTES + 1]
        content.skip(3)
        assert b"".join(content.take(len(TEXT))) == TEXT[3:]
