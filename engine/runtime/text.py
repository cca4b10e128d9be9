"""Small pieces of wording shared by messages, flags and tables."""

import operator
import re
from collections.abc import Iterable
from numbers import Integral

from .errors import TracelakeError

MOST_NUMBERS = 2_000_000


def format_ranges(numbers: Iterable[int]) -> str:
    """`[0, 1, 2, 7]` as `0-2,7`."""
    runs: list[list[int]] = []
    for number in sorted(set(numbers)):
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(low) if low == high else f"{low}-{high}" for low, high in runs)


def parse_ranges(numbers: str | int | Iterable[int]) -> list[int]:
    """`0,4-7` as sorted numbers. A number or a list of them passes through."""
    if isinstance(numbers, Integral):  # Such as NumPy's, from a data frame.
        return [int(numbers)]
    if not isinstance(numbers, str):
        try:
            listed = sorted(set(map(operator.index, numbers)))  # type: ignore[arg-type]
        except TypeError:
            listed = []
        if not listed:
            raise TracelakeError(f"Cannot choose by {numbers!r}. Give whole numbers, like [0, 4].")
        return listed
    found: set[int] = set()
    for part in numbers.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not 0 < len(span) <= MOST_NUMBERS:
            raise TracelakeError(f"Cannot read {numbers!r} as numbers. Write them like 0,4-7.")
        found.update(span)
    return sorted(found)


def chosen_numbers(numbers: str | int | Iterable[int] | None) -> list[int] | None:
    return None if numbers is None else parse_ranges(numbers)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 file`, `2,048 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """`rank 3`, `ranks 0-2,7`."""
    distinct = set(numbers)
    return f"{noun}{'' if len(distinct) == 1 else 's'} {format_ranges(distinct)}"
