"""A forgiving JSON parser for what PyTorch's string-pasting writers produce.

It turns damaged JSON into valid JSON text, never into Python values: the repaired text then takes
the same route as clean text, and numbers keep every digit.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator

from ...runtime.text import counted
from ...warehouse.manifest import Problem
from .. import limits

#: What each repair is called in `problems`, and how it is reported.
REPAIRS = {
    "bare_quote": ("{} repaired: bare quotes inside a string", "event"),
    "backslash": ("{} repaired: single backslashes were kept as written", "event"),
    "control_character": ("{} repaired: raw control characters inside a string", "event"),
    "invalid_utf8": ("{} repaired: bytes that are not UTF-8 were replaced", "event"),
    "non_finite": ("{} (inf or nan) read as null", "non-finite value"),
    "missing_value": ("{} read as null", "missing value"),
    "stray_comma": ("{} repaired", "stray or missing comma"),
    "bare_word": ("{} (such as 0x7f00) read as text", "unquoted value"),
    "bare_key": ("{} repaired: a quote was missing", "key"),
    "repeated_key": ("{} repaired: a key was repeated, and its last value was kept", "event"),
    "unreadable": ("{} could not be repaired and was left out", "damaged piece"),
}
_ONCE_PER_EVENT = {code for code, (_, noun) in REPAIRS.items() if noun == "event"}

_MOST_BARE_QUOTES = 1000

_SPACE = re.compile(r"[ \t\r\n]*")
_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_KEY = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"\s*:')
_BARE_KEY = re.compile(r'"?([^":,{}\[\]\n]{1,200})"?\s*:')
_WORD = re.compile(r'[^,{}\[\]"\s]+')
_LITERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null")
_NON_FINITE = re.compile(r"(?i)[+-]?(?:inf(?:inity)?|nan(?:\(\w*\))?|1\.#(?:inf|ind|qnan)\d*)")
_VALID_ESCAPES = re.compile(r'(?:[^\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_CONTROL = re.compile(r"[\x00-\x1f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NEXT_EVENT_LINE = re.compile(r'\n[ \t\r]*+\{\s*"')
_UNFINISHED = re.compile(r'[\s,]*+(?:"(?:[^"\\\n]++|\\.)*+["\\]?\s*+|[\w.+-]*+)\Z')
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[^\[\]{}"]+')

# What may follow the closing quote of a string, by where the string stands.
_CLOSE = r"\s*(?:[,}\]]|\Z|\n)"
_IN_OBJECT = re.compile(
    rf'[\s,]*+(?:"(?:[^"\\\n]++|\\.)*+"\s*:|\}}{_CLOSE}|\Z)'
    r'|\s*,[\s,]*+(?:\w[\w ]*+"|"\w[\w ]*+)\s*:'
)
_IN_ARRAY = re.compile(
    rf"[\s,]*+(?:\]{_CLOSE}|\Z)"
    rf'|\s*,[\s,]*+(?:["\[{{]|(?:-?(?i:[\d.]|inf|nan)[\w.+-]*|true|false|null){_CLOSE})'
)
_IN_EVENT = re.compile(
    r'\s*,\s*"(?:ph|cat|name|pid|tid|ts|dur|args|id|bp|s|rf_id|ctrl_deps)"\s*:'
    r'|\s*\}\s*(?:,\s*(?:\{\s*"|\Z)|\]|\Z)'
)


class Damaged(Exception):
    """The text here is beyond repair."""


class RanOut(Damaged):
    """The text ends before the value does."""


def decode(data: bytes) -> str:
    """Text in which bytes that are not UTF-8 survive, to be counted where they stand."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def depth_at_end(text: str) -> int:
    brackets = _NOT_BRACKETS.sub("", text)
    return 2 * (brackets.count("[") + brackets.count("{")) - len(brackets)


def check_depth(text: str, outer_levels: int = 0) -> None:
    depth = outer_levels
    for bracket in _NOT_BRACKETS.sub("", text):
        depth += 1 if bracket in "[{" else -1
        if depth > limits.NESTING_DEPTH:
            raise limits.too_deep()


def repair_problems(repairs: Counter[str]) -> list[Problem]:
    problems = []
    for code, (template, noun) in REPAIRS.items():
        if count := repairs[code]:
            message = template.format(counted(count, noun))
            if code == "unreadable":
                message = message.replace(" was ", " was " if count == 1 else " were ")
                remedy = "Export or copy the file again if you can."
            else:
                remedy = "No event was lost; the writer produced invalid JSON."
            problems.append(Problem("warning", code, f"{message}. {remedy}", count))
    return problems


