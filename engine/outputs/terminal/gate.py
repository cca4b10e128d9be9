"""What `diff --fail-over` decides from the rows of `diff`, and how it says so."""

from fractions import Fraction

from ...runtime import duck
from ...runtime.errors import TracelakeError
from ..comparison import has_mean_moved, typical_step
from .screen import tell


def has_regressed(rows: list[duck.Row], percent: float, *, by_mean: bool) -> bool:
    """Whether the step, or for runs without steps the peak, grew by more than this."""
    typical = [row for row in rows if row["section"] == "step"]
    if not typical:
        return _has_peak_grown(rows[0], percent)
    if not all(step["is_comparable"] for step in typical):
        raise TracelakeError("Cannot tell whether the step grew, for the reason above.")
    grown = [step for step in typical if _has_step_grown(step, percent, by_mean=by_mean)]
    if not grown:
        _warn_of_fewer_tokens([row for row in rows if row["phase"] == "prefill"], percent)
    return bool(grown)


def _warn_of_fewer_tokens(prefill: list[duck.Row], percent: float) -> None:
    """Neither the host's time nor a decode step shrinks with the tokens, so only this can tell."""
    for row in prefill:
        if (row["section"], row["name"]) == ("kind", "compute"):
            times = row["change_ns"], row["baseline_ns"]
            _warn_of_less_work("prefill's GPU time", prefill[0]["size_ratio"], *times, percent)


def _has_peak_grown(peak: duck.Row, percent: float) -> bool:
    if not peak["is_comparable"]:
        raise TracelakeError("Cannot tell whether the peak grew, for the reason above.")
    if not _exceeds(peak["change_bytes"], peak["baseline_bytes"], percent):
        return False
    tell(f"Peak memory grew by more than {percent:g}%.")
    return True


def _has_step_grown(step: duck.Row, percent: float, *, by_mean: bool) -> bool:
    of_mean = step["mean_change_frac"] or 0, 1
    growth, before = of_mean if by_mean else (step["change_ns"], step["baseline_ns"])
    if not _exceeds(growth, before, percent):
        if has_mean_moved(step) and _exceeds(*of_mean, percent):
            tell(f"warning: The mean step grew by {of_mean[0]:.0%}. --mean would fail on that.")
        _warn_of_less_work("the step", step["work_ratio"], growth, before, percent)
        return False
    name = typical_step(step).lower().replace("typical", "mean" if by_mean else "typical")
    grew = f"The {name} grew by more than {percent:g}%"
    # More work explains as much more time, at most.
    larger = max(step["size_ratio"] or 1, 1)
    if larger > 1 and before + growth <= before * larger * (1 + percent / 100):
        tell(f"warning: {grew}, but so did its work ({step['detail']}). Cannot tell a regression.")
        return False
    tell(f"{grew}.")
    return True


def _warn_of_less_work(
    what: str, ratio: float | None, growth: float, before: float, percent: float
) -> None:
    expected = before * min(ratio or 1, 1)
    if _exceeds(excess := before + growth - expected, expected, percent) and expected < before:
        grew = f"For the work that it does, {what} grew by {excess / expected:.0%}"
        tell(f"warning: {grew}. Cannot tell a regression.")


def _exceeds(growth: float, before: float, percent: float) -> bool:
    # Fractions, because in floats 7% of 100 is more than 7.
    return 100 * Fraction(growth) > Fraction(str(percent)) * Fraction(before)
