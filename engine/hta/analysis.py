"""HTA's `TraceAnalysis`. Each method passes its arguments to a file of `sql/presentation/hta/`."""

from collections.abc import Mapping

import pandas as pd

from ..api import PathLike
from ..outputs.perfetto import trace_writer
from ..outputs.terminal.screen import tell
from ..runtime.errors import TracelakeError, suggest
from ..runtime.text import numbered
from . import critical_path, figures, overlays, series
from .critical_path import CPGraph
from .internals import WithoutInternals
from .job import Job, containing, listed
from .loading import load
from .overlays import TimeSeriesTypes


class TraceAnalysis(WithoutInternals):
    """The traces of one job. Times are microseconds, and `ranks` defaults to the first rank.

    `.warehouse` leads on to SQL. It lasts until Python exits, unless `warehouse` names a folder.
    """

    def __init__(
        self,
        trace_files: Mapping[int, PathLike] | None = None,
        trace_dir: PathLike = "/tmp/trace",
        include_last_profiler_step: bool | None = False,
        *,
        warehouse: PathLike | None = None,
    ) -> None:
        self._job = Job(*load(trace_files, trace_dir, warehouse))
        self._lone_ranks: dict[int, Job] = {}
        self.warehouse = self._job.warehouse
        self._steps = self._job.step_numbers("source = 'profiler_step'")
        if len(self._steps) > 1 and not include_last_profiler_step:
            tell(
                f"note: step {self._steps.pop()}, the last, and work outside the steps are left "
                "out. include_last_profiler_step=True keeps everything."
            )
            self._job.steps = self._steps

    def get_profiler_steps(self) -> list[int]:
        """The numbers of the `ProfilerStep`s that results cover."""
        return list(self._steps)

    def get_temporal_breakdown(self, visualize: bool = True) -> pd.DataFrame:
        """Each rank's idle, compute and other GPU time, from `temporal_breakdown`."""
        table = self._job.frame("_hta_temporal_breakdown")
        if visualize:
            shares = ["idle_time_pctg", "compute_time_pctg", "non_compute_time_pctg"]
            figures.show(figures.bars(table, "GPU time (%)", "rank", shares))
        return table

    def get_comm_comp_overlap(self, visualize: bool = True) -> pd.DataFrame:
        """The percentage of each rank's communication that compute hides, from `comm_overlap`."""
        table = self._job.frame("_hta_comm_overlap")
        if visualize:
            title = "Communication hidden by compute (%)"
            figures.show(figures.bars(table, title, "rank", "comp_comm_overlap_pctg"))
        return table

    def get_gpu_kernel_breakdown(
        self,
        visualize: bool = True,
        duration_ratio: float = 0.8,
        num_kernels: int = 10,
        include_memory_kernels: bool = True,
        image_renderer: str = "",
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """GPU time by kind and by kernel, as in `kind_overlaps` and `kernel_stats`."""
        kinds = self._job.frame("_hta_kernel_types", hta_memory=include_memory_kernels)
        kernels = self._job.frame(
            "_hta_kernels",
            hta_memory=include_memory_kernels,
            hta_names=num_kernels,
            hta_ratio=duration_ratio,
        )
        if visualize:
            figure = figures.bars(kinds, "GPU time by kind (%)", "kernel_type", "percentage")
            figures.show(figure, image_renderer)
            for kind, rows in kernels.groupby("kernel_type"):
                _draw_by_name(rows, f"{kind} kernels", image_renderer)
        return kinds, kernels

    def get_gpu_user_annotation_breakdown(
        self,
        use_gpu_annotation: bool = True,
        visualize: bool = True,
        duration_ratio: float = 0.8,
        num_kernels: int = 1000,
        allowlist_patterns: list[str] | None = None,
        image_renderer: str | None = None,
    ) -> pd.DataFrame | None:
        """GPU or host time by annotation, from `call_tree`. None without annotations."""
        table = self._job.frame(
            "_hta_annotations",
            hta_on_gpu=use_gpu_annotation,
            hta_names=num_kernels,
            hta_ratio=duration_ratio,
            hta_kept=allowlist_patterns or None,
        )
        if table.empty:
            return None
        if visualize:
            _draw_by_name(table, "Annotations", image_renderer)
        return table

    def get_gpu_kernels_with_user_annotations(
        self, rank: int, expand_names: bool = True, shorten_names: bool = True
    ) -> pd.DataFrame | None:
        """The rank's `gpu_events`, each with its annotation. None without GPU work."""
        table = self._job.by_rank("_hta_annotated_kernels", rank, hta_short=shorten_names)[rank]
        if not expand_names:
            table = table.drop(columns=["s_name", "s_cat", "s_user_annotation"])
        return None if table.empty else table

    def get_idle_time_breakdown(
        self,
        ranks: list[int] | None = None,
        streams: list[int] | None = None,
        visualize: bool = True,
        visualize_pctg: bool = True,
        show_idle_interval_stats: bool = False,
        consecutive_kernel_delay: int = 30,
    ) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Why each stream idled, as in `idle_time`, and on request the gaps' distribution."""
        gap_ns = round(consecutive_kernel_delay * 1000)
        table = self._job.frame("_hta_idle_time", self._job.chosen(ranks), short_gap_ns=gap_ns)
        if listed(streams):
            table = table[table["stream"].isin(listed(streams))].reset_index(drop=True)
        totals = table[["rank", "stream", "idle_category", "idle_time", "idle_time_ratio"]]
        if visualize:
            height = "idle_time_ratio" if visualize_pctg else "idle_time"
            for rank, rows in totals.groupby("rank"):
                title = f"Rank {rank}: idle time"
                figures.show(figures.bars(rows, title, "stream", height, color="idle_category"))
        gaps = table.drop(columns=["idle_time", "idle_time_ratio"]).set_index("idle_category")
        return totals, gaps if show_idle_interval_stats else None

    def get_cuda_kernel_launch_stats(
        self,
        ranks: list[int] | None = None,
        runtime_cutoff: int = 50,
        launch_delay_cutoff: int = 100,
        include_memory_events: bool = True,
        visualize: bool = True,
    ) -> dict[int, pd.DataFrame]:
        """Each rank's `launches`. The cut-offs choose only what is drawn."""
        tables = self._job.by_rank("_hta_launches", ranks, hta_memory=include_memory_events)
        if visualize:
            for rank, table in tables.items():
                figures.launch_outliers(rank, table, runtime_cutoff, launch_delay_cutoff)
        return tables

    def get_aten_op_kernels_and_delay(
        self, ranks: list[int] | None = None, sort_by: list[str] | None = None
    ) -> dict[int, pd.DataFrame]:
        """Each rank's `operator_launch_delay`, the greatest of `sort_by` first."""
        tables = self._job.by_rank("_hta_aten_delay", ranks)
        order = [sort_by] if isinstance(sort_by, str) else sort_by or ["occurrence_count"]
        columns = list(next(iter(tables.values())).columns)
        for name in order:
            if name not in columns:
                raise TracelakeError(f"There is no column {name!r}.{suggest(name, columns)}")
        return {r: t.sort_values(order, ascending=False, kind="stable") for r, t in tables.items()}

    def get_frequent_cuda_kernel_sequences(
        self,
        operator_name: str,
        output_dir: str,
        min_pattern_len: int = 3,
        rank: int = 0,
        top_k: int = 5,
        visualize: bool = False,
        compress_other_kernels: bool = True,
    ) -> pd.DataFrame:
        """The rank's `kernel_sequences`. Writes a trace in which the first `top_k` are marked."""
        job = self._job
        search = {"operator": containing(operator_name), "min_kernels": min_pattern_len}
        table = job.by_rank("_hta_sequences", rank, **search)[rank]
        if table.empty:
            return table
        marking = {"hta_top": top_k, "hta_compress": compress_other_kernels}
        marked = job.rows("_hta_sequence_trace", rank, steps=job.steps, **search, **marking)
        parts: list[overlays.Part] = [(trace_writer.events, marked)]
        overlays.write_copies(job, rank, parts, folder=output_dir, prefix="overlaid_")
        if visualize:
            figures.show(figures.bars(table.head(top_k), "Kernel sequences", "pattern", "count"))
        return table

    def get_queue_length_time_series(
        self, ranks: list[int] | None = None
    ) -> dict[int, pd.DataFrame]:
        """The `queue_length_series` of each rank that has one."""
        tables = self._job.by_rank("_hta_queue_series", ranks)
        return {rank: table.set_index("index") for rank, table in tables.items() if len(table)}

    def get_queue_length_summary(self, ranks: list[int] | None = None) -> pd.DataFrame | None:
        """Each stream's queue length, weighted by time. None without launches."""
        lengths = self.get_queue_length_time_series(ranks)
        return self.get_queue_length_summary_from_time_series(lengths)

    def get_queue_length_summary_from_time_series(
        self, queue_length_dict: dict[int, pd.DataFrame]
    ) -> pd.DataFrame | None:
        """The same for a result of `get_queue_length_time_series`, or a part of one."""
        return series.described(queue_length_dict, "stream", "queue_length", above=-1)

    def get_time_spent_blocked_on_full_queue(
        self, queue_length_dict: dict[int, pd.DataFrame], max_queue_length: int = 1024
    ) -> pd.DataFrame | None:
        """How long each stream's queue stood at `max_queue_length` or more."""
        return series.blocked(queue_length_dict, max_queue_length)

    def get_memory_bw_time_series(self, ranks: list[int] | None = None) -> dict[int, pd.DataFrame]:
        """The `copy_bandwidth_series` of each rank that has one."""
        tables = self._job.by_rank("_hta_bandwidth_series", ranks)
        return {rank: table for rank, table in tables.items() if len(table)}

    def get_memory_bw_summary(self, ranks: list[int] | None = None) -> pd.DataFrame | None:
        """Bandwidth while copying, by direction and weighted by time. None without copies."""
        bandwidths = self.get_memory_bw_time_series(ranks)
        return series.described(bandwidths, "name", "memory_bw_gbps", above=0)

    def generate_trace_with_counters(
        self,
        time_series: TimeSeriesTypes | None = None,
        ranks: list[int] | None = None,
        output_suffix: str = "_with_counters",
    ) -> None:
        """Write, beside each rank's trace, a copy with queue lengths and copy bandwidth."""
        for rank in self._job.chosen(ranks):
            overlays.write_counters(self._job, rank, time_series, output_suffix)

    def get_cupti_counter_data_with_operators(
        self, ranks: list[int] | None = None
    ) -> list[pd.DataFrame]:
        """The `cupti_counters` of each rank that has some, with a column for each counter."""
        tables = self._job.by_rank("_hta_cupti", ranks, steps=None)
        return [_with_counter_columns(table) for table in tables.values() if len(table)]

    def get_potential_stragglers(
        self,
        profiler_steps: list[int] | None = None,
        num_candidates: int = 2,
        visualize: bool = False,
        straggler_identification_impl: object = None,
    ) -> list[int]:
        """At most `num_candidates` of the `stragglers`, the worst first. A healthy job has none."""
        if straggler_identification_impl is not None:
            raise TracelakeError(
                "straggler_identification_impl works on HTA's internals. Leave it out, or write "
                "your rule in SQL over `collectives`, with `.warehouse.sql(...)`."
            )
        steps = listed(profiler_steps)
        if steps and set(steps).isdisjoint(recorded := self._job.step_numbers()):
            raise TracelakeError(
                f"There is no {numbered('step', steps)}. "
                f"These traces have {numbered('step', recorded)}."
            )
        table = self._job.frame("_hta_stragglers", steps=steps or self._job.steps)
        if visualize:
            figures.show(figures.bars(table, "Excess in a step (µs)", "rank", "excess"))
        return listed(table.loc[table["is_straggler"], "rank"])[:num_candidates]

    def critical_path_analysis(
        self,
        rank: int,
        annotation: str,
        instance_id: int | tuple[int, int] | None,
        data_load_events: list[str] | None = None,
    ) -> tuple[CPGraph, bool] | None:
        """The rank's own `critical_path` over some of the spans whose name holds `annotation`.

        `instance_id` counts them from 0, and a pair is an inclusive range. None if none matches.
        """
        if rank not in self._lone_ranks:
            self._lone_ranks[rank] = critical_path.alone(self._job, rank)
        job = self._lone_ranks[rank]
        path = critical_path.find(job, rank, annotation, instance_id, data_load_events or [])
        if path is None:
            tell(f"warning: no span of rank {rank} has {annotation!r} in its name.")
            return None
        return path, not path.summary().empty

    def overlay_critical_path_analysis(
        self,
        rank: int,
        critical_path_graph: CPGraph,
        output_dir: str,
        only_show_critical_events: bool = True,
        show_all_edges: bool = False,
    ) -> str:
        """Write the rank's trace with the path marked, and return the file's name."""
        if rank != critical_path_graph.rank:
            raise TracelakeError(
                f"That path is rank {critical_path_graph.rank}'s. "
                f"Call critical_path_analysis for rank {rank} first."
            )
        only_critical = only_show_critical_events and not show_all_edges
        return str(critical_path_graph._write(output_dir, only_critical, show_all_edges))


def _with_counter_columns(table: pd.DataFrame) -> pd.DataFrame:
    counters = pd.DataFrame(list(table.pop("counters")))
    table["op_stack"] = [list(stack) for stack in table["op_stack"]]
    return table.join(counters.drop(columns=list(table.columns), errors="ignore"))


def _draw_by_name(table: pd.DataFrame, title: str, renderer: str | None) -> None:
    totals = figures.bars(table, f"{title}: total", "rank", "sum (us)", color="name")
    means = figures.bars(
        table, f"{title}: mean", "name", "mean (us)", color="rank", side_by_side=True
    )
    for figure in (totals, means):
        figures.show(figure, renderer)
