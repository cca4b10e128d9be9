"""One loaded run, and the results of `sql/presentation/hta/` as DataFrames."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..api import Warehouse
from ..runtime import duck
from ..runtime.errors import TracelakeError
from ..runtime.text import numbered

Ranks = int | Iterable[int] | None
_FRAME_MACROS = [f"presentation/hta/_hta_{name}" for name in ("names", "series", "comparison")]


@dataclass
class Job:
    warehouse: Warehouse
    #: The warehouse's rank for each of the caller's. They differ only through `trace_files`.
    ranks: Mapping[int, int]
    #: The steps that results cover; None for everything that was recorded.
    steps: list[int] | None = None

    def chosen(self, ranks: Ranks) -> list[int]:
        """The ranks asked for, and by default the first."""
        wanted = listed(ranks) or [min(self.ranks)]
        if absent := set(wanted) - set(self.ranks):
            raise TracelakeError(
                f"There is no trace of {numbered('rank', absent)}. "
                f"These traces have {numbered('rank', self.ranks)}."
            )
        return wanted

    def rows(self, name: str, ranks: Ranks = None, **parameters: Any) -> duck.Relation:
        """An analysis, for all ranks unless some are given."""
        stored = None if ranks is None else [self.ranks[rank] for rank in self.chosen(ranks)]
        return self.warehouse.analysis(name, ranks=stored, **parameters)

    def frame(self, name: str, ranks: Ranks = None, **parameters: Any) -> pd.DataFrame:
        """The same over the job's steps, with the caller's rank numbers."""
        frame = to_frame(self.rows(name, ranks, **{"steps": self.steps, **parameters}))
        if "rank" in frame:
            callers = {stored: rank for rank, stored in self.ranks.items()}
            frame["rank"] = frame["rank"].map(callers).astype("int64")
        return frame

    def by_rank(self, name: str, ranks: Ranks, **parameters: Any) -> dict[int, pd.DataFrame]:
        chosen = self.chosen(ranks)
        frame = self.frame(name, chosen, **parameters)
        return {
            rank: frame[frame["rank"] == rank].drop(columns="rank").reset_index(drop=True)
            for rank in chosen
        }

    def step_numbers(self, condition: str = "true") -> list[int]:
        steps = self.rows("steps").filter(condition).select("step").distinct()
        return sorted(step for (step,) in steps.fetchall())


def listed(numbers: int | Iterable[int] | None) -> list[int]:
    """Plain integers, though scripts often pass NumPy's."""
    if numbers is None:
        return []
    return [int(n) for n in numbers] if isinstance(numbers, Iterable) else [int(numbers)]


def containing(text: str) -> str:
    """The glob for names that hold this text."""
    return "*" + re.sub(r"([*?\[])", r"[\1]", text).replace("\\", "[\\\\]") + "*"


def to_frame(rows: duck.Relation) -> pd.DataFrame:
    frame = rows.df().drop(columns="run", errors="ignore")
    for column in {"pid", "tid"} & set(frame.columns):
        # Stored as text, because some traces name their tracks. Scripts compare them to numbers.
        numbers = {text: _number_if_any(text) for text in frame[column].dropna().unique()}
        frame[column] = pd.Series([numbers.get(text) for text in frame[column]], dtype=object)
    return frame


def from_frames(macro: str, frames: Mapping[str, pd.DataFrame], *more: object) -> pd.DataFrame:
    """Call a table macro of `sql/presentation/hta/` on DataFrames that the caller holds."""
    with duck.connect() as database:
        cursor = duck.cursor(database, duck.macros_of(*_FRAME_MACROS))
        for name, frame in frames.items():
            cursor.register(name, frame)
        return cursor.sql(f"FROM {macro}({', '.join(map(duck.literal, [*frames, *more]))})").df()


def _number_if_any(text: object) -> object:
    return int(str(text)) if re.fullmatch(r"-?[0-9]+", str(text)) else text
