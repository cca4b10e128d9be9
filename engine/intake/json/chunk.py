"""Parsing one chunk into a table of the cursor, mending only what the quick readers reject."""

from dataclasses import dataclass

import duckdb

from ...runtime import duck
from .. import limits, native
from . import cuts
from .cuts import Chunk
from .loose_array import Mended, mend
from .loose_json import check_depth

PIECE_BYTES = 1 << 14


@dataclass(frozen=True)
class Dialect:
    """One kind of array: its key, the macros that read and flatten a chunk, and their table."""

    key: str
    macro_file: str
    read: str
    flatten: str
    table: str
    #: The macro that flattens the native scanner's columns, if it can read this kind.
    flatten_scanned: str | None = None


class ChunkParser:
    def __init__(self, cursor: duck.Connection, dialect: Dialect) -> None:
        self._dialect = dialect
        self._cursor = cursor
        self.event_count = 0
        #: Where the events were last loaded, and the macro that flattens them from there.
        self.table, self.flatten = "chunk", dialect.flatten

    def parse(self, chunk: Chunk, *, expects_damage: bool = False) -> Mended:
        """Load the events of text that starts between two events, by the quickest way that can."""
        for way in (self._as_it_is, self._piece_by_piece, self._all_mended)[expects_damage:]:
            mended = way(chunk)
            if mended is not None and self._load(chunk, mended, is_raw=way == self._as_it_is):
                mended.objects = []
                return mended
        raise limits.Unusable(
            "unreadable_trace", "Not loaded: its events are damaged beyond repair. Export it again."
        )

    def _as_it_is(self, chunk: Chunk) -> Mended | None:
        tail = chunk.tail
        if not chunk.is_last:
            body = cuts.without_comma(tail)
            return Mended([body]) if tail[len(body) :].strip() == b"," else None
        # The last event and the footer always take the forgiving path, which finds the end.
        cut = cuts.last_cut(tail)
        if chunk.head_bytes and not cut:
            return None
        mended = mend(tail[cut:], is_last=True)
        if cut:
            mended.objects.insert(0, memoryview(tail)[: tail.rindex(b",", 0, cut)])
        return mended

    def _all_mended(self, chunk: Chunk) -> Mended:
        return mend(chunk.whole(), is_last=chunk.is_last)

    def _piece_by_piece(self, chunk: Chunk) -> Mended:
        pieces = cuts.pieces(chunk.whole(), PIECE_BYTES)
        result = Mended()
        for index, is_sound in enumerate(self._are_sound(pieces)):
            is_final = index == len(pieces) - 1
            if is_sound and not result.rest and not is_final:
                result.objects.append(cuts.without_comma(pieces[index]))
                continue
            mended = mend(result.rest + pieces[index], is_last=chunk.is_last and is_final)
            result.objects += mended.objects
            result.repairs += mended.repairs
            result.rest, result.has_ended = mended.rest, mended.has_ended
            if result.has_ended:
                result.rest = b"".join([result.rest, *pieces[index + 1 :]])
                break
        return result

    def _are_sound(self, pieces: list[bytes]) -> list[bool]:
        texts: list[str | None] = []
        for piece in pieces:
            try:
                texts.append(f"[{piece.decode()}]")
            except UnicodeDecodeError:
                texts.append(None)
        rows = self._cursor.execute(
            "SELECT json_valid(piece) AND NOT _may_be_non_finite(piece) "
            "FROM unnest(?::VARCHAR[]) AS pieces(piece)",
            [texts],
        ).fetchall()
        return [bool(is_sound) for (is_sound,) in rows]

    def _scan(self, chunk: Chunk) -> bool:
        if not (native.scan and self._dialect.flatten_scanned):
            return False
        with chunk.scratch.mapped() as text:
            scanned = native.scan(text)
        if scanned:
            self.event_count, columns = scanned
            self._cursor.register("scanned", columns)
            self.table, self.flatten = "scanned", self._dialect.flatten_scanned
        return bool(scanned)

    def _load(self, chunk: Chunk, mended: Mended, *, is_raw: bool) -> bool:
        chunk.scratch.finish(chunk.head_bytes, mended.objects)
        if self._scan(chunk):
            return True
        self.table, self.flatten = "chunk", self._dialect.flatten
        try:
            self._cursor.execute(
                "CREATE OR REPLACE TEMP TABLE chunk AS "
                f"FROM {self._dialect.read}({duck.file_list([chunk.scratch.path])})"
            )
        except (duckdb.InvalidInputException, duckdb.ConversionException, UnicodeDecodeError):
            return False
        [(self.event_count, mangled, non_finite, too_big, deep)] = self._cursor.execute(
            f"FROM _chunk_facts('chunk', {limits.NESTING_DEPTH}, {limits.EVENT_BYTES})"
        ).fetchall()
        if too_big:
            raise limits.event_too_big()
        for args in deep or []:
            check_depth(args, outer_levels=1)
        mended.repairs["backslash"] += mangled
        return not (is_raw and non_finite)
