"""The rows of `diff` in the parts and words that the terminal and the report share."""

from itertools import groupby

from ..runtime import duck
from ..runtime.wording import size

#: Each section's title, and how many of its rows fit.
SECTIONS = {
    "critical_path": ("Where the difference comes from (critical path)", 5),
    "moved": ("Hidden or exposed: much the same work, with another share on the path", 3),
    "kind": ("GPU time by kind", 3),
    "family": ("GPU time by family", 4),
    "annotation": ("Annotations (host time, waiting included)", 3),
    "gpu_operator": ("Operators (GPU time)", 4),
    "host_operator": ("Operators (host self time)", 3),
    "kernel": ("Kernels", 4),
    "collective": ("Collectives (transfer time)", 3),
}
_LARGE_FRAC = 0.1
MOVED = ("hidden", "exposed")
MEMORY_COLUMNS = ["name", "baseline_bytes", "candidate_bytes", "change_bytes", "status"]


def of_memory(rows: list[duck.Row]) -> list[duck.Row]:
    """The peak's row and then its holders', if both runs have snapshots."""
    return [row for row in rows if row["change_bytes"] is not None]


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.0f} MB" if abs(size_bytes) >= 1e7 else size(size_bytes)


def by_phase(rows: list[duck.Row]) -> list[list[duck.Row]]:
    times = [row for row in rows if row["change_bytes"] is None]
    return [list(part) for _, part in groupby(times, lambda row: row["phase"])]


def by_section(rows: list[duck.Row]) -> dict[str, list[duck.Row]]:
    """All but the step's row. What only left the path or came onto it gets a section of its own."""
    sections: dict[str, list[duck.Row]] = {name: [] for name in (*SECTIONS, "version")}
    for row in rows[1:]:
        sections["moved" if row["status"] in MOVED else row["section"]].append(row)
    sections["moved"].sort(key=lambda row: -abs(row["change_ns"]))
    return {name: part for name, part in sections.items() if part}


def typical_step(step: duck.Row) -> str:
    return f"Typical {step['phase']} step" if step["phase"] else "Typical step"


def sizes_note(step: duck.Row) -> str | None:
    """How the sizes of the compared steps differ."""
    if not (detail := step["detail"]):
        return None
    if step["is_like_for_like"] is None:
        return f"Perhaps not like for like: {detail}."
    return (
        f"{detail.capitalize()}." if step["is_like_for_like"] else f"Not like for like: {detail}."
    )


def has_mean_moved(step: duck.Row) -> bool:
    """Whether steps changed in a way that the median does not show."""
    return bool(abs((step["mean_change_frac"] or 0) - (step["change_frac"] or 0)) > _LARGE_FRAC)


def reservation(step: duck.Row) -> str | None:
    """Why not to take the typical step's change at face value."""
    if not step["is_comparable"]:
        return "but the runs cannot be compared"
    if has_mean_moved(step):
        return f"but the mean step changed by {step['mean_change_frac']:+.1%}"
    if step["is_noise"] is None:
        return "of one step each, so noise cannot be told"
    if not step["is_noise"]:
        return None
    is_large = abs(step["change_frac"] or 0) > _LARGE_FRAC
    return "but steps vary too much to be sure" if is_large else "within noise"
