"""What a summary rests on and what it cannot tell, in the words of both the screen and the page."""

from pathlib import PurePath

from ..runtime.duck import Row
from ..runtime.text import numbered
from ..runtime.wording import duration
from .fetching import Rows

_REASONS = {
    "unmarked": "a whole trace without step markers",
    "evaluation": "evaluation",
    "ranks_missing": "not recorded on every rank",
    "records_lost": "GPU records lost",
    "profiler_stopping": "less work than the others, or the profiler stopping",
    "warm_up": "warm-up",
    "update_skipped": "a loss scaler skipped the update",
    "part_of_cycle": "beyond the optimizer's whole cycles",
}
_STEP_SOURCES = {
    "xla": "Steps are inferred: the executions of the XLA program that computes most.",
    "annotation": "Steps are taken from annotations.",
}
#: The heading without a finding, by the first of these notes that there is.
_NO_CAUSE = (
    ("data_gap", "No cause found, but the recording has gaps."),
    ("step_drift", "No cause found, but the job slows down."),
    ("launch_bound", "No cause could be priced."),
    ("straggler", "No cause could be priced."),
    ("stage_imbalance", "No cause could be priced."),
    ("pipeline_bubbles", "No cause could be priced."),
    ("outlier_steps", "No cause found in the typical steps."),
)
#: On a CPU, a span outside all operators stands out from this share of the path on.
_LARGE_SPAN_FRAC = 0.25
#: Such a span may all be needed work, so it comes before a finding only at this multiple of it.
_DWARFING_FACTOR = 5
NOTHING = "Nothing stands out."
WITHOUT_GPU = (
    "Without GPU work, the host's own code is not judged. "
    "`tracelake show critical_path_by_operator` has its operators' time."
)


def no_cause(rows: Rows) -> str:
    noted = {row["code"] for row in rows["findings"]}
    spans = [row for row in rows.get("_host_overview", []) if row["kind"] == "span"]
    otherwise = NOTHING
    if spans and (share := spans[0]["path_frac"]) >= _LARGE_SPAN_FRAC:
        otherwise = f"No cause found, but {share:.0%} of the step is in {spans[0]['name']}."
    return next((text for code, text in _NO_CAUSE if code in noted), otherwise)


def unjudged(rows: Rows) -> str:
    """For a CPU job whose findings are small beside the code that no rule judges."""
    priced = [row for row in rows.get("findings", []) if row["cost_frac"]]
    costs = [row["cost_frac"] for row in priced]
    parts = [
        (row["path_frac"], f"in {row['name']}")
        for row in rows.get("_host_overview", [])
        if row["kind"] == "span"
        and not row["is_fetch"]
        and not any(f"in {row['name']}" in f["title"] for f in priced)
    ] + [
        (row["path_frac"], "under no recorded span (with_stack=True or record_function names it)")
        for row in rows.get("critical_path_by_cause", [])
        if row["bound_by"] == "untraced" and lacks_gpu(rows)
    ]
    share, place = max(parts, default=(0, ""))
    # The findings may have priced a part of it.
    if not costs or share - sum(costs) < max(_LARGE_SPAN_FRAC, _DWARFING_FACTOR * max(costs)):
        return ""
    return f"No rule judges the {share:.0%} of the step that is {place}. Look there first."


def lacks_gpu(rows: Rows) -> bool:
    return any(not row["has_gpu"] for row in rows.get("_step_overview", []))


def left_out(overview: Row) -> str:
    """From a row of `_step_overview`, as are the next three. Empty when there is nothing to say."""
    parts = []
    # Less than this would not show in the step's three digits.
    if overview["backlog_ns"] * 1000 > overview["median_ns"]:
        waited = duration(overview["backlog_ns"])
        parts.append(f"{waited} of GPU work from before the recording (inferred)")
    if overview["idle_ns"] * 10 > overview["median_ns"]:
        parts.append(f"{duration(overview['idle_ns'])} of pauses, taken for an idle server's")
    if firsts := overview["long_firsts_ns"]:
        which = "a first step of" if len(firsts) == 1 else f"{len(firsts)} first steps of up to"
        parts.append(f"{which} {duration(max(firsts))}")
    for why, words in _REASONS.items():
        if steps := [row["step"] for row in overview["left_out"] or () if row["why"] == why]:
            parts.append(f"{numbered('step', steps)} ({words})")
    return f"Left out: {'; '.join(parts)}." if parts else ""


def spread(overview: Row) -> str:
    if overview["min_ns"] == overview["max_ns"]:
        return ""
    text = f"{duration(overview['min_ns'])} to {duration(overview['max_ns'])}"
    # Otherwise a cost could seem larger than the step.
    if abs(overview["mean_ns"] - overview["median_ns"]) > 0.03 * overview["median_ns"]:
        text += f"; costs are shares of the mean, {duration(overview['mean_ns'])}"
    return text


def warm_up_inside(overview: Row) -> str:
    if 10 * overview["warm_up_ns"] <= overview["median_ns"]:
        return ""
    return f"of which {duration(overview['warm_up_ns'])} is warm-up"


def step_source(overview: Row, is_jax: bool) -> str:
    if overview["phase"]:  # Phases are known to come from markers.
        return ""
    is_inferred = is_jax and overview["source"] == "profiler_step"
    return _STEP_SOURCES.get("xla" if is_inferred else overview["source"], "")


def of_snapshots(overview: Row) -> list[str]:
    """From a row of `_memory_overview`."""
    notes = []
    if overview["snapshots"] > len(overview["ranks"]):
        name = PurePath(overview["path"]).name
        notes.append(f"The peak is in {name}; a rank's files count as a series.")
    if not overview["has_history"]:
        notes.append(
            "The snapshot has no history, so the peak is the moment at which it was taken. Call "
            "torch.cuda.memory._record_memory_history() early in the job to see more."
        )
    elif not overview["shows_trend"]:
        notes.append("Cannot tell whether memory grows: that takes three steps or snapshots.")
    return notes


def barrier(program: Row) -> str:
    """From the costliest row of `xla_module_summary`."""
    if 2 * (program["wait_ns"] or 0) <= program["mean_ns"]:
        return ""
    return f"{program['program']} mostly waits for the last device. It may be a start-up barrier."
