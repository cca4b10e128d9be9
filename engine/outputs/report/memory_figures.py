"""Charts of memory over time."""

from itertools import cycle

from ...runtime.duck import Row
from ...runtime.wording import size
from . import drawing as d
from .drawing import Figure, figure, grouped, hover, label, titled

_BYTES = {"tickformat": "~s", "ticksuffix": "B", "rangemode": "tozero"}


def allocated(rows: list[Row]) -> Figure:
    unit, scale = d.time_unit(max(row["elapsed_ns"] for row in rows))
    traces = []
    devices = grouped(rows, "rank", "trace_id", "device")
    for ((rank, _, device), part), colour in zip(devices.items(), cycle(d.SERIES)):
        name = f"rank {rank}, " + ("host" if device is None else f"GPU {device}")
        name += "" if part[0]["capture"] is None else f", capture {part[0]['capture']}"
        # Up to each slice's peak, then down to what it left.
        points = [(row, row[column]) for row in part for column in ("peak_bytes", "last_bytes")]
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "x": [row["elapsed_ns"] / scale for row, _ in points],
                "y": [count for _, count in points],
                "line": {"color": colour, "width": 1.5, "shape": "hv"},
                "hovertext": [hover(name, size(count or 0)) for _, count in points],
            }
        )
    return _memory_figure(traces, unit)


def categories(rows: list[Row]) -> Figure:
    unit, scale = d.time_unit(max(row["elapsed_ns"] for row in rows))
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "stackgroup": "all",
            "name": label(category),
            "x": [row["elapsed_ns"] / scale for row in part],
            "y": [row["allocated_bytes"] for row in part],
            "line": {"color": colour, "width": 0.5, "shape": "hv"},
            "hovertext": [hover(category, size(row["allocated_bytes"])) for row in part],
        }
        for (category, part), colour in zip(grouped(rows, "category").items(), cycle(d.SERIES))
    ]
    return _memory_figure(traces, unit)


def _memory_figure(traces: list[Row], unit: str) -> Figure:
    return figure(traces, 290, titled("Time since the first record", ticksuffix=unit), _BYTES)


def history(rows: list[Row]) -> Figure | None:
    """Stacked by holder, under what is reserved. Older snapshots have no times."""
    holders = grouped(rows, "holder")
    moments = next(iter(holders.values()))
    if len(moments) < 3:
        return None
    where = f"Rank {rows[0]['rank']}, GPU {rows[0]['device']}"
    if all(row["elapsed_ns"] is not None for row in moments):
        unit, scale = d.time_unit(moments[-1]["elapsed_ns"])
        x = [row["elapsed_ns"] / scale for row in moments]
        axis = titled(f"{where}: time since the first record", ticksuffix=unit)
    else:
        x, axis = [row["position"] for row in moments], titled(f"{where}: allocations and frees")
    line = {"type": "scatter", "mode": "lines", "x": x}
    traces = [
        line
        | {
            "stackgroup": "all",
            "name": label(holder, 45),
            "y": [row["held_bytes"] for row in part],
            "line": {"color": colour, "width": 0.5, "shape": "hv"},
            "hovertext": [hover(holder, size(row["held_bytes"])) for row in part],
        }
        for (holder, part), colour in zip(holders.items(), cycle(d.SERIES))
    ]
    reserved = [row["reserved_bytes"] or 0 for row in moments]
    traces.append(
        line
        | {
            "name": "reserved",
            "y": reserved,
            "line": {"color": d.INK, "width": 1, "dash": "dot", "shape": "hv"},
            "hovertext": [hover("reserved", size(count)) for count in reserved],
        }
    )
    traces += [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": "out of memory",
            "x": [at, at],
            "y": [0, top],
            "line": {"color": d.RED, "width": 2},
            "marker": {"symbol": "x", "size": [0, 12], "color": d.RED},
            "hovertext": "out of memory",
        }
        for at, top, row in zip(x, reserved, moments, strict=True)
        if row["is_failure"]
    ]
    return figure(traces, 380, axis, _BYTES)
