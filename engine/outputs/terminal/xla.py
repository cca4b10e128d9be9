"""What `analyze` says about XLA programs."""

from ...runtime import duck
from ...runtime.wording import duration, size
from .. import caveats
from ..cells import percent
from ..fetching import Rows
from . import screen

_SHOWN = 3
XLA_NAMES = ("xla_module_summary", "xla_overlap", "xla_communication", "xla_compile_time")


def xla_section(rows: Rows) -> str:
    programs, overlaps, collectives, phases = (rows[name] for name in XLA_NAMES)
    blocks = [
        _programs(programs, overlaps) if programs else "",
        _bandwidth(collectives),
        _compilation(phases) if phases else "",
    ]
    return "\n".join(filter(None, blocks))


def _programs(programs: list[duck.Row], overlaps: list[duck.Row]) -> str:
    hidden = {row["program"]: row["overlap_frac"] for row in overlaps}
    columns = ["program", "executions", "mean_ns", "total_frac", "wait_ns"]
    rows = [(*(p[c] for c in columns), hidden.get(p["program"])) for p in programs[:_SHOWN]]
    note = "warm-up only: record more steps" if programs[0]["is_warm_up"] else "after warm-up"
    table = screen.table([*columns, "overlap_frac"], rows, indent="  ")
    lines = [screen.heading(f"XLA programs ({note})"), table]
    lines += [screen.paragraph(said, "  ")] if (said := caveats.barrier(programs[0])) else []
    return "\n".join(lines)


def _bandwidth(collectives: list[duck.Row]) -> str:
    known = [row for row in collectives if None not in (row["bus_gb_per_s"], row["message_bytes"])]
    largest = {row["collective"]: row for row in sorted(known, key=lambda r: r["message_bytes"])}
    parts = ", ".join(
        f"{name} {row['bus_gb_per_s']:.3g} GB/s at {size(row['message_bytes'])}"
        for name, row in sorted(largest.items())
    )
    title = "Bus bandwidth of the largest messages (one member's part)"
    return parts and screen.paragraph(f"{title}: {parts}", "  ")


def _compilation(phases: list[duck.Row]) -> str:
    total = duration(sum(row["total_ns"] for row in phases))
    parts = ", ".join(
        f"{row['pass'] or row['phase']} {percent(row['total_frac'] or 0)}"
        for row in phases[:_SHOWN]
    )
    return screen.paragraph(f"Compiling, over all processes: {total} ({parts})", "  ")
