"""Choosing one step of a run, and fetching its dependency graph."""

import networkx as nx

from ..graphs.step_graph import build
from ..runtime.errors import TracelakeError
from ..runtime.text import numbered
from .queries import Queries


def step_graph(
    queries: Queries, run: str, step: int | None, capture: int | None
) -> "nx.DiGraph[int]":
    steps = queries.analysis("job_steps", run).order("NOT is_typical, capture, step")
    known = steps.select("capture, step").fetchall()
    found = [(c, s) for c, s in known if capture in (None, c) and step in (None, s)]
    if not found:
        raise TracelakeError(
            f"Run {run} has no such step. It has {numbered('step', (s for _, s in known))} "
            f"in {numbered('capture', (c for c, _ in known))}."
        )
    chosen_capture, chosen_step = found[0] if step is None else min(found)
    edges = queries.analysis("_step_graph", run, steps=[chosen_step])
    return build(edges.filter(f"capture = {chosen_capture}"))
