"""The forgiving path: a stretch of an array of objects, mended one object at a time."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NoReturn

from .. import limits
from .loose_json import Damaged, LooseParser, RanOut, as_object, decode, encode

_BETWEEN = re.compile(r"[\s,]*")
_ONLY_SPACE_LEFT = re.compile(r"\s*+\Z")
_RESTART = re.compile(r'(?:\}\s*,\s*|\n[ \t\r]*+)(\{\s*"(?:ph|name|cat|args|pid|ts|id)"\s*:)')
_STRAY_BRACKET = re.compile(r"\]\s*,?\s*\{\s*\"(?:ph|name|cat|args|pid|ts|id)\"")
_LONE_HALF = re.compile("\\\\u[dD][89a-fA-F]|[\udc80-\udcff]")
_TIME = re.compile(
    r"-?[0-9]{1,16}(?:\.[0-9]*)?|-?[0-9](?:\.[0-9]*)?[eE](?:-[0-9]{1,2}|\+?0?[0-9]|\+?1[0-5])"
)
# A repair is decided by what follows it, so this much text must be in sight.
_LOOKAHEAD = 64


@dataclass
class Mended:
    """Valid JSON objects, and where the array stands after them."""

    objects: list[bytes | memoryview] = field(default_factory=list)
    repairs: Counter[str] = field(default_factory=Counter)
    #: An unfinished object, or everything after the array once it `has_ended`.
    rest: bytes = b""
    has_ended: bool = False


def mend(data: bytes, *, is_last: bool) -> Mended:
    """Read objects from text that starts between two of them."""
    text = decode(data)
    result = Mended()
    position, commas_due = 0, 0
    while True:
        gap = _BETWEEN.match(text, position)
        assert gap
        position = gap.end()
        commas = gap[0].count(",")
        if commas > commas_due or (commas < commas_due and text.startswith("{", position)):
            result.repairs["stray_comma"] += 1
        if position == len(text):
            return result
        if text[position] == "]" and not _STRAY_BRACKET.match(text, position):
            if is_last or len(text) - position > _LOOKAHEAD:
                result.has_ended = True
                position += 1
            break
        try:
            position, commas_due = _read_object(text, position, result, is_last), 1
        except Damaged as damage:
            restart = _RESTART.search(text, position + 1)
            if not restart:
                break
            # In an event that is merely cut short, what looks like a restart is an argument.
            if isinstance(damage, RanOut) and not (is_last and _holds_event(text, restart.start())):
                break
            result.repairs["unreadable"] += 1
            position, commas_due = restart.start(1), 0
    result.rest = encode(text[position:])
    if not result.has_ended and len(result.rest) > limits.EVENT_BYTES:
        raise limits.event_too_big()
    return result


def _holds_event(text: str, start: int) -> bool:
    return all(text.find(key, start, start + (1 << 16)) >= 0 for key in ('"pid"', '"ts"'))


def _read_object(text: str, start: int, result: Mended, is_last: bool) -> int:
    if text.startswith("null", start):
        result.objects.append(b"{}")  # DuckDB reads it as an empty row, which takes a position.
        return start + 4
    if text[start] != "{":
        raise Damaged
    if end := _end_of_sound_object(text, start):
        if not is_last and _ONLY_SPACE_LEFT.match(text, end):
            raise RanOut  # Its comma is still to come, and must not look stray.
        result.objects.append(text[start:end].encode())
        return end
    parser = LooseParser(text, start)
    members = parser.event()
    if not is_last and len(text) - parser.position < _LOOKAHEAD:
        raise RanOut
    for key in ("ts", "dur"):
        # A number stays one, or the native scanner would refuse the whole chunk.
        if key in members and not _TIME.fullmatch(members[key]):
            time = members[key].strip('"').strip()
            members[key] = f'"{time}"' if _TIME.fullmatch(time) else "null"
    result.objects.append(as_object(members).encode())
    result.repairs += parser.repairs
    return parser.position


def _refuse(_: str) -> NoReturn:
    raise ValueError


_STRICT = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=_refuse, object_pairs_hook=list
)


def _end_of_sound_object(text: str, start: int) -> int | None:
    """Where the object ends, if DuckDB will take it as it is."""
    try:
        # An error makes the decoder count lines from the start, so it is shown only a window.
        pairs, length = _STRICT.raw_decode(text[start : start + 8192])
    except (ValueError, RecursionError):
        return None
    members = dict(pairs)
    times = [members[key] for key in ("ts", "dur") if members.get(key) is not None]
    is_sound = (
        len(members) == len(pairs)
        and all(isinstance(time, str) and _TIME.fullmatch(time) for time in times)
        and not _LONE_HALF.search(text, start, start + length)
    )
    return start + length if is_sound else None
