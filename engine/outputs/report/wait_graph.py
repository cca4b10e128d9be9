"""The wait-for graph as a figure: the cause on the left, and who waits for it to the right."""

from ...runtime.duck import Row
from . import drawing as d
from .drawing import Figure

_MOST_LAYERS = 7
_MOST_IN_LAYER = 6
_ROLES = {
    "culprit": ("Culprit", d.RED),
    "suspect": ("Suspect", d.ORANGE),
    "waiting": ("Waiting", d.BLUE),
    "not blocked": ("Not blocked", d.GREY),
    "call": ("Call", d.MUTED),
}


def wait_graph(rows: list[Row]) -> Figure:
    row_of = {node: index for index, row in enumerate(rows) for node in row["nodes"]}
    edges = sorted({(i, row_of[node]) for i, row in enumerate(rows) for node in row["awaits"]})
    places = {
        node: (x, y - (len(layer) - 1) / 2)
        for x, layer in enumerate(_layers(rows, edges))
        for y, node in enumerate(layer)
    }
    shown = [rows[node] | {"at": at} for node, at in places.items()]
    traces = [_markers(role, part) for role, part in d.grouped(shown, "role").items()]
    arrows = [_arrow(places[a], places[b]) for a, b in edges if a in places and b in places]
    width, depth = (max(at[axis] for at in places.values()) for axis in (0, 1))
    x = {"range": [-0.5, width + 0.5], "showgrid": False, "showticklabels": False}
    if hidden := len(rows) - len(places):
        x |= d.titled(f"{hidden:,} more nodes are not drawn. The table of ranks has the rest.")
    y = {"range": [depth + 0.6, -depth - 0.6], "visible": False}
    return d.figure(traces, int(170 + 190 * depth), x, y, annotations=arrows)


def _layers(rows: list[Row], edges: list[tuple[int, int]]) -> list[list[int]]:
    """Nodes by their distance from the cause, as many as can be read."""
    waiters: dict[int, list[int]] = {}
    for waiter, awaited in edges:
        waiters.setdefault(awaited, []).append(waiter)
    causes = [i for role in ("culprit", "suspect") for i, r in enumerate(rows) if r["role"] == role]
    # In a cycle every rank may be at fault. Starting from one lays the cycle out in a line.
    reached = [node for node in causes if not rows[node]["awaits"]] or causes[:1] or [0]
    layers: list[list[int]] = []
    seen: set[int] = set()
    while reached and len(layers) < _MOST_LAYERS:
        layers.append(reached[:_MOST_IN_LAYER])
        seen.update(layers[-1])
        following = dict.fromkeys(w for node in layers[-1] for w in waiters.get(node, []))
        reached = [node for node in following if node not in seen]
    return layers


def _markers(role: str, rows: list[Row]) -> Row:
    words, colour = _ROLES[role]
    lines = [d.clipped(row["label"], 60).partition(" in ") for row in rows]
    symbol, size = ("diamond", 16) if role == "call" else ("circle", 26)
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": words,
        "x": [row["at"][0] for row in rows],
        "y": [row["at"][1] for row in rows],
        "text": [d.hover(d.clipped(call, 28), d.clipped(group, 28)) for call, _, group in lines],
        "textposition": ["top center" if row["at"][1] < 0 else "bottom center" for row in rows],
        "hovertext": [d.label(row["label"], 200) for row in rows],
        "marker": {"color": colour, "symbol": symbol, "size": size},
    }


def _arrow(tail: tuple[int, float], head: tuple[int, float]) -> Row:
    # An arrow that closes a cycle would lie on top of the others.
    closes_cycle = head[0] >= tail[0]
    lift = 0.2 if closes_cycle else 0
    ends = {"x": head[0], "y": head[1] - lift, "ax": tail[0], "ay": tail[1] - lift}
    style = {"arrowhead": 2, "arrowwidth": 1.4, "arrowcolor": d.RED if closes_cycle else d.MUTED}
    gap = 0 if closes_cycle else 18
    return (
        ends
        | style
        | {"axref": "x", "ayref": "y", "standoff": gap, "startstandoff": gap, "text": ""}
    )
