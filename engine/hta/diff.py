"""HTA's `TraceDiff`: counts and durations by name in two sets of traces."""

from enum import Enum
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..api import PathLike
from ..runtime.errors import TracelakeError
from ..runtime.text import numbered
from . import figures
from .analysis import TraceAnalysis
from .internals import WithoutInternals
from .job import Job, from_frames, listed
from .loading import load

Numbers: TypeAlias = int | list[int] | None
_CHANGES = ("added", "deleted", "increased", "decreased", "unchanged")


class DeviceType(Enum):
    CPU = 1
    GPU = 2
    ALL = 3


class LabeledTrace(WithoutInternals):
    """Traces under a label, loaded from `trace_dir` or shared with the `TraceAnalysis` in `t`."""

    def __init__(
        self,
        label: str | None = None,
        t: TraceAnalysis | None = None,
        trace_dir: PathLike | None = None,
        *,
        warehouse: PathLike | None = None,
    ) -> None:
        if isinstance(t, TraceAnalysis):
            self._job = Job(t.warehouse, t._job.ranks)
        elif t is None and trace_dir is not None:
            self._job = Job(*load(None, trace_dir, warehouse))
        else:
            raise TracelakeError("Give LabeledTrace a trace_dir, or a TraceAnalysis as t.")
        self.label = label or Path(trace_dir or "trace").name
        self.warehouse = self._job.warehouse

    def ranks(self) -> list[int]:
        return sorted(self._job.ranks)

    def iterations(self) -> list[int]:
        """The step numbers. A trace without markers is one step, numbered 0."""
        return self._job.step_numbers()

    def extract_ops(
        self,
        rank: Numbers = None,
        iteration: Numbers = None,
        device_type: DeviceType = DeviceType.ALL,
    ) -> pd.DataFrame:
        """Host spans and GPU work, by default of the first rank's first step."""
        known = self.iterations()
        steps = listed(iteration) or known[:1]
        if absent := set(steps) - set(known):
            raise TracelakeError(
                f"{self.label} has no {numbered('step', absent)}. It has {numbered('step', known)}."
            )
        ranks = self._job.chosen(rank)
        operations = self._job.frame(
            "_hta_operations", ranks, steps=steps or None, hta_side=device_type.name
        )
        return operations if len(ranks) > 1 else operations.drop(columns="rank")

    def get_ops_summary(self, ops: pd.DataFrame) -> pd.DataFrame:
        """What `extract_ops` returned, by category and name."""
        return from_frames("_hta_summary", {"given": _needed(ops)})


Side: TypeAlias = LabeledTrace | TraceAnalysis | PathLike


class TraceDiff:
    """Compares what ran. To learn why a step got slower, use `Warehouse.diff`."""

    @classmethod
    def compare_traces(
        cls,
        control: Side,
        test: Side,
        control_rank: Numbers = None,
        test_rank: Numbers = None,
        control_iteration: Numbers = None,
        test_iteration: Numbers = None,
        device_type: DeviceType = DeviceType.ALL,
        use_short_name: bool = False,
    ) -> pd.DataFrame:
        """A row for each name. Differences are test minus control, in microseconds."""
        before, after = _labelled(control, "Control"), _labelled(test, "Test")
        table = _compared(
            before.extract_ops(control_rank, control_iteration, device_type),
            after.extract_ops(test_rank, test_iteration, device_type),
            use_short_name,
        )
        labels = ("Control", "Test") if before.label == after.label else (before.label, after.label)
        names = {
            f"{side}_{figure}": f"{label}_{figure}"
            for side, label in zip(("control", "test"), labels, strict=True)
            for figure in ("counts", "total_duration")
        }
        table = table.drop(columns="change").rename(columns=names)
        return table.rename_axis("short_name" if use_short_name else "name")

    @classmethod
    def ops_diff(
        cls,
        control: Side,
        test: Side,
        control_rank: Numbers = None,
        test_rank: Numbers = None,
        control_iteration: Numbers = None,
        test_iteration: Numbers = None,
        device_type: DeviceType = DeviceType.ALL,
    ) -> dict[str, list[str]]:
        """The names, sorted by how their counts changed."""
        table = _compared(
            _labelled(control, "Control").extract_ops(control_rank, control_iteration, device_type),
            _labelled(test, "Test").extract_ops(test_rank, test_iteration, device_type),
            is_short=False,
        )
        return {change: list(table.index[table["change"] == change]) for change in _CHANGES}

    @classmethod
    def visualize_counts_diff(
        cls, df: pd.DataFrame, show_image: bool = True, export_image_path: str | None = None
    ) -> None:
        """Draw the counts of a `compare_traces` result."""
        _draw(df, "diff_counts", "Calls, test minus control", show_image, export_image_path)

    @classmethod
    def visualize_duration_diff(
        cls, df: pd.DataFrame, show_image: bool = True, export_image_path: str | None = None
    ) -> None:
        """Draw the durations of a `compare_traces` result."""
        _draw(df, "diff_duration", "Time (µs), test minus control", show_image, export_image_path)


def _labelled(side: Side, label: str) -> LabeledTrace:
    if isinstance(side, LabeledTrace):
        return side
    if isinstance(side, TraceAnalysis):
        return LabeledTrace(label, side)
    return LabeledTrace(label, trace_dir=side)


def _needed(operations: pd.DataFrame) -> pd.DataFrame:
    return operations[["cat", "name", "dur"]]


def _compared(control: pd.DataFrame, test: pd.DataFrame, is_short: bool) -> pd.DataFrame:
    sides = {"given_control": _needed(control), "given_test": _needed(test)}
    return from_frames("_hta_compared", sides, bool(is_short)).set_index("shown")


def _draw(table: pd.DataFrame, column: str, title: str, is_shown: bool, path: str | None) -> None:
    figure = figures.bars(table.rename_axis("name").reset_index(), title, "name", column)
    if is_shown:
        figures.show(figure)
    if path:
        figures.save(figure, path)
