"""Labels and settings of a run, which can change without reading its sources again."""

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from ..runtime import duck
from ..runtime.errors import TracelakeError
from .manifest import Run

KERNEL_KINDS = ("compute", "comm", "memory", "sync")
KERNEL_FAMILIES = (
    *("gemm", "attention", "moe", "convolution", "normalization", "softmax", "elementwise"),
    *("reduction", "indexing", "optimizer", "sampling", "copy", "collective", "other"),
)


@dataclass(frozen=True)
class Settings:
    """Changes to make. `None` leaves a setting alone and an empty value restores its default."""

    labels: Mapping[str, str] | None = None
    step_annotation: str | None = None
    kernel_rules: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for pattern, kind in (self.kernel_rules or {}).items():
            _check_rule(pattern, kind)

    def apply(self, run: Run) -> bool:
        """Change the run, and say whether that made a difference."""
        before = run.labels, run.step_annotation, list(run.kernel_rules.items())
        labels = run.labels | {str(k): str(v) for k, v in (self.labels or {}).items()}
        run.labels = {key: value for key, value in labels.items() if value}
        if self.step_annotation is not None:
            run.step_annotation = self.step_annotation or None
        if self.kernel_rules is not None:
            run.kernel_rules = dict(self.kernel_rules)
        return before != (run.labels, run.step_annotation, list(run.kernel_rules.items()))


def _check_rule(pattern: str, kind: str) -> None:
    if kind not in (*KERNEL_KINDS, *KERNEL_FAMILIES):
        raise TracelakeError(
            f"The kernel rule for {pattern!r} gives the kind {kind!r}. "
            f"Use one of {', '.join(KERNEL_KINDS)}, or a family: {', '.join(KERNEL_FAMILIES)}."
        )
    try:
        duck.scratch().execute("SELECT regexp_matches('', ?)", [pattern])
    except duckdb.Error as error:
        raise TracelakeError(
            f"The kernel rule {pattern!r} is not a regular expression: {duck.brief(error)}."
        ) from error