class LooseParser:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position
        self.repairs: Counter[str] = Counter()

    def event(self) -> dict[str, str]:
        """The object at the position, as JSON text by key."""
        members: dict[str, str] = {}
        for key, value in self.members(1, _IN_EVENT):
            if key in members:
                self._note("repeated_key")
            members[key] = value
        return members

    def members(
        self, depth: int, ending: re.Pattern[str] = _IN_OBJECT
    ) -> Iterator[tuple[str, str]]:
        """The keys and values of the object at the position, as far as they can be read."""
        for _ in self._items("}", depth):
            key = self._key()
            yield key, self._value(depth, _IN_OBJECT, ending)

    def _items(self, closer: str, depth: int) -> Iterator[None]:
        """Stop at each item of the container that opens at the position."""
        if depth > limits.NESTING_DEPTH:
            raise limits.too_deep()
        self.position += 1
        commas_due = 0
        while True:
            commas = 0
            while (char := self._next_char()) == ",":
                commas += 1
                self.position += 1
            # One comma before the closer is no fault: DuckDB accepts it on the fast path too.
            if commas > commas_due or (commas < commas_due and char != closer):
                self._note("stray_comma")
            if char == closer:
                self.position += 1
                return
            yield
            commas_due = 1

    def _next_char(self) -> str:
        space = _SPACE.match(self.text, self.position)
        self.position = space.end() if space else self.position
        if self.position >= len(self.text):
            raise RanOut
        return self.text[self.position]

    def _key(self) -> str:
        match = _KEY.match(self.text, self.position)
        if not match:
            if _UNFINISHED.match(self.text, self.position):
                raise RanOut
            match = _BARE_KEY.match(self.text, self.position)
            if not match:
                raise Damaged if ":" in self.text[self.position : self.position + 1000] else RanOut
            self._note("bare_key")
        self.position = match.end()
        return self._unescaped(match[1])

    def _value(self, depth: int, follows: re.Pattern[str], ending: re.Pattern[str]) -> str:
        char = self._next_char()
        if char == "{":
            return as_object(dict(self.members(depth + 1)))
        if char == "[":
            items = [self._item(depth + 1) for _ in self._items("]", depth + 1)]
            return "[" + ",".join(items) + "]"
        if char == '"':
            return _as_string(self._string(follows, ending))
        if char in ",}":
            self._note("missing_value")
            return "null"
        return self._word()

    def _item(self, depth: int) -> str:
        if self._next_char() == "}":
            raise Damaged
        return self._value(depth, _IN_ARRAY, _IN_ARRAY)

    def _word(self) -> str:
        match = _WORD.match(self.text, self.position)
        if not match:
            raise Damaged
        self.position = match.end()
        if _LITERAL.fullmatch(match[0]):
            return match[0]
        if _NON_FINITE.fullmatch(match[0]):
            self._note("non_finite")
            return "null"
        self._note("bare_word")
        return _as_string(_SURROGATE.sub("\ufffd", match[0]))

    def _string(self, follows: re.Pattern[str], ending: re.Pattern[str]) -> str:
        start = self.position + 1
        match = _STRING.match(self.text, self.position)
        if not match or _UNFINISHED.match(self.text, match.end()):
            raise RanOut  # Guessing another closing quote would invent damage in sound text.
        if follows.match(self.text, match.end()):
            end = match.end() - 1
        else:
            end = self._closing_quote(start, ending)
        raw = self.text[start:end]
        if _NEXT_EVENT_LINE.search(raw + '"'):
            raise Damaged  # A torn event must not swallow the next one.
        self.position = end + 1
        return self._unescaped(raw)

    def _closing_quote(self, start: int, ending: re.Pattern[str]) -> int:
        """The first quote that is followed by what must follow the string."""
        quote = start - 1
        for _ in range(_MOST_BARE_QUOTES):
            previous, quote = quote, self.text.find('"', quote + 1)
            if quote < 0:
                raise RanOut
            if _NEXT_EVENT_LINE.search(self.text, previous, quote + 1):
                break
            if ending.match(self.text, quote + 1):
                return quote
        raise Damaged

    def _unescaped(self, raw: str) -> str:
        if _CONTROL.search(raw):
            self._note("control_character")
        if '"' in re.sub(r"\\.", "", raw):
            self._note("bare_quote")
        if _VALID_ESCAPES.fullmatch(raw):
            quoted = re.sub(r'\\.|"', lambda m: '\\"' if m[0] == '"' else m[0], raw)
            text: str = json.loads(f'"{quoted}"', strict=False)
        else:
            # One bad escape shows that none was meant: `\new` is a folder, not a line feed.
            self._note("backslash")
            text = raw.replace('\\"', '"')
        if _SURROGATE.search(text):
            self._note("invalid_utf8")
            text = _SURROGATE.sub("\ufffd", text)
        return text

    def _note(self, repair: str) -> None:
        self.repairs[repair] = 1 if repair in _ONCE_PER_EVENT else self.repairs[repair] + 1


def as_object(members: dict[str, str]) -> str:
    return "{" + ",".join(f"{_as_string(key)}:{value}" for key, value in members.items()) + "}"


def _as_string(text: str) -> str:
    """Other scripts stay as they are, since the native scanner refuses `\\u` escapes."""
    return json.dumps(text, ensure_ascii=False)
