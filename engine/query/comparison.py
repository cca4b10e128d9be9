"""Running `diff` once for each phase that two runs share."""

from collections.abc import Callable, Sequence

from ..runtime import duck
from ..runtime.errors import TracelakeError
from ..runtime.text import numbered
from ..warehouse.manifest import Run
from .phases import chosen_phases, phases_of
from .queries import Queries
from .shards import Shard


class Comparisons:
    """Keeps the latest, whose report often follows its text."""

    def __init__(self, queries: Queries, warn: Callable[[str], None]) -> None:
        self._queries, self._tell = queries, warn
        self._latest: tuple[object, duck.Relation] | None = None
        #: Those of the latest.
        self.warnings: list[str] = []

    def of(
        self, baseline: str, candidate: str, steps: list[int] | None, phase: str | None
    ) -> duck.Relation:
        manifest = self._queries.layout.read()
        asked = manifest, baseline, candidate, steps, phase
        if not self._latest or self._latest[0] != asked:
            self._latest, self.warnings = None, []
            rows = _compare(self._queries, baseline, candidate, steps, phase, self._warn)
            self._latest = asked, rows
            self._check_ranks(manifest.run(baseline), manifest.run(candidate))
        return self._latest[1].select("*")

    def _warn(self, message: str) -> None:
        self.warnings.append(message)
        self._tell(message)

    def _check_ranks(self, baseline: Run, candidate: Run) -> None:
        before, after = set(baseline.ranks()), set(candidate.ranks())
        if before != after and "trace" in baseline.kinds() & candidate.kinds():
            common = numbered("rank", before & after) if before & after else "all ranks"
            self._warn(f"The runs' ranks differ. Below the critical path, means are of {common}.")


def _compare(
    queries: Queries,
    baseline: str,
    candidate: str,
    steps: list[int] | None,
    phase: str | None,
    warn: Callable[[str], None],
) -> duck.Relation:
    before, after = (chosen_phases(queries, run, phase) for run in (baseline, candidate))
    shared = [None] if None in before + after else [each for each in after if each in before]
    if not shared:
        raise TracelakeError(
            f"The runs share no phase: {baseline} has {_listed(before)}, and {candidate} "
            f"{_listed(after)}. Record the same kind of steps in both."
        )
    for run, own in ((baseline, before), (candidate, after)):
        if alone := [each for each in own if each and each not in shared]:
            outcome = "All its steps count alike" if shared == [None] else "They are left out"
            warn(f"Only run {run} has {_listed(alone)} steps. {outcome}.")
    shards = [Shard(name) for name in dict.fromkeys((baseline, candidate))]
    entry, rows = queries.catalog.get("diff"), []
    for each in shared:
        values = {"baseline": baseline, "candidate": candidate, "steps": steps, "phase": each}
        with queries.explained():
            found = duck.records(queries.cursor({"diff": entry}, shards, values).table("diff"))
        # Memory is the same in every phase.
        rows += [row for row in found if each == shared[-1] or row["change_bytes"] is None]
    if not any(row["section"] in ("step", "memory") for row in rows):
        raise TracelakeError("One of the runs has no such steps. See `job_steps`.")
    compared = [row for row in rows if row["section"] == "step"]
    if not phase and shared != [None] and (doubt := _left_out(queries, shards, shared)):
        for step in compared:
            step.update(doubt=doubt, is_comparable=False)
    for doubt in dict.fromkeys(row["doubt"] for row in rows if row["doubt"]):
        warn(doubt)
    cursor = queries.cursor({})
    query = duck.hand_over(cursor, rows, entry.types)
    return cursor.execute(f"CREATE TEMP TABLE compared AS {query}").table("compared")


def _left_out(queries: Queries, shards: list[Shard], shared: Sequence[str | None]) -> str | None:
    for run in (shard.run for shard in shards):
        share = sum(row["total_frac"] for row in phases_of(queries, run) if row["phase"] in shared)
        if share < 0.5:
            return f"The shared phases are only {share:.0%} of run {run}. Choose one with --phase."
    return None


def _listed(phases: Sequence[str | None]) -> str:
    return " and ".join(map(str, phases))
