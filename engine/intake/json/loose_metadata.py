"""The keys of a JSON document before and after its one big array."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from ...warehouse.manifest import Problem
from .. import limits
from ..content import Content
from .loose_json import Damaged, LooseParser, decode, depth_at_end

_KEY_ON_A_LINE = re.compile(r'\n {0,4}"\w+"\s*:|"(?:distributedInfo|baseTimeNanoseconds)"\s*:')
_NUMBER = r'"{}"\s*:\s*"?(\d{{1,19}})'
_BLANK = " \t\r\n\0\x1a"


def find_array(content: Content, key: str) -> tuple[int, int] | None:
    """Where the top-level key starts and where its array's first item may, without consuming."""
    pattern = re.compile(rb'"?%s"?\s*:\s*\[' % key.encode())
    for size in (1 << 16, 1 << 20, limits.METADATA_BYTES):
        head = content.peek(size)
        matches = [match for _, match in zip(range(8), pattern.finditer(head), strict=False)]
        top = [m for m in matches if depth_at_end(decode(head[: m.start()])) == 1]
        # A damaged header can hide the depth, so any match will do once there is no better one.
        if top or (matches and (len(head) < size or size == limits.METADATA_BYTES)):
            return (top or matches)[0].span()
        if len(head) < size:
            break
    return None


@dataclass
class Metadata:
    #: Valid JSON text by key.
    values: dict[str, str] = field(default_factory=dict)
    faults: int = 0

    def get(self, key: str) -> Any:
        try:
            return json.loads(self.values.get(key, "null"))
        except ValueError:  # An integer of thousands of digits.
            return None

    def read_header(self, data: bytes) -> None:
        text = decode(data).strip(_BLANK).removeprefix("{")
        self._read("{" + text.removesuffix(",") + "}")

    def read_footer(self, data: bytes) -> str | None:
        """Returns what follows the end of the document, or None if the end is missing."""
        text = decode(data).strip(_BLANK)
        return self._read("{" + text.removeprefix(","))

    def problems(self) -> list[Problem]:
        message = (
            "The metadata around the events is not valid JSON; what could be read was kept. "
            "Check the rank and clock in the `sources` table."
        )
        return [Problem("warning", "damaged_metadata", message, self.faults)] if self.faults else []

    def _read(self, text: str) -> str | None:
        parser = LooseParser(text)
        rest = None
        try:
            self.values.update(parser.members(1))
            rest = text[parser.position :].strip(_BLANK)
        except Damaged:
            pass
        self.faults += parser.repairs.total()
        if rest is None or (rest and parser.repairs):
            self.faults += len(text.strip("{ \r\n")) > 0
            self._salvage(text)
            return rest if rest is None or '"ph"' in rest else ""
        return rest

    def _salvage(self, text: str) -> None:
        """Read on from each later key, and at the least find the rank."""
        for _, match in zip(range(200), _KEY_ON_A_LINE.finditer(text), strict=False):
            try:
                key, value = next(LooseParser("{" + text[match.start() :][: 1 << 20]).members(1))
            except (Damaged, StopIteration):
                continue
            self.values.setdefault(key, value)
        block = text.partition('"distributedInfo"')[2]
        found = {key: re.search(_NUMBER.format(key), block) for key in ("rank", "world_size")}
        if found["rank"]:
            numbers = {key: int(match[1]) for key, match in found.items() if match}
            self.values.setdefault("distributedInfo", json.dumps(numbers))


def whole_number(value: object, most: int) -> int | None:
    """A number from 0 to `most`, also when it was saved as text or as `3.0`."""
    match = re.fullmatch(r"\s*([0-9]{1,19})(?:\.0*)?\s*", str(value))
    return int(match[1]) if match and int(match[1]) <= most else None
