"""What the dumps of one run say about a hang."""

from collections.abc import Collection, Iterable, Mapping

from ..query.queries import Queries
from ..runtime.duck import Relation
from ..runtime.errors import TracelakeError
from ..runtime.text import chosen_numbers


class Diagnosis:
    """Get one from `Warehouse.diagnose`."""

    def __init__(self, queries: Queries, run: str, values: Mapping[str, object]) -> None:
        if "dump" not in queries.layout.read().run(run).kinds():
            raise TracelakeError(
                f"Run {run} has no flight-recorder dumps. "
                + queries.catalog.get("dump_entries").when_empty
            )
        self._queries, self._run, self._values = queries, run, values
        if not self.verdicts.limit(1).fetchall():
            raise TracelakeError(
                f"No dump of run {run} has an entry to judge. Check that --since is not "
                "too late, and that TORCH_FR_BUFFER_SIZE was above 0."
            )

    @property
    def verdicts(self) -> Relation:
        """The rows of `hang_verdicts`, root causes first."""
        return self._queries.analysis("hang_verdicts", self._run, values=self._values)

    def text(self, *, stacks: bool = False) -> str:
        """What `hang` prints."""
        from ..outputs.terminal.hang import verdict_screen

        return verdict_screen(self._queries, self._run, self._values, with_stacks=stacks)

    def calls(
        self,
        *,
        ranks: int | str | Iterable[int] | None = None,
        groups: Collection[str] | None = None,
        stacks: bool = False,
    ) -> Relation:
        """The ranks' calls side by side."""
        from ..outputs.terminal.hang import calls

        chosen = chosen_numbers(ranks)
        return calls(self._queries, self._run, self._values, chosen, groups, with_stacks=stacks)
