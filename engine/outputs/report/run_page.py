"""The report on one run."""

from collections.abc import Iterable
from dataclasses import replace

from ...query.phases import chosen_phases
from ...query.queries import Queries
from ...runtime.duck import Row
from ...runtime.text import counted, numbered
from ...runtime.wording import duration, size
from .. import caveats
from ..fetching import XLA_FORMATS, Rows, fetch, summed_steps
from .drawing import CAUSES, clipped
from .page import Card, Page, Tile
from .panels import PANELS, Panel, runnable_sql

_MOST_FINDINGS = 50
_MOST_VERDICTS = 8
#: What the top of the page reads for each kind of input.
_OVERVIEWS = {
    "trace": ["findings", "_step_overview", "critical_path_by_cause", "_host_overview"],
    "dump": ["findings", "hang_verdicts", "dump_ranks"],
    "snapshot": ["findings", "_memory_overview"],
}


def run_page(
    queries: Queries, run: str, phase: str | None = None, *, with_panels: bool = True
) -> Page:
    recorded = queries.layout.read().run(run)
    kinds = recorded.kinds()
    kinds |= {"dump"} if "log" in kinds else set()  # Logs are judged and shown as dumps are.
    kinds |= set() if recorded.formats().isdisjoint(XLA_FORMATS) else {"xla"}
    panels = [panel for panel in PANELS if with_panels and panel.needs in kinds]
    names = [name for kind in _OVERVIEWS if kind in kinds for name in _OVERVIEWS[kind]]
    names += [panel.source for panel in panels if not panel.is_sum]
    sums = [panel.source for panel in panels if panel.is_sum]
    by_phase = {
        each: fetch(queries, run, names, each, sums) for each in chosen_phases(queries, run, phase)
    }
    rows = next(iter(by_phase.values()))

    overviews = [row for part in by_phase.values() for row in part.get("_step_overview", [])]
    facts = [counted(len(recorded.ranks()) or len(rows.get("dump_ranks", [])), "rank")]
    facts += [counted(sum(row["steps"] for row in overviews), "step")] if overviews else []
    facts += dict.fromkeys(filter(None, (caveats.left_out(row).rstrip(".") for row in overviews)))
    facts += [f"{key}: {value}" for key, value in recorded.labels.items()]
    page = Page(run, facts, _hang_tiles(rows) + _memory_tiles(rows))
    for each, part in by_phase.items():
        page.tiles += _step_tiles(part, each)[: 2 if len(by_phase) > 1 else None]
    if "findings" in rows:
        page.findings = _findings(by_phase.values())
        page.no_cause = caveats.no_cause(rows | {"findings": page.findings})
        page.unjudged = caveats.unjudged(rows)
    page.caveats = _caveats(rows, is_jax="xla" in kinds)
    page.verdicts = rows.get("hang_verdicts", [])[:_MOST_VERDICTS]
    is_hung = any(row["verdict"] != "healthy" for row in page.verdicts)
    panels = [panel for panel in panels if is_hung or panel.name != "wait_graph"]
    for each, part in by_phase.items():
        for panel in panels:
            own = each if panel.is_by_phase and panel.needs == "trace" else None
            if (found := part[panel.source]) and (own or part is rows):
                section = "Dumps" if panel.needs == "dump" and not is_hung else panel.section
                section = own.capitalize() if own and len(by_phase) > 1 else section
                steps = summed_steps(part) if panel.is_sum else None
                card = _card(panel, found, runnable_sql(queries, run, panel, own, steps), steps)
                name = card.name if part is rows else f"{card.name}-{own}"
                if card.figure or card.table:
                    page.sections.setdefault(section, []).append(replace(card, name=name))
    if "Memory" in page.sections:  # After the last phase, not the first.
        page.sections["Memory"] = page.sections.pop("Memory")
    return page


def _card(panel: Panel, rows: list[Row], sql: str, steps: list[int] | None) -> Card:
    figure = panel.draw(rows) if panel.draw else None
    table = panel.tabulate(rows) if panel.tabulate else None
    note = f"In the typical steps only. {panel.note}" if steps else panel.note
    return Card(panel.name, panel.title, note, sql, figure, table, panel.is_narrow)


def _caveats(rows: Rows, *, is_jax: bool) -> list[str]:
    notes = [caveats.step_source(row, is_jax) for row in rows.get("_step_overview", [])]
    notes += [caveats.barrier(row) for row in rows.get("_report_xla_programs", [])[:1]]
    notes += [caveats.WITHOUT_GPU] if caveats.lacks_gpu(rows) else []
    notes += [
        note for row in rows.get("_memory_overview", []) for note in caveats.of_snapshots(row)
    ]
    return list(filter(None, notes))


def _findings(phases: Iterable[Rows]) -> list[Row]:
    """Phase by phase, and then the notes, each of them once."""
    # A hang's verdict says more than its finding does.
    found = [row for rows in phases for row in rows["findings"] if row["code"] != "hang"]
    notes = {row["title"]: row | {"phase": None} for row in found if row["severity"] == "note"}
    return [*(row for row in found if row["severity"] != "note"), *notes.values()][:_MOST_FINDINGS]


def _step_tiles(rows: Rows, phase: str | None) -> list[Tile]:
    tiles = []
    for row in rows.get("_step_overview", []):
        title = f"Typical {phase} step" if phase else "Typical step"
        details = [caveats.warm_up_inside(row), caveats.spread(row)]
        if row["source"] == "whole_trace":
            title = "Typical trace" if row["captures"] > 1 else "Whole trace"
            details.insert(0, "no steps are marked")
        tiles.append(Tile(title, duration(row["median_ns"]), "; ".join(filter(None, details))))
    for row in rows.get("critical_path_by_cause", [])[:3]:
        if (row["path_frac"] or 0) >= 0.01:
            whole = f"{phase} step" if phase else "critical path"
            detail = f"{duration(row['per_step_ns'])} of the {whole}"
            tiles.append(Tile(CAUSES[row["bound_by"]][0], f"{row['path_frac']:.0%}", detail))
    return tiles


def _memory_tiles(rows: Rows) -> list[Tile]:
    return [
        Tile(
            f"Peak {kind}",
            size(row[f"peak_{kind}_bytes"] or 0),
            f"rank {row['rank']}, GPU {row['device']}",
        )
        for row in rows.get("_memory_overview", [])
        for kind in ("allocated", "reserved")
    ]


def _hang_tiles(rows: Rows) -> list[Tile]:
    if not (ranks := rows.get("dump_ranks")):
        return []
    tiles = []
    causes = [row for row in rows["hang_verdicts"] if row["is_root_cause"]]
    for label, column in (("At fault", "culprit_ranks"), ("Suspected", "suspect_ranks")):
        if named := {rank for row in causes for rank in row[column]}:
            hosts = sorted({row["host"] for row in ranks if row["rank"] in named} - {None})
            value = clipped(numbered("rank", named), 20)
            tiles.append(Tile(label, value, clipped(", ".join(hosts), 60)))
    if waiting := {rank for row in causes for rank in row["victim_ranks"]}:
        detail = clipped(numbered("rank", waiting), 60)
        tiles.append(Tile("Waiting", counted(len(waiting), "rank"), detail))
    present = sum(row["dump_status"] == "present" for row in ranks)
    if present:
        tiles.append(Tile("Dumps", f"{present:,} of {len(ranks):,}", "ranks left a usable one"))
    return tiles
