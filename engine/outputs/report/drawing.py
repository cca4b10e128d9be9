"""What all figures share. They are plain dicts, since plotly's classes are slow to import."""

import html
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from ...runtime.duck import Row
from ...runtime.wording import short_name
from ..cells import printable

Figure: TypeAlias = dict[str, Any]

INK, MUTED, GRID = "#1c2430", "#667085", "#e9ecf1"
BLUE, ORANGE, GREEN, PURPLE = "#3b6fd4", "#ee9a3a", "#2fa58b", "#8a63c9"
RED, PINK, GREY, BROWN = "#d1453b", "#d9779f", "#c3c9d4", "#8d7b68"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, PINK, BROWN, RED, GREY)
#: The values of `bound_by`, each with its words and colour.
CAUSES = {
    "gpu_compute": ("GPU compute", BLUE),
    "communication": ("Communication", ORANGE),
    "gpu_memory": ("Copies", GREEN),
    "host": ("Host", PURPLE),
    "launch": ("Launch delay", PINK),
    "gap": ("GPU gap", BROWN),
    "untraced": ("Untraced", GREY),
}


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def label(value: object, most: int = 90) -> str:
    """Text from a trace as plotly must be given it: it reads tags, and `$` as the start of TeX."""
    text = clipped(printable(str(value)), most)
    return html.escape(text, quote=False).replace("$", "&#36;")


def short(name: object) -> str:
    return "" if name is None else short_name(str(name))


def hover(*lines: object) -> str:
    return "<br>".join(label(line) for line in lines if line)


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """Rows by the value of a column, or by a tuple for several, in order of appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        groups.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return groups


def time_unit(longest_ns: float) -> tuple[str, float]:
    return (
        (" s", 1e9) if longest_ns >= 1e10 else (" ms", 1e6) if longest_ns >= 2e6 else (" µs", 1e3)
    )


def ticks(labels: Sequence[str], most: int = 40) -> dict[str, Any]:
    """An axis of places from 0. Plotly's own categories would merge equal labels."""
    every = -(-len(labels) // most)
    places = list(range(len(labels)))[::every]
    return {"tickvals": places, "ticktext": labels[::every], "showgrid": False}


def lanes(labels: Sequence[str]) -> dict[str, Any]:
    """A vertical axis that reads from the top."""
    return ticks(labels) | {"range": [len(labels) - 0.5, -0.5], "fixedrange": True}


def bars(name: str, colour: object, **data: object) -> dict[str, Any]:
    return {"type": "bar", "name": name, "marker": {"color": colour, "line": {"width": 0}}, **data}


def figure(
    traces: Iterable[dict[str, Any]], height: int, x: dict[str, Any], y: dict[str, Any], **more: Any
) -> Figure:
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True, "ticks": "outside"}
    axis |= {"ticklen": 5, "tickcolor": "white"}
    layout = {
        "height": max(height, 150),  # Any lower, and the axis title runs into its ticks.
        "margin": {"l": 10, "r": 16, "t": 30, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "barmode": "stack",
        "bargap": 0.3,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": axis | x,
        "yaxis": axis | y,
    }
    return {"data": [{"hoverinfo": "text"} | trace for trace in traces], "layout": layout | more}


def titled(text: str, **axis: object) -> dict[str, Any]:
    return {"title": {"text": text, "standoff": 8, "font": {"size": 12, "color": MUTED}}, **axis}
