"""Reasons not to take one run's result at face value, as its header's `doubts` line finds them."""

from collections.abc import Collection, Mapping

from .queries import Queries


def doubts_about(
    queries: Queries,
    name: str,
    run: str,
    steps: Collection[int] | None,
    values: Mapping[str, object],
) -> list[str]:
    doubts: list[str] = []
    for source in queries.catalog.get(name).doubts:
        own = queries.catalog.taken_by([queries.catalog.get(source)], {"steps": steps, **values})
        rows = queries.analysis(source, run, values=own).select("doubt").order("doubt")
        doubts += [doubt for (doubt,) in rows.fetchall()]
    return doubts
