"""The charts about traces. Each takes the rows of one query, and there is at least one."""

from itertools import cycle, pairwise

from ...runtime.duck import Row
from ...runtime.wording import duration, size
from ..cells import percent
from ..comparison import MOVED
from . import drawing as d
from .drawing import CAUSES, Figure, bars, figure, grouped, hover, label, lanes, ticks, titled

_KINDS = {"compute": "gpu_compute", "comm": "communication", "memory": "gpu_memory"}
_MOST_BARS = 10


def steps(rows: list[Row]) -> Figure:
    unit, scale = d.time_unit(max(row["duration_ns"] for row in rows))
    bins, by_cause = grouped(rows, "bin"), grouped(rows, "bound_by")
    places = {key: place for place, key in enumerate(bins)}
    totals = {key: duration(sum(row["duration_ns"] for row in part)) for key, part in bins.items()}
    traces = [
        bars(
            words,
            colour,
            x=[places[row["bin"]] for row in part],
            y=[row["duration_ns"] / scale for row in part],
            hovertext=[
                hover(
                    f"Step {row['step']}: {totals[row['bin']]}",
                    f"{words}: {duration(row['duration_ns'])}",
                )
                for row in part
            ],
        )
        for cause, (words, colour) in CAUSES.items()
        if (part := by_cause.get(cause))
    ]
    spare = max(0.5, (5 - len(bins)) / 2)
    x = ticks([part[0]["step"] for part in bins.values()], 10)
    x["range"] = [-spare, len(bins) - 1 + spare]
    return figure(traces, 290, titled("Step", **x), {"ticksuffix": unit})


def gpu_time(rows: list[Row]) -> Figure:
    parts = {
        "compute_frac": ("Compute", d.BLUE),
        "exposed_comm_frac": ("Exposed communication", d.ORANGE),
        "memory_frac": ("Copies alone", d.GREEN),
        "idle_frac": ("Idle", d.GREY),
    }
    traces = [
        bars(
            words,
            colour,
            orientation="h",
            x=[row[column] for row in rows],
            y=list(range(len(rows))),
            text=[f"{row[column]:.0%}" if row[column] >= 0.04 else "" for row in rows],
            textposition="inside",
            insidetextanchor="middle",
            hovertext=[hover(f"Rank {r['rank']}", f"{words}: {percent(r[column])}") for r in rows],
        )
        for column, (words, colour) in parts.items()
    ]
    names = [f"{'(median) ' if row['is_median'] else ''}rank {row['rank']}" for row in rows]
    x = {"tickformat": ".0%", "range": [0, 1]}
    return figure(traces, 70 + 28 * len(rows), x, lanes(names), bargap=0.22)


def path(rows: list[Row]) -> Figure:
    unit, scale = d.time_unit(rows[0]["step_ns"])
    tick = rows[0]["step_ns"] / 1000 / scale
    used = {row["lane"] for row in rows}.union(rows[0]["small_job_ranks"])
    order = sorted(used, key=lambda lane: (lane is None, lane))
    by_cause = grouped(rows, "bound_by")
    traces = [
        bars(
            words,
            colour,
            orientation="h",
            width=0.7,
            base=[row["first_tick"] * tick for row in part],
            x=[(row["end_tick"] - row["first_tick"]) * tick for row in part],
            y=[order.index(row["lane"]) for row in part],
            hovertext=[
                hover(
                    d.short(row["name"]),
                    f"{words} on rank {row['rank']}: {duration(row['duration_ns'])}",
                    row["annotation"] and f"in {row['annotation']}",
                )
                for row in part
            ],
        )
        for cause, (words, colour) in CAUSES.items()
        if (part := by_cause.get(cause))
    ]
    hops = [(a, b) for a, b in pairwise(rows) if a["lane"] != b["lane"]]
    links = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for _, b in hops for x in (b["first_tick"] * tick, b["first_tick"] * tick, None)],
        "y": [y for a, b in hops for y in (order.index(a["lane"]), order.index(b["lane"]), None)],
        "line": {"color": d.MUTED, "width": 1, "dash": "dot"},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    names = ["other ranks" if lane is None else f"rank {lane}" for lane in order]
    capture = f" of capture {rows[0]['capture']}" if rows[0]["captures"] > 1 else ""
    x = titled(
        f"Time into step {rows[0]['step']}{capture}", ticksuffix=unit, range=[0, 1000 * tick]
    )
    y = lanes(names) | {"showgrid": True}
    return figure([*traces, links], 100 + 32 * len(order), x, y, barmode="overlay")


