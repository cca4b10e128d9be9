"""What `analyze` prints: one screen about one run."""

from ...query.queries import Queries
from ...runtime import duck
from ...runtime.text import counted, numbered
from ..cells import duration, percent
from . import screen
from .hang import verdict_screen
from .xla import xla_section

_STEP_SOURCES = {
    "profiler_step": "",
    "xla": "Steps are inferred: the executions of the XLA program that computes most.",
    "annotation": "Steps are taken from annotations.",
    "whole_trace": "",
}
_OTHER_KINDS = {"execution": "execution_coverage", "memory": "memory_categories"}
_MOST_FINDINGS = 3


def summary(queries: Queries, run: str) -> str:
    recorded = queries.layout.read().run(run)
    kinds, is_jax = recorded.kinds(), "nsys_jax" in recorded.formats()
    sections = [verdict_screen(queries, run, {})] if "dump" in kinds else []
    if "trace" in kinds:
        # Compilation and warm-up would swamp the GPU totals of a JAX profile.
        details = xla_section if is_jax else _gpu
        sections += [_steps(queries, run, is_jax), _findings(queries, run), details(queries, run)]
    if kinds.isdisjoint({"trace", "dump"}):
        sections.append(f"Run {run} has no profiler trace, so there are no steps to analyse.")
    others = [name for kind, name in _OTHER_KINDS.items() if kind in kinds]
    sections += [f"Also loaded: see `tracelake show {name}`." for name in others]
    return "\n\n".join(filter(None, sections))


def _rows(queries: Queries, run: str, name: str) -> list[duck.Row]:
    return duck.records(queries.analysis(name, run))


def _table(queries: Queries, run: str, name: str) -> str:
    relation = queries.analysis(name, run).select("* EXCLUDE (run)")
    return screen.table(relation.columns, relation.fetchall(), indent="  ")


def _steps(queries: Queries, run: str, is_jax: bool) -> str:
    lines = []
    for row in _rows(queries, run, "_step_overview"):
        captures = f" in {counted(row['captures'], 'capture')}" if row["captures"] > 1 else ""
        title = f"Run {run}: {numbered('rank', row['ranks'])}, {counted(row['steps'], 'step')}"
        lines.append(screen.heading(title + captures))
        time = duration(row["median_ns"])
        if row["min_ns"] != row["max_ns"]:
            time += f" ({duration(row['min_ns'])} to {duration(row['max_ns'])})"
        source = "xla" if is_jax and row["source"] == "profiler_step" else row["source"]
        lines.append(screen.paragraph(f"Typical step: {time}. {_STEP_SOURCES[source]}", "  "))
    causes = _rows(queries, run, "critical_path_by_cause")[:3]
    shares = [f"{c['bound_by']} {percent(c['path_frac'])}" for c in causes if c["path_frac"] > 0.01]
    lines += [screen.paragraph(f"Critical path: {', '.join(shares)}", "  ")] if shares else []
    return "\n".join(lines)


def _findings(queries: Queries, run: str) -> str:
    # A hang has a screen of its own.
    found = [row for row in _rows(queries, run, "findings") if row["code"] != "hang"]
    ranked = [row for row in found if row["severity"] != "note"]
    notes = [row for row in found if row["severity"] == "note"]
    shown = ranked[:_MOST_FINDINGS]
    more = " (all: tracelake show findings)" if len(ranked) > len(shown) else ""
    lines = [screen.heading(f"Findings{more}" if ranked else "Nothing stands out.")]
    for number, row in enumerate(shown, 1):
        cost = (
            f": {duration(row['cost_ns'])} at stake, {row['cost_frac']:.0%}"
            if row["cost_frac"]
            else ""
        )
        lines.append(screen.paragraph(f"{row['title']}{cost}", f"  {number}. ", "     "))
        if number == 1 and row["advice"]:
            lines.append(screen.paragraph(row["advice"], "     "))
    lines += [screen.paragraph(f"Note: {row['title']}.", "  ", "     ") for row in notes[:2]]
    return "\n".join(lines)


def _gpu(queries: Queries, run: str) -> str:
    if not _rows(queries, run, "_gpu_overview"):
        return screen.paragraph(queries.catalog.get("temporal_breakdown").when_empty)
    idle = _rows(queries, run, "_idle_overview")[:2]
    causes = ", ".join(f"{row['cause']} {percent(row['cause_frac'])}" for row in idle)
    title = f"GPU time (gaps on the busiest stream: {causes})" if idle else "GPU time"
    tables = [_table(queries, run, name) for name in ("_gpu_overview", "_kernel_overview")]
    return "\n".join([screen.heading(title), *tables])
