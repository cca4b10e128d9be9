"""A comparison of two runs on one screen."""

from ...runtime import duck
from ...runtime.text import counted
from ...runtime.wording import duration
from ..comparison import (
    MEMORY_COLUMNS,
    MOVED,
    SECTIONS,
    by_phase,
    by_section,
    megabytes,
    of_memory,
    reservation,
    sizes_note,
    typical_step,
)
from . import screen

_COLUMNS = ["name", "baseline_ns", "candidate_ns", "change_ns", "note"]
_MOST_HOLDERS = 8
_MOST_OPPOSITE = 2
# Changes below this share of the step are left to --format csv.
_WORTH_SHOWING = 0.002


def comparison(rows: list[duck.Row], baseline: str, candidate: str) -> str:
    blocks = [block for part in by_phase(rows) for block in _blocks(part, baseline, candidate)]
    # Versions are the same in every phase.
    unique = dict.fromkeys(reversed(blocks))
    footer = f"{'Times are per step. ' if blocks else ''}--format csv has every row."
    return "\n\n".join([*reversed(unique), *_memory(of_memory(rows), baseline, candidate), footer])


def _memory(rows: list[duck.Row], *names: str) -> list[str]:
    if not rows:
        return []
    peak, *holders = rows
    change = f"{peak['change_frac'] or 0:+.1%} ({megabytes(abs(peak['change_bytes']))})"
    lines = [screen.heading(f"Peak memory: {change}")]
    for side, name in zip(("baseline", "candidate"), names, strict=True):
        held = f"{megabytes(peak[f'{side}_bytes'])} on rank {peak[f'{side}_rank']}"
        lines.append(screen.paragraph(f"{side} {name}: {held}", "  "))
    blocks = ["\n".join(lines)]
    floor_bytes = _WORTH_SHOWING * peak["baseline_bytes"]
    if shown := [row for row in holders if abs(row["change_bytes"]) > floor_bytes][:_MOST_HOLDERS]:
        cells = [[row[column] for column in MEMORY_COLUMNS] for row in shown]
        title = screen.heading("Held at the peak, by call site")
        blocks.append(f"{title}\n{screen.table(MEMORY_COLUMNS, cells, '  ')}")
    return blocks


def _blocks(rows: list[duck.Row], baseline: str, candidate: str) -> list[str]:
    step = rows[0]
    blocks = ["\n".join([screen.heading(headline(step)), *_sides(step, baseline, candidate)])]
    for section, group in by_section(rows).items():
        if section == "version":
            lines = [screen.paragraph(f"{row['name']}: {row['detail']}", "  ") for row in group]
            blocks.append("\n".join([screen.heading("Versions"), *lines]))
            continue
        title, most = SECTIONS[section]
        floor_ns = _WORTH_SHOWING * step["baseline_ns"]
        if shown := _worth_showing(group, floor_ns, most):
            table = screen.table(_COLUMNS, [_cells(row) for row in shown], "  ")
            blocks.append(f"{screen.heading(title)}\n{table}")
    return blocks


def _worth_showing(rows: list[duck.Row], floor_ns: float, most: int) -> list[duck.Row]:
    """The first, and what the step's change hides: large opposite ones, or one of rank alone."""
    large = [row for row in rows if abs(row["change_ns"]) > floor_ns]
    shown = large[:most]
    # The critical path is in order of its signed changes, so the greatest opposite ones are last.
    if large and rows[0]["section"] == "critical_path" and rows[0]["status"] not in MOVED:
        opposite = [row for row in large if row["change_ns"] * large[0]["change_ns"] < 0]
        shown = [row for row in shown if row not in opposite] + opposite[::-1][:_MOST_OPPOSITE]
    return shown + [row for row in rows if row["detail"] and row not in shown]


def headline(step: duck.Row) -> str:
    change = f"{step['change_frac'] or 0:+.1%} ({duration(abs(step['change_ns']))})"
    return ", ".join(filter(None, [f"{typical_step(step)}: {change}", reservation(step)]))


def _sides(step: duck.Row, *names: str) -> list[str]:
    lines = []
    for side, name in zip(("baseline", "candidate"), names, strict=True):
        spread = step[f"{side}_spread_ns"]
        time = duration(step[f"{side}_ns"]) + (f" ± {duration(spread)}" if spread else "")
        steps = counted(int(step[f"{side}_calls"]), "step")
        lines.append(screen.paragraph(f"{side} {name}: {time} over {steps}", "  "))
    return lines + ([screen.paragraph(note, "  ")] if (note := sizes_note(step)) else [])


def _cells(row: duck.Row) -> list[object]:
    name = row["name"] if row["rank"] is None else f"{row['name']} on rank {row['rank']}"
    is_on_path = row["section"] == "critical_path"
    note = row["status"] if row["status"] in ("added", "removed") and not is_on_path else ""
    note = row["status"] if row["status"] in MOVED else "noise" if row["is_noise"] else note
    return [name, *(row[key] for key in _COLUMNS[1:-1]), row["detail"] or note]
