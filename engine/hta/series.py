"""Summaries of the time series that HTA's methods pass around as `{rank: DataFrame}`."""

from collections.abc import Mapping

import pandas as pd

from ..runtime.errors import TracelakeError
from .job import from_frames

Series = Mapping[int, pd.DataFrame]


def described(series: Series, track: str, level: str, *, above: int) -> pd.DataFrame | None:
    """Statistics of the levels above a floor, shaped like pandas' grouped `describe`."""
    points = _points(series, track, level)
    if points is None:
        return None
    summary = from_frames("_hta_described", {"given": points}, above)
    summary = summary.rename(columns={"track": track}).set_index(["rank", track])
    summary.columns = pd.MultiIndex.from_product([[level], list(summary.columns)])
    return None if summary.empty else summary


def blocked(series: Series, capacity: int) -> pd.DataFrame | None:
    points = _points(series, "stream", "queue_length")
    return None if points is None else from_frames("_hta_blocked", {"given": points}, int(capacity))


def _points(series: Series, track: str, level: str) -> pd.DataFrame | None:
    needed = ["ts", "pid", track, level]
    parts = []
    for rank, frame in series.items():
        if absent := [column for column in needed if column not in frame]:
            raise TracelakeError(
                f"The series of rank {rank} lacks {', '.join(absent)}. "
                "Pass what get_queue_length_time_series returned."
            )
        if not frame.empty:
            parts.append(frame[needed].assign(rank=rank))
    if not parts:
        return None
    points = pd.concat(parts, ignore_index=True).reset_index(names="position")
    return points.rename(columns={track: "track", level: "level"}).astype({"pid": str})
