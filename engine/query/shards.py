"""Splitting a run into groups of ranks that are computed, stored and reused together."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ..warehouse.manifest import Run

#: Small ranks share a shard, so that a thousand of them do not make a thousand files.
SHARD_ROWS = 400_000


class Shard(NamedTuple):
    run: str
    #: None for the whole run.
    ranks: range | None = None

    def whole(self) -> "Shard":
        return Shard(self.run)

    def holds(self, rank: int | None) -> bool:
        return self.ranks is None or (rank is not None and rank in self.ranks)

    def meets(self, other: "Shard") -> bool:
        if self.ranks is None or other.ranks is None:
            return True
        return self.ranks.start < other.ranks.stop and other.ranks.start < self.ranks.stop


def split(run: Run, wanted: Collection[int] | None = None) -> list[Shard]:
    """The run's shards, or those that hold a wanted rank. The split depends on the run alone."""
    rows: Counter[int] = Counter()
    for recording in run.recordings():
        rows[recording.rank or 0] += recording.row_count
    groups: list[list[int]] = []
    load = SHARD_ROWS
    for rank in sorted(rows):
        if load >= SHARD_ROWS:
            groups.append([])
            load = 0
        groups[-1].append(rank)
        load += rows[rank]
    chosen = None if wanted is None else set(wanted)
    return [
        Shard(run.name, range(group[0], group[-1] + 1))
        for group in groups
        if chosen is None or not chosen.isdisjoint(group)
    ]
