"""What a user can tell `hang` beyond the dumps, as parameters of its SQL."""

import os
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from ..runtime.errors import TracelakeError
from ..runtime.text import parse_ranges

Hosts = Mapping[int, str] | str | os.PathLike[str]
Moment = datetime | str | float


def parameters(
    since: Moment | None, hosts: Hosts | None, group_world_size: int | None
) -> dict[str, object]:
    if group_world_size is not None and group_world_size < 1:
        raise TracelakeError("--group-world-size is the number of ranks in a replica: 1 or more.")
    by_rank = hosts if hosts is None or isinstance(hosts, Mapping) else read_hosts(Path(hosts))
    return {
        "since_ns": None if since is None else _nanoseconds(since),
        "hosts": [by_rank.get(rank) for rank in range(max(by_rank) + 1)] if by_rank else None,
        "group_world_size": group_world_size,
    }


def _nanoseconds(moment: Moment) -> int:
    """From a date and time (local unless it has a zone), or a count since 1970 in any unit."""
    if isinstance(moment, datetime):
        return round(moment.timestamp() * 1e6) * 1000
    # Eight digits are a date.
    if re.fullmatch(r"(?!\d{8}$)\d{1,19}(\.\d*)?", text := str(moment).strip()):
        whole, _, fraction = text.partition(".")
        zeros = next(n for n in (9, 6, 3, 0) if len(whole) + n <= 19)
        return min(int(whole + fraction.ljust(zeros, "0")[:zeros]), 2**63 - 1)
    try:
        return _nanoseconds(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        raise TracelakeError(
            f"Cannot read the time {text!r}. Write it like 2026-03-01T14:30:00 (add Z for UTC), "
            "or as seconds since 1970."
        ) from None


def read_hosts(path: Path) -> dict[int, str]:
    """Lines of `RANKS HOST`, or of `HOST [slots=N]` in rank order."""
    try:
        lines = path.expanduser().read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise TracelakeError(f"Cannot read the host file {path}: {error.strerror}.") from error
    hosts: dict[int, str] = {}
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0].strip()
        if match := re.fullmatch(r"(\d{1,6}(?:[-,]\d{1,6})*)[\s,:;=]+(\S+)", line):
            hosts |= dict.fromkeys(parse_ranges(match[1]), match[2])
        elif match := re.fullmatch(r"([^\s,;]+?)(?:(?:\s+slots=|:)(\d{1,4}))?", line):
            first = max(hosts, default=-1) + 1
            hosts |= dict.fromkeys(range(first, first + int(match[2] or 1)), match[1])
        elif line:
            raise TracelakeError(
                f"{path}, line {number}: cannot read {line[:60]!r}. Write `0-7 node01`, "
                "or one host per line in rank order, optionally with `slots=8`."
            )
    return hosts
