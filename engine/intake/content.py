"""The bytes of an input file, decompressed and as UTF-8, whatever the file is called."""

import codecs
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from isal import igzip_lib, isal_zlib

from . import limits

BLOCK_BYTES = 1 << 20
_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZSTD_SKIPPABLE = b"\x2a\x4d\x18"
_EMPTY_ZSTD_BYTES = 13
_WIDE_TEXT = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Content:
    """A forward-only stream. Damaged compression ends it early and sets `damage`."""

    def __init__(self, path: Path, on_read: Callable[[int], None] = lambda _: None) -> None:
        self.path = path
        self.damage: str | None = None
        self.size = 0
        self._checksum = 0
        self._on_read = on_read
        self._position = 0
        self._pending = b""
        self._file = path.open("rb")
        self._blocks = self._as_utf8(self._unpacked())

    def __enter__(self) -> "Content":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def peek(self, count: int) -> bytes:
        """The next bytes, left in the stream."""
        if len(self._pending) < count:
            self._pending = b"".join(self.take(count))
        return self._pending[:count]

    def skip(self, count: int) -> None:
        """Pass over bytes that `peek` has shown."""
        self._pending = self._pending[count:]

    def take(self, at_least: int) -> list[bytes]:
        """Whole blocks, to spare a copy. They add up to less only at the end of the file."""
        blocks, size = [self._pending] if self._pending else [], len(self._pending)
        self._pending = b""
        while size < at_least and (block := next(self._blocks, None)) is not None:
            blocks.append(block)
            size += len(block)
        return blocks

    def read(self, count: int = BLOCK_BYTES) -> bytes:
        data = self.peek(count)
        self.skip(count)
        return data

    def read_some(self, at_most: int) -> bytes:
        """Stops at the end of a block, to spare a copy. Empty only at the end of the file."""
        self.peek(1)
        return self.read(min(at_most, len(self._pending)))

    def digest(self) -> str:
        """Identifies the content, however it was compressed. Reads to the end."""
        for _ in self._blocks:
            pass
        return f"{self.size:x}-{self._checksum:08x}"

    def _unpacked(self) -> Iterator[bytes]:
        magic = self._file.read(4)
        self._file.seek(0)
        if magic.startswith(_GZIP):
            blocks = self._gunzipped(self._file)
        elif magic == _ZSTD or magic[1:] == _ZSTD_SKIPPABLE:
            blocks = self._unzstd(self._file)
        else:
            blocks = iter(lambda: self._file.read(BLOCK_BYTES), b"")
        for block in blocks:
            self.size += len(block)
            self._checksum = isal_zlib.crc32(block, self._checksum)
            position = self._file.tell()
            limits.check_expansion(position, self.size)
            self._on_read(position - self._position)
            self._position = position
            if block:
                yield block

    def _gunzipped(self, file: BinaryIO) -> Iterator[bytes]:
        # By hand, because the file-like readers drop the last good block of a truncated file.
        data = file.read(BLOCK_BYTES // 8)
        while data.startswith(_GZIP):
            member = igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)
            while not member.eof:
                try:
                    block = member.decompress(data, BLOCK_BYTES)
                except isal_zlib.error:  # type: ignore[misc]  # The stub calls it an instance.
                    self.damage = "its gzip data is corrupt"
                    return
                yield block
                is_hungry = member.needs_input and not member.eof
                data = file.read(BLOCK_BYTES // 8) if is_hungry else b""
                if is_hungry and not data and not block:
                    self.damage = "its gzip data ends early"
                    return
            data = member.unused_data + file.read(BLOCK_BYTES // 8)
        if data.strip(b"\0"):
            self.damage = "other data follows its gzip data"

    def _unzstd(self, file: BinaryIO) -> Iterator[bytes]:
        import zstandard

        reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            yield from iter(lambda: reader.read1(BLOCK_BYTES), b"")
        except zstandard.ZstdError:
            self.damage = "its zstd data is corrupt"
        else:
            # The reader is silent about a cut, which in the first block leaves nothing at all.
            if not self.size and file.tell() > _EMPTY_ZSTD_BYTES:
                self.damage = "its zstd data ends early"

    def _as_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        first = next(blocks, b"")
        encoding = next((name for bom, name in _WIDE_TEXT.items() if first.startswith(bom)), None)
        blocks = itertools.chain([first.removeprefix(codecs.BOM_UTF8)], blocks)
        if encoding:
            blocks = (text.encode() for text in codecs.iterdecode(blocks, encoding, "replace"))
        yield from blocks
