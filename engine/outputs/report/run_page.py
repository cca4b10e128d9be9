"""The report on one run."""

from ...query.queries import Queries
from ...runtime.duck import Row
from ...runtime.text import counted, numbered
from ...runtime.wording import duration
from ..fetching import fetch
from ..left_out import left_out
from .drawing import CAUSES, clipped
from .page import Card, Page, Tile
from .panels import PANELS, runnable_sql

_MOST_FINDINGS = 50
_MOST_VERDICTS = 8
#: What the top of the page reads for each kind of input.
_OVERVIEWS = {
    "trace": ["findings", "_step_overview", "critical_path_by_cause"],
    "dump": ["findings", "hang_verdicts", "dump_ranks"],
}


def run_page(queries: Queries, run: str, *, with_panels: bool = True) -> Page:
    recorded = queries.layout.read().run(run)
    kinds = recorded.kinds()
    panels = [panel for panel in PANELS if with_panels and panel.needs in kinds]
    names = [name for kind in _OVERVIEWS if kind in kinds for name in _OVERVIEWS[kind]]
    rows = fetch(queries, run, [*names, *(panel.source for panel in panels)])

    facts = [counted(len(recorded.ranks()), "rank")]
    facts += [counted(row["steps"], "step") for row in rows.get("_step_overview", [])]
    facts += filter(None, (left_out(row).rstrip(".") for row in rows.get("_step_overview", [])))
    facts += [f"{key}: {value}" for key, value in recorded.labels.items()]
    page = Page(run, facts, [*_hang_tiles(rows), *_step_tiles(rows)])
    if "findings" in rows:
        # A hang's verdict says more than its finding does.
        page.findings = [row for row in rows["findings"] if row["code"] != "hang"][:_MOST_FINDINGS]
    page.verdicts = rows.get("hang_verdicts", [])[:_MOST_VERDICTS]
    is_hung = any(row["verdict"] != "healthy" for row in page.verdicts)
    for panel in panels:
        if not (found := rows[panel.source]) or (panel.name == "wait_graph" and not is_hung):
            continue
        card = Card(
            panel.name,
            panel.title,
            panel.note,
            runnable_sql(queries, run, panel),
            panel.draw(found) if panel.draw else None,
            panel.tabulate(found) if panel.tabulate else None,
            panel.is_narrow,
        )
        section = "Dumps" if panel.needs == "dump" and not is_hung else panel.section
        page.sections.setdefault(section, []).append(card)
    return page


def _step_tiles(rows: dict[str, list[Row]]) -> list[Tile]:
    tiles = []
    for row in rows.get("_step_overview", []):
        if row["source"] == "whole_trace":
            tiles.append(Tile("Whole trace", duration(row["median_ns"]), "no steps are marked"))
            continue
        spread = f"{duration(row['min_ns'])} to {duration(row['max_ns'])}"
        detail = spread if row["min_ns"] != row["max_ns"] else ""
        tiles.append(Tile("Typical step", duration(row["median_ns"]), detail))
    for row in rows.get("critical_path_by_cause", [])[:3]:
        if (row["path_frac"] or 0) >= 0.01:
            detail = f"{duration(row['per_step_ns'])} of the critical path"
            tiles.append(Tile(CAUSES[row["bound_by"]][0], f"{row['path_frac']:.0%}", detail))
    return tiles


def _hang_tiles(rows: dict[str, list[Row]]) -> list[Tile]:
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
    return [*tiles, Tile("Dumps", f"{present:,} of {len(ranks):,}", "ranks left a usable one")]
