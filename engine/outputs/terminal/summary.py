"""What `analyze` prints: one screen about one run."""

from ...query.phases import chosen_phases, phases_of
from ...query.queries import Queries
from ...runtime import duck
from ...runtime.text import counted, numbered
from ...runtime.wording import duration
from .. import caveats
from ..cells import percent
from ..fetching import XLA_FORMATS, Rows, fetch, summed_steps
from . import screen
from .hang import verdict_screen
from .memory import MEMORY_NAMES, memory_section
from .xla import XLA_NAMES, xla_section

_OTHER_KINDS = {"execution": "execution_coverage", "memory": "memory_categories"}
_OF_STEPS = ("findings", "_step_overview", "critical_path_by_cause", "_host_overview")
_OF_GPUS = ("_gpu_overview",)
_GPU_SUMS = ("_idle_overview", "_kernel_overview", "_family_overview")
_PHASE_COLUMNS = (
    "phase",
    "steps",
    "step_ns",
    "batch_size",
    "step_tokens",
    "tokens_per_s",
    "total_frac",
)
_MOST_FINDINGS = 3


def summary(queries: Queries, run: str, phase: str | None = None) -> str:
    recorded = queries.layout.read().run(run)
    kinds, formats = recorded.kinds(), recorded.formats()
    is_jax = not formats.isdisjoint(XLA_FORMATS)
    sections = [verdict_screen(queries, run, {})] if kinds & {"dump", "log"} else []
    phases = chosen_phases(queries, run, phase)
    if "trace" in kinds and phases != [None]:
        sections += _by_phase(queries, run, phases)
    elif "trace" in kinds:
        # The XLA section says more of an nsys-jax archive than its GPU totals would.
        of_gpus = "nsys_jax" not in formats
        names = [*_OF_STEPS, *(XLA_NAMES if is_jax else ()), *(_OF_GPUS if of_gpus else ())]
        rows = fetch(queries, run, names, sums=_GPU_SUMS if of_gpus else ())
        sections += [_steps(rows, _title(rows, run), is_jax), _findings(rows)]
        sections += [xla_section(rows)] if is_jax else []
        gpu = _gpu(rows, "\n\n".join(sections)) if of_gpus else ""
        sections += [gpu or _without_gpu(queries, rows, formats)] if of_gpus else []
    if "snapshot" in kinds:
        rows = fetch(queries, run, [*MEMORY_NAMES, "findings"], phases[0])
        memory = [memory_section(rows, run)]
        if "trace" not in kinds and (
            not sections or any(r["code"] != "hang" for r in rows["findings"])
        ):
            memory.append(_findings(rows))
        # Running out of memory explains a hang, so it comes before one.
        comes_later = "trace" in kinds or [r["code"] for r in rows["findings"][:1]] == ["hang"]
        sections = sections + memory if comes_later else memory + sections
    if kinds.isdisjoint({"trace", "dump", "log", "snapshot"}):
        sections.append(f"Run {run} has no profiler trace, so there are no steps to analyse.")
    others = [name for kind, name in _OTHER_KINDS.items() if kind in kinds]
    sections += [f"Also loaded: see `tracelake show {name}`." for name in others]
    return "\n\n".join(filter(None, sections))


def _table(rows: list[duck.Row]) -> str:
    columns = [column for column in rows[0] if column != "run"]
    return screen.table(columns, [[row[column] for column in columns] for row in rows], "  ")


def _by_phase(queries: Queries, run: str, phases: list[str | None]) -> list[str]:
    """A table of all phases, then each one's steps and findings. A lone one has GPU time too."""
    totals = phases_of(queries, run)
    by_phase = {
        phase: fetch(queries, run, [*_OF_STEPS, *_OF_GPUS], phase, _GPU_SUMS) for phase in phases
    }
    ranks = numbered("rank", by_phase[phases[0]]["_step_overview"][0]["ranks"])
    title = f"Run {run}: {ranks}, {counted(sum(row['steps'] for row in totals), 'step')}"
    table = _table([{column: row[column] for column in _PHASE_COLUMNS} for row in totals])
    sections = [f"{screen.heading(title)}\n{table}"]
    noted: set[str] = set()
    for phase, rows in by_phase.items():
        rows["findings"] = [row for row in rows["findings"] if row["title"] not in noted]
        noted |= {row["title"] for row in rows["findings"] if row["severity"] == "note"}
        steps = _steps(rows, f"Phase {phase}", is_jax=False)
        if len(phases) > 1:
            sections += ["\n".join([steps, *_families(rows), _findings(rows, phase)])]
        else:
            sections += [steps, _findings(rows, phase)]
            sections.append(_gpu(rows, "\n\n".join(sections)))
    return sections


