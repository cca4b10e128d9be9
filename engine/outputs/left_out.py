"""In words, what the typical step leaves out."""

from ..runtime.duck import Row
from ..runtime.text import numbered
from ..runtime.wording import duration

_REASONS = {
    "evaluation": "evaluation, with no backward pass",
    "ranks_missing": "not recorded on every rank",
    "records_lost": "GPU records lost",
    "profiler_stopping": "the profiler stopping",
    "warm_up": "warm-up",
}
#: Every first step is left out, which is news only when it is so many times the longest other.
_LONG_FIRST = 1.5


def left_out(overview: Row) -> str:
    """From a row of `_step_overview`. Empty when there is nothing to say."""
    parts = []
    # Less than this would not show in the step's three digits.
    if overview["backlog_ns"] * 1000 > overview["median_ns"]:
        waited = duration(overview["backlog_ns"])
        parts.append(f"{waited} of GPU work from before the recording (inferred)")
    if (overview["first_ns"] or 0) > _LONG_FIRST * overview["max_ns"]:
        parts.append(f"a first step of {duration(overview['first_ns'])}")
    for why, words in _REASONS.items():
        if steps := [row["step"] for row in overview["left_out"] or () if row["why"] == why]:
            parts.append(f"{numbered('step', steps)} ({words})")
    return f"Left out: {'; '.join(parts)}." if parts else ""
