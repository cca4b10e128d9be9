"""The page that compares two runs."""

from ...runtime.duck import Row
from ...runtime.text import counted, format_ranges
from ...runtime.wording import duration
from ..cells import prepare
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
from . import figures, tables
from .page import Card, Page, Tile
from .panels import setting

_MOST_ROWS = 200
_COLUMNS = ["name", "rank", "baseline_ns", "candidate_ns", "change_ns", "change_frac"]
_COLUMNS += ["status", "is_noise"]
_CONDITIONS = {
    "critical_path": f"section = 'critical_path' AND status NOT IN {MOVED}",
    "moved": f"status IN {MOVED}",
}
_GROUPS = {
    "critical_path": "Critical path",
    "moved": "Critical path",
    "kind": "GPU time",
    "family": "GPU time",
    "annotation": "Annotations",
    "gpu_operator": "Operators",
    "host_operator": "Operators",
    "kernel": "Kernels",
    "collective": "Communication",
}


def diff_page(
    rows: list[Row], baseline: str, candidate: str, steps: list[int] | None, warnings: list[str]
) -> Page:
    """`rows` are those of `diff` for these runs and steps, and `warnings` what it warned of."""
    prepare(cell for row in rows for cell in row.items())
    facts = ["a comparison; times are per step" if by_phase(rows) else "a comparison"]
    facts += [f"steps {format_ranges(steps)}"] if steps else []
    page = Page(f"{baseline} → {candidate}", facts, caveats=warnings)
    for part in by_phase(rows):
        phase = part[0]["phase"]
        if note := sizes_note(part[0]):
            page.facts.append((f"{phase}: " if phase else "") + note.rstrip("."))
        page.tiles += _tiles(part[0], baseline, candidate)
        values = {"baseline": baseline, "candidate": candidate, "steps": steps, "phase": phase}
        _add_cards(page, part, values)
    if memory := of_memory(rows):
        _add_memory(page, memory, {"baseline": baseline, "candidate": candidate})
    return page


def _add_memory(page: Page, rows: list[Row], runs: dict[str, str]) -> None:
    peak, *holders = rows
    change = megabytes(abs(peak["change_bytes"]))
    page.tiles.append(Tile("Peak memory", f"{peak['change_frac'] or 0:+.1%}", change))
    for side, name in runs.items():
        page.tiles.append(
            Tile(f"{side.capitalize()}: {name}", megabytes(peak[f"{side}_bytes"]), "at the peak")
        )
    if holders:
        setup = setting(runs)
        sql = f"{setup}SELECT * FROM diff WHERE section = 'memory_holder' ORDER BY position;"
        table = tables.plain([{c: row[c] for c in MEMORY_COLUMNS} for row in holders[:_MOST_ROWS]])
        card = Card("memory_holder", "Held at the peak, by call site", "", sql, None, table)
        page.sections["Memory"] = [card]


def _add_cards(page: Page, rows: list[Row], values: dict[str, object]) -> None:
    phase = rows[0]["phase"]
    setup = setting(values)
    for section, part in by_section(rows).items():
        chosen = _CONDITIONS.get(section, f"section = '{section}'")
        sql = f"{setup}SELECT * FROM diff WHERE {chosen} ORDER BY position;"
        if section == "version":
            table = tables.plain([{"name": r["name"], "change": r["detail"]} for r in part])
            page.sections["Versions"] = [
                Card(section, "Software that differs", "", sql, None, table)
            ]
            continue
        largest = sorted(part, key=lambda row: -abs(row["change_ns"]))[:_MOST_ROWS]
        table = tables.plain([{column: row[column] for column in _COLUMNS} for row in largest])
        is_cut = len(part) > _MOST_ROWS
        note = f"The {_MOST_ROWS} largest of {len(part):,} changes." if is_cut else ""
        name = f"{section}-{phase}" if phase else section
        card = Card(name, SECTIONS[section][0], note, sql, figures.changes(largest), table)
        page.sections.setdefault(phase.capitalize() if phase else _GROUPS[section], []).append(card)


def _tiles(step: Row, *names: str) -> list[Tile]:
    detail = f"{duration(abs(step['change_ns']))}, {reservation(step) or 'beyond noise'}"
    tiles = [Tile(typical_step(step), f"{step['change_frac'] or 0:+.1%}", detail)]
    for side, name in zip(("baseline", "candidate"), names, strict=True):
        spread = step[f"{side}_spread_ns"]
        detail = f"± {duration(spread)} over " if spread else ""
        detail += counted(int(step[f"{side}_calls"]), "step")
        tiles.append(Tile(f"{side.capitalize()}: {name}", duration(step[f"{side}_ns"]), detail))
    return tiles