def _title(rows: Rows, run: str) -> str:
    for row in rows["_step_overview"]:
        captures = f" in {counted(row['captures'], 'capture')}" if row["captures"] > 1 else ""
        steps = counted(row["steps"], "step")
        return f"Run {run}: {numbered('rank', row['ranks'])}, {steps}{captures}"
    return ""


def _steps(rows: Rows, title: str, is_jax: bool) -> str:
    lines = []
    for row in rows["_step_overview"]:
        lines.append(screen.heading(title))
        time = duration(row["median_ns"])
        time += f" ({spread})" if (spread := caveats.spread(row)) else ""
        time += f", {inside}" if (inside := caveats.warm_up_inside(row)) else ""
        source = caveats.step_source(row, is_jax)
        lines.append(screen.paragraph(f"Typical step: {time}. {source}", "  "))
        lines += [screen.paragraph(text, "  ")] if (text := caveats.left_out(row)) else []
    causes = rows["critical_path_by_cause"][:3]
    shares = [f"{c['bound_by']} {percent(c['path_frac'])}" for c in causes if c["path_frac"] > 0.01]
    lines += [screen.paragraph(f"Critical path: {', '.join(shares)}", "  ")] if shares else []
    return "\n".join(lines)


def _findings(rows: Rows, phase: str | None = None) -> str:
    # A hang has a screen of its own.
    found = [row for row in rows["findings"] if row["code"] != "hang"]
    ranked = [row for row in found if row["severity"] != "note"]
    notes = [row for row in found if row["severity"] == "note"]
    shown = ranked[:_MOST_FINDINGS]
    command = "tracelake show findings" + (f" --phase {phase}" if phase else "")
    more = f" (all: {command})" if len(ranked) > len(shown) else ""
    title = f"Findings{f' in {phase}' if phase else ''}{more}"
    lines = [screen.heading(title if ranked else caveats.no_cause(rows))]
    lines += [screen.paragraph(text, "  ")] if (text := caveats.unjudged(rows)) else []
    for number, row in enumerate(shown, 1):
        cost = (
            f": {duration(row['cost_ns'])} at stake, {row['cost_frac']:.0%}"
            if row["cost_frac"]
            else ""
        )
        lines.append(screen.paragraph(f"{row['title']}{cost}", f"  {number}. ", "     "))
        if row["advice"]:
            lines.append(screen.paragraph(row["advice"], "     "))
    for row in notes:
        # With no finding, a note's advice is the only next step.
        advice = f" {row['advice']}" if row["advice"] and not ranked else ""
        lines.append(screen.paragraph(f"Note: {row['title']}.{advice}", "  ", "     "))
    return "\n".join(lines)


def _families(rows: Rows) -> list[str]:
    families = [row for row in rows["_family_overview"] if (row["total_frac"] or 0) >= 0.01]
    shares = ", ".join(f"{row['family']} {percent(row['total_frac'])}" for row in families)
    return [screen.paragraph(f"By family: {shares}", "  ", "    ")] if shares else []


def _without_gpu(queries: Queries, rows: Rows, formats: set[str]) -> str:
    """No rule knows which of a CPU job's own work is needed, so its largest parts are listed."""
    parts, lines = rows["_host_overview"], []
    for kind, title in (("label", "by label"), ("span", "outside operators")):
        shares = [f"{r['name']} {percent(r['path_frac'])}" for r in parts if r["kind"] == kind]
        lines += [f"Critical path {title}: {', '.join(shares)}"] if shares else []
    lines.append(caveats.WITHOUT_GPU)
    if "kineto" in formats:  # Of other profilers, the ingest's warning has the remedy.
        lines.append(queries.catalog.get("temporal_breakdown").when_empty)
    return "\n".join(map(screen.paragraph, lines))


def _gpu(rows: Rows, above: str) -> str:
    if not rows["_gpu_overview"]:
        return ""
    idle = rows["_idle_overview"][:2]
    causes = ", ".join(f"{row['cause']} {percent(row['cause_frac'])}" for row in idle)
    title = "GPU time in the typical steps" if summed_steps(rows) else "GPU time"
    title += f" (gaps on the busiest stream: {causes})" if idle else ""
    tables = [_table(rows[name]) for name in ("_gpu_overview", "_kernel_overview") if rows[name]]
    parts = [screen.heading(title), *_families(rows), *tables]
    # Tables give way, so that the first finding does not scroll off a short terminal.
    while len(parts) > 2 and not screen.fits("\n".join([above, "", *parts])):
        parts.pop()
    return "\n".join(parts)