def bandwidth(rows: list[Row]) -> Figure | None:
    known = [row for row in rows if row["size_bytes"] and row["bus_gb_per_s"]]
    if len(known) < 2:
        return None
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "cliponaxis": False,
            "name": label(op),
            "x": [row["size_bytes"] for row in part],
            "y": [row["bus_gb_per_s"] for row in part],
            "marker": {
                "color": colour,
                "size": 11,
                "symbol": ["triangle-up" if row["is_lower_bound"] else "circle" for row in part],
            },
            "hovertext": [
                hover(
                    f"{op} of {size(row['size_bytes'])} among {row['group_size']} ranks",
                    f"{'at least ' if row['is_lower_bound'] else ''}{row['bus_gb_per_s']:.3g} GB/s",
                )
                for row in part
            ],
        }
        for (op, part), colour in zip(grouped(known, "op").items(), cycle(d.SERIES))
    ]
    # Whole decades, so that two close sizes do not get an axis of their own.
    digits = [len(str(row["size_bytes"])) for row in known]
    decades = [10**power for power in range(min(digits) - 1, max(digits) + 1)]
    x = {"tickvals": decades, "ticktext": [size(count) for count in decades]}
    x["range"] = [min(digits) - 1.1, max(digits) + 0.1]
    y = {"ticksuffix": " GB/s", "range": [0, 1.15 * max(row["bus_gb_per_s"] for row in known)]}
    return figure(traces, 260, titled("Size", type="log", **x), y)


def families(rows: list[Row]) -> Figure:
    trace = bars(
        "GPU time",
        CAUSES["gpu_compute"][1],
        orientation="h",
        x=[row["total_frac"] for row in rows],
        y=list(range(len(rows))),
        hovertext=[hover(row["family"], duration(row["total_ns"])) for row in rows],
        showlegend=False,
    )
    names = [row["family"] for row in rows]
    return figure([trace], 70 + 26 * len(rows), {"tickformat": ".0%"}, lanes(names))


def kernels(rows: list[Row]) -> Figure:
    rows = [row | {"place": place} for place, row in enumerate(rows[:_MOST_BARS])]
    traces = [
        bars(
            *CAUSES[_KINDS[kind]],
            orientation="h",
            x=[row["total_frac"] for row in part],
            y=[row["place"] for row in part],
            hovertext=[hover(d.short(row["kernel"]), duration(row["total_ns"])) for row in part],
        )
        for kind, part in grouped(rows, "kind").items()
    ]
    names = [label(d.short(row["kernel"]), 56) for row in rows]
    return figure(traces, 70 + 26 * len(rows), {"tickformat": ".0%"}, lanes(names))


def changes(rows: list[Row]) -> Figure | None:
    """The largest rows of one section of `diff`."""
    moved = [row for row in rows if row["change_ns"]]
    rows = sorted(moved, key=lambda row: -abs(row["change_ns"]))[:_MOST_BARS]
    if not rows:
        return None
    unit, scale = d.time_unit(abs(rows[0]["change_ns"]))
    rows = [row | {"place": place, "way": _way(row)} for place, row in enumerate(rows)]
    traces = [
        bars(
            *way,
            orientation="h",
            x=[row["change_ns"] / scale for row in part],
            y=[row["place"] for row in part],
            hovertext=[
                hover(
                    d.short(r["name"]),
                    f"{duration(r['baseline_ns'])} → {duration(r['candidate_ns'])}",
                )
                for r in part
            ],
        )
        for way, part in grouped(rows, "way").items()
    ]
    names = [
        label(d.short(row["name"]), 48) + ("" if row["rank"] is None else f" on rank {row['rank']}")
        for row in rows
    ]
    x = titled("Change in a step", ticksuffix=unit, zeroline=True, zerolinecolor=d.MUTED)
    return figure(traces, 90 + 26 * len(rows), x, lanes(names))


def _way(row: Row) -> tuple[str, str]:
    """The words and the colour of a change."""
    if row["status"] in MOVED:
        return row["status"].capitalize(), d.ORANGE if row["change_ns"] > 0 else d.BLUE
    if row["is_noise"]:
        return "Within noise", d.GREY
    return ("Slower", d.RED) if row["change_ns"] > 0 else ("Faster", d.GREEN)
