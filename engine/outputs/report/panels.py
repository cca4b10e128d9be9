"""What a report can show, in order. A panel is one query, with a chart, a table or both."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...query.queries import Queries
from ...runtime import duck
from ...runtime.duck import Row
from ...runtime.errors import TracelakeError, suggest
from ..fetching import fetch
from . import figures, heat_maps, memory_figures, model_figures, tables
from .drawing import Figure
from .wait_graph import wait_graph


@dataclass(frozen=True)
class Panel:
    name: str
    section: str
    title: str
    note: str
    draw: Callable[[list[Row]], Figure | None] | None = None
    tabulate: Callable[[list[Row]], tables.Table] | None = None
    #: The kind of input without which it has no rows.
    needs: str = "trace"
    is_narrow: bool = False
    #: Whether a serving run shows it once for each phase.
    is_by_phase: bool = True
    #: Whether it adds up the recording, rather than follow the typical steps by itself.
    is_sum: bool = False

    @property
    def source(self) -> str:
        return f"_report_{self.name}"


PANELS = (
    Panel(
        "wait_graph",
        "Hang",
        "Who waits for whom",
        "An arrow means “waits for”: a rank waits in a call, and a call for the ranks it lacks.",
        wait_graph,
        needs="dump",
    ),
    Panel(
        "entries",
        "Hang",
        "The last calls, side by side",
        "Up to six ranks, the latest call first. A cell is empty where a rank has no such entry, "
        "as when it is not in the group.",
        tabulate=tables.side_by_side,
        needs="dump",
    ),
    Panel(
        "dump_ranks",
        "Hang",
        "Where each rank stood",
        "Ranks that stood alike share a row. Up to 200 rows.",
        tabulate=tables.plain,
        needs="dump",
    ),
    Panel(
        "phases",
        "Phases",
        "Prefill and decode",
        "The typical step of each phase, until its GPU work ends. Nothing below is averaged across "
        "phases.",
        tabulate=tables.plain,
        is_by_phase=False,
    ),
    Panel(
        "steps",
        "Steps",
        "Step time",
        "Each step of the whole job, split by what it was waiting for at each moment.",
        figures.steps,
        is_narrow=True,
    ),
    Panel(
        "heat_map",
        "Steps",
        "Ranks that run long",
        "Own time beyond the median peer's, as a share of the step. A column is a slow rank; "
        "scattered cells are long batches or stalls. A cell for many shows the worst.",
        heat_maps.by_step,
        is_narrow=True,
    ),
    Panel(
        "grid",
        "Steps",
        "Stages and replicas",
        "Own time beyond the median rank's, as a share of a typical step. A row is a heavy stage; "
        "one cell is a slow machine. A replica has a pipeline for each tensor-parallel rank.",
        heat_maps.by_stage,
    ),
    Panel(
        "gpu_time",
        "GPU time",
        "Where each GPU's time goes",
        "From each GPU's first event to its last or, if much is left out, in the typical steps. "
        "Communication is exposed when no compute overlaps it, and includes waiting for peers. "
        "Above 16 ranks: the extremes and the median.",
        figures.gpu_time,
    ),
    Panel(
        "path",
        "Critical path",
        "The median step, across ranks",
        "Only work on this path makes the step longer. It is sampled at 1,000 moments, and some "
        "waits are inferred.",
        figures.path,
    ),
    Panel(
        "path_items",
        "Critical path",
        "What is on the path",
        "The 100 largest items, as means over the typical steps.",
        tabulate=tables.plain,
    ),
    Panel(
        "stragglers",
        "Communication",
        "Who holds up the rest",
        "Excess is how much less a rank waits in a step than its peers do. Up to 100 ranks.",
        tabulate=tables.plain,
    ),
    Panel(
        "collectives",
        "Communication",
        "Collectives and bus bandwidth",
        "Sizes are of the whole buffer. Transfers start when the last member arrives. Where "
        "members were not traced, waiting is included and the bandwidth is a lower bound (▲).",
        figures.bandwidth,
        tables.plain,
        is_sum=True,
    ),
    Panel(
        "xla_programs",
        "XLA",
        "Programs",
        "Executions on all devices, after warm-up where there are any. Waiting is for the slowest "
        "member of a collective; overlap is the share of communication that computing hid.",
        tabulate=tables.plain,
        needs="xla",
    ),
    Panel(
        "xla_operations",
        "XLA",
        "Operations",
        "The 100 costliest, each with the JAX scope that it came from.",
        tabulate=tables.plain,
        needs="xla",
    ),
    Panel(
        "xla_compilation",
        "XLA",
        "Compiling",
        "The 20 costliest phases and passes, over all processes.",
        tabulate=tables.plain,
        needs="xla",
    ),
    Panel(
        "passes",
        "Model",
        "Time by pass",
        "Shares of summed GPU time on all ranks, or without a GPU, of the operators' time. A pass "
        "is inferred from the operators above each launch. “Other” includes work that was launched "
        "before the recording.",
        model_figures.passes,
        is_sum=True,
    ),
    Panel(
        "modules",
        "Model",
        "Time by module",
        "Each module's own time on all ranks, without its children's. Repeated layers share a row.",
        model_figures.modules,
        tables.plain,
        is_sum=True,
    ),
    Panel(
        "roofline",
        "Model",
        "Roofline",
        "Products, convolutions and attention by shape; a larger dot takes more time. Under the "
        "slope, memory sets the limit. Work is inferred from shapes, and other operators are "
        "missing. An unknown GPU has no roof: set peak_tflops and peak_gb_per_s in the query.",
        model_figures.roofline,
        model_figures.roofline_table,
        is_sum=True,
    ),
    Panel(
        "flops",
        "Model",
        "FLOP utilisation",
        "The operations above over the whole step, recomputation included. “Covered” is the share "
        "of compute time whose operations are known. Up to 16 ranks.",
        tabulate=tables.plain,
    ),
    Panel(
        "families",
        "Kernels",
        "GPU time by family",
        "Shares of summed GPU time on all ranks. A family is inferred from the names of the kernel "
        "and its operator; the table gives each family's costliest kernel.",
        figures.families,
        tables.plain,
        is_sum=True,
    ),
    Panel(
        "kernels",
        "Kernels",
        "The costliest kernels",
        "Shares of summed GPU time on all ranks, on or off the critical path. A communication "
        "kernel's time includes waiting for peers. Up to 200 kernels.",
        figures.kernels,
        tables.plain,
        is_sum=True,
    ),
    Panel(
        "memory_history",
        "Memory",
        "Memory by holder",
        "The device that ran out of memory, or else the fullest. A holder is the first frame "
        "outside PyTorch.",
        memory_figures.history,
        needs="snapshot",
    ),
    Panel(
        "memory_holders",
        "Memory",
        "Held at the peak",
        "The 50 largest holders on that device.",
        tabulate=tables.plain,
        needs="snapshot",
    ),
    Panel(
        "memory_ranks",
        "Memory",
        "Peaks by rank",
        "The excess is over the median of the other ranks.",
        tabulate=tables.plain,
        needs="snapshot",
    ),
    Panel(
        "memory",
        "Memory",
        "Allocated memory",
        "What tensors hold on the four fullest devices; each recording of a device counts apart.",
        memory_figures.allocated,
        is_by_phase=False,
    ),
    Panel(
        "memory_categories",
        "Memory",
        "Memory by category",
        "The memory export with the highest peak.",
        memory_figures.categories,
        needs="memory",
    ),
)


def setting(values: Mapping[str, object]) -> str:
    """The statements that set these parameters, but for those left at their default."""
    return "".join(f"SET VARIABLE {k} = {duck.literal(v)};\n" for k, v in values.items() if v)


def runnable_sql(
    queries: Queries, run: str, panel: Panel, phase: str | None, steps: list[int] | None
) -> str:
    """The panel's own file, as a query that gives its rows in `tracelake sql`."""
    body = re.sub(r"\A(--.*\n)+", "", queries.catalog.get(panel.source).text).rstrip("; \n")
    setup = setting({"phase": phase, "steps": steps})
    return f"{setup}SELECT * FROM (\n{body}\n) WHERE run = {duck.literal(run)};"


def plot(queries: Queries, run: str, name: str, phase: str | None) -> Figure:
    charts = {panel.name: (panel, panel.draw) for panel in PANELS if panel.draw}
    if name not in charts:
        raise TracelakeError(
            f"There is no chart named {name!r}.{suggest(name, charts)} "
            f"The charts are: {', '.join(charts)}."
        )
    panel, draw = charts[name]
    sums = [panel.source] if panel.is_sum else []
    rows = fetch(queries, run, [panel.source], phase, sums)[panel.source]
    if not rows or not (figure := draw(rows)):
        raise TracelakeError(f"Run {run} has too little data for the chart {name!r}.")
    return figure
