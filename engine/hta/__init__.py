"""The interface of Holistic Trace Analysis 0.6.1, answered by tracelake's SQL.

See docs/from-hta.md for the analysis behind each method, and for where the numbers differ.
"""

from importlib.util import find_spec

from ..runtime.errors import TracelakeError


class _PandasMissingError(TracelakeError, ImportError):
    pass


if find_spec("pandas") is None:
    raise _PandasMissingError(
        "tracelake.hta returns DataFrames, and pandas is not installed. "
        "Install it, or tracelake's `pandas` extra."
    )

from .analysis import TraceAnalysis
from .critical_path import CPGraph
from .diff import DeviceType, LabeledTrace, TraceDiff
from .overlays import TimeSeriesTypes

__all__ = ["CPGraph", "DeviceType", "LabeledTrace", "TimeSeriesTypes", "TraceAnalysis", "TraceDiff"]
