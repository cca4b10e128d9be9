"""The charts about the model: its passes, its modules and the roofline."""

import math
from itertools import cycle

from ...runtime.duck import Row
from ...runtime.wording import duration
from ..cells import percent
from . import drawing as d
from . import tables
from .drawing import Figure, bars, figure, grouped, hover, label, lanes, titled

_PASSES = {
    "forward": d.BLUE,
    "recompute": d.PINK,
    "backward": d.ORANGE,
    "optimizer": d.GREEN,
    "other": d.GREY,
}
_MOST_MODULES = 10
_LONGEST_PATH = 60


def passes(rows: list[Row]) -> Figure:
    traces = [
        bars(
            row["pass"].capitalize(),
            _PASSES[row["pass"]],
            orientation="h",
            x=[row["total_frac"]],
            y=[0],
            text=[f"{row['total_frac']:.0%}" if row["total_frac"] >= 0.04 else ""],
            textposition="inside",
            insidetextanchor="middle",
            hovertext=[hover(row["pass"], f"{duration(row['total_ns'])} on all ranks")],
        )
        for row in rows
    ]
    return figure(traces, 110, {"tickformat": ".0%", "range": [0, 1]}, lanes([""]))


def modules(rows: list[Row]) -> Figure | None:
    columns = {name: f"{name}_ns" for name in _PASSES if f"{name}_ns" in rows[0]}
    shown = [row for row in rows[:_MOST_MODULES] if row["total_frac"]]
    totals = [sum(row[column] or 0 for column in columns.values()) for row in shown]
    traces = [
        bars(
            name.capitalize(),
            _PASSES[name],
            orientation="h",
            x=[
                r["total_frac"] * (r[column] or 0) / all_
                for r, all_ in zip(shown, totals, strict=True)
            ],
            y=list(range(len(shown))),
            hovertext=[hover(r["module"], f"{name}: {duration(r[column] or 0)}") for r in shown],
        )
        for name, column in columns.items()
        if any(row[column] for row in shown)
    ]
    names = [label(_tail(row["module"])) for row in shown]
    return (
        figure(traces, 70 + 26 * len(shown), {"tickformat": ".0%"}, lanes(names)) if shown else None
    )


def _tail(path: str) -> str:
    """The end of a path tells modules apart."""
    while len(path) > _LONGEST_PATH and "/" in path.removeprefix("…/"):
        path = "…/" + path.removeprefix("…/").partition("/")[2]
    return path


def roofline(rows: list[Row]) -> Figure | None:
    if not (rows := [row for row in rows if row["intensity"]]):
        return None
    roofs = {
        (r["precision"], r["peak_tflops"], r["peak_gb_per_s"]) for r in rows if r["peak_tflops"]
    }
    ridges = [1000 * tflops / gb_per_s for _, tflops, gb_per_s in roofs]
    left = min(*ridges, *(row["intensity"] for row in rows), math.inf) / 3
    right = max(*ridges, *(row["intensity"] for row in rows), 0) * 3
    lines: list[Row] = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": f"{precision} peak",
            "x": [left, 1000 * tflops / gb_per_s, right],
            "y": [left * gb_per_s / 1000, tflops, tflops],
            "line": {"color": d.MUTED, "width": 1.5, "dash": dash},
            "hovertext": hover(f"{precision}: {tflops:,g} TFLOP/s, {gb_per_s:,g} GB/s"),
        }
        for (precision, tflops, gb_per_s), dash in zip(
            sorted(roofs), cycle(("solid", "dash", "dot"))
        )
    ]
    most_ns = max(row["busy_ns"] for row in rows)
    points: list[Row] = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": label(op_name),
            "x": [row["intensity"] for row in part],
            "y": [row["tflops"] for row in part],
            "marker": {
                "color": colour,
                "opacity": 0.75,
                "size": [6 + 20 * math.sqrt(row["busy_ns"] / most_ns) for row in part],
            },
            "hovertext": [_about(row) for row in part],
        }
        for (op_name, part), colour in zip(grouped(rows, "op_name").items(), cycle(d.SERIES))
    ]
    x, y = (
        titled(
            words, type="log", **_log_ticks([v for trace in points + lines for v in trace[axis]])
        )
        for axis, words in (("x", "Operations per byte"), ("y", "TFLOP/s"))
    )
    return figure([*points, *lines], 340, x, y)


def _log_ticks(values: list[float]) -> Row:
    """Powers of ten, and in a range that may hold just one, their doubles and halves."""
    return {"dtick": 1} if max(values) > 100 * min(values) else {"dtick": "D2", "tickformat": "~g"}


def _about(row: Row) -> str:
    reached = row["efficiency_frac"] and f"{percent(row['efficiency_frac'])} of the roofline"
    speed = f"{row['tflops']:.3g} TFLOP/s for {duration(row['busy_ns'])}"
    return hover(row["op_name"], row["input_dims"], speed, reached)


def roofline_table(rows: list[Row]) -> tables.Table:
    return tables.plain([{k: v for k, v in r.items() if not k.startswith("peak_")} for r in rows])
