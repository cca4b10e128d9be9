"""What `analyze` prints of memory snapshots."""

from ...runtime.text import counted, numbered
from ...runtime.wording import size
from .. import caveats
from ..fetching import Rows
from . import screen

MEMORY_NAMES = ("_memory_overview", "_report_memory_holders")
_COLUMNS = ["call_site", "allocations", "held_bytes", "peak_frac"]
_MOST_HOLDERS = 6


def memory_section(rows: Rows, run: str) -> str:
    lines = []
    for row in rows["_memory_overview"]:
        files = f"{numbered('rank', row['ranks'])}, {counted(row['snapshots'], 'memory snapshot')}"
        peaks = (f"{size(row[f'peak_{k}_bytes'] or 0)} {k}" for k in ("allocated", "reserved"))
        text = f"Peak on rank {row['rank']}, GPU {row['device']}: {', '.join(peaks)}."
        text = " ".join([text, *caveats.of_snapshots(row)])
        lines += [screen.heading(f"Run {run}: {files}"), screen.paragraph(text, "  ")]
    if holders := rows["_report_memory_holders"][:_MOST_HOLDERS]:
        lines.append(screen.table(_COLUMNS, [[row[c] for c in _COLUMNS] for row in holders], "  "))
    return "\n".join(lines)
