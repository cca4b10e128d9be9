"""One rank's critical path over some instances of an annotation."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ..api import PathLike, ingest
from ..outputs.perfetto import trace_writer
from ..runtime.errors import TracelakeError
from ..runtime.text import counted
from . import overlays
from .internals import EVENTS, WithoutInternals
from .job import Job, containing, listed
from .loading import temporary_folder

_PATH = "`get_critical_path_breakdown()`, or `.warehouse.analysis('critical_path')`"
_GRAPH = "`.warehouse.graph(step)`, a networkx graph"


class CPGraph(WithoutInternals):
    """A critical path. Its `warehouse` holds that rank alone."""

    _EQUIVALENTS: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(("t", "t_full", "trace_df", "full_trace_df", "symbol_table"), EVENTS),
        **dict.fromkeys(("graph", "nodes", "edges", "node_list", "get_nodes_for_event"), _GRAPH),
        **dict.fromkeys(("event_to_start_node_map", "event_to_end_node_map"), _GRAPH),
        **dict.fromkeys(("critical_path", "show_critical_path", "bound_by"), _PATH),
        **dict.fromkeys(("critical_path_nodes", "critical_path_edges_set"), _PATH),
        **dict.fromkeys(("critical_path_events_set", "edge_to_event_map"), _PATH),
        **dict.fromkeys(("get_events_for_edge", "get_event_attribution_for_edge"), _PATH),
        "get_edges_attributed_to_event": _PATH,
        "save": "`TraceAnalysis(..., warehouse=FOLDER)`, which keeps the data and its results",
    }

    def __init__(self, job: Job, rank: int, parameters: Mapping[str, Any]) -> None:
        self.rank = rank
        self.warehouse = job.warehouse
        self._job = job
        self._parameters = parameters

    def get_critical_path_breakdown(self) -> pd.DataFrame:
        """The path's segments in time order."""
        return self._job.frame("_hta_path_breakdown", **self._parameters)

    def summary(self) -> "pd.Series[float]":
        """The percentage of the path that each class takes."""
        shares = self._job.frame("_hta_path_summary", **self._parameters)
        return shares.set_index("bound_by")["duration"]

    def _write(self, folder: PathLike, only_critical: bool, all_arrows: bool) -> Path:
        job, values = self._job, self._parameters
        shown = {"hta_only_critical": only_critical, "hta_arrows": all_arrows}
        parts: list[overlays.Part] = [
            (trace_writer.events, job.rows("_hta_path_trace", None, **values, **shown)),
            (trace_writer.flows, job.rows("_hta_path_arrows", None, **values)),
        ]
        crossed = job.rows("_hta_path", **values).select("trace_id").distinct().fetchall()
        only = [trace_id for (trace_id,) in crossed] or None
        prefix = "overlaid_critical_path_"
        paths = overlays.write_copies(
            job, self.rank, parts, folder=folder, prefix=prefix, only=only
        )
        return paths[0]


def alone(job: Job, rank: int) -> Job:
    """The rank as a job of its own, because among its peers the path would cross to them."""
    paths = [path for (path,) in job.rows("traces", rank).select("path").fetchall()]
    stored = job.ranks[rank]
    if len(job.ranks) == 1:
        return Job(job.warehouse, job.ranks)
    return Job(ingest(paths, temporary_folder(), rank=stored, quiet=True), {rank: stored})


def find(
    job: Job, rank: int, annotation: str, instances: int | Iterable[int] | None, loading: list[str]
) -> CPGraph | None:
    parameters: dict[str, Any] = {"hta_loading": loading or None}
    if not annotation:
        return CPGraph(job, rank, parameters)
    parameters["step_annotation"] = marker = containing(annotation)
    found = job.rows("_hta_instances", hta_text=annotation, step_annotation=marker)
    spans = found.select("start_ns, end_ns").fetchall()
    if not spans:
        return None
    bounds = listed(instances) or [0]
    if not 0 <= bounds[0] <= bounds[-1] < len(spans):
        raise TracelakeError(
            f"Rank {rank} has {counted(len(spans), 'span')} whose name holds {annotation!r}, so "
            f"instance_id cannot be {instances}. Choose from 0 to {len(spans) - 1}."
        )
    chosen = spans[bounds[0] : bounds[-1] + 1]
    parameters["hta_window_ns"] = [chosen[0][0], max(end_ns for _, end_ns in chosen)]
    return CPGraph(job, rank, parameters)
