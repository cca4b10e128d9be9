"""A what-if as parameters of its SQL."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from ..runtime import duck
from ..runtime.errors import TracelakeError, suggest
from ..runtime.text import numbered, parse_ranges
from ..runtime.wording import short_name
from .queries import Queries

#: `"forward=0.5@0,2-3"`, several of those, or a mapping from `"forward"` or `"forward@2"`.
Scales: TypeAlias = str | Iterable[str] | Mapping[str, float | str]

_SCALE_KEYS = ("scale_names", "scale_factors", "scale_ranks")
#: What else a rule can name, as in `family:gemm`, and where those names are.
_GROUPS = {"family": "kernel_families", "module": "_module_paths"}
_ACROSS_RANKS = {
    "fix_ranks": "--fix-rank",
    "balance": "--balance",
    "even_stages": "--even-stages",
    "even_batches": "--even-batches",
    "no_stalls": "--no-stalls",
}
_RULE = re.compile(r"(.+)=([^=@]+)(?:@([\d,\s-]+))?", re.DOTALL)


def parameters(
    scale: Scales | None, scale_comm: float | None, fix_ranks: list[int] | None, **switches: bool
) -> dict[str, Any]:
    rules = [_rule(text) for text in _as_texts(scale)]
    return {
        "scale_names": [name for name, _, _ in rules] or None,
        "scale_factors": [factor for _, factor, _ in rules] or None,
        "scale_ranks": [ranks for _, _, ranks in rules] or None,
        "scale_comm": None if scale_comm is None else _factor(str(scale_comm)),
        "fix_ranks": fix_ranks or None,
    } | {name: is_on or None for name, is_on in switches.items()}


def checked(queries: Queries, run: str, values: dict[str, Any]) -> dict[str, Any]:
    """A change that touches nothing would predict no gain, which is not the answer asked for."""
    present = queries.layout.read().run(run).ranks()
    named = [
        *(values["fix_ranks"] or []),
        *(r for rs in values["scale_ranks"] or [] for r in rs or []),
    ]
    if absent := set(named) - set(present):
        raise TracelakeError(
            f"Run {run} has no {numbered('rank', absent)}. It has {numbered('rank', present)}."
        )
    if len(present) < 2 and (flags := [f for key, f in _ACROSS_RANKS.items() if values[key]]):
        raise TracelakeError(f"{flags[0]} compares ranks, and this run has only one.")
    if (
        values["even_stages"]
        and not queries.analysis("rank_roles", run).filter("role > 0").fetchall()
    ):
        raise TracelakeError(f"Run {run} has no stages to even out: all ranks have one role.")
    if not values["scale_names"]:
        return values
    own = {key: values[key] for key in _SCALE_KEYS}
    reached = queries.analysis("_scale_rules", run, values=own).select("unnest(rules)").distinct()
    used = {rule for (rule,) in reached.fetchall()}
    rules = []
    for number, (name, factor, ranks) in enumerate(zip(*own.values(), strict=True), 1):
        names = [name] if number in used else _full_names(queries, run, name, ranks)
        rules += [(full_name, factor, ranks) for full_name in names]
    return values | dict(zip(_SCALE_KEYS, map(list, zip(*rules, strict=True)), strict=True))


def _full_names(queries: Queries, run: str, shown: str, ranks: list[int] | None) -> list[str]:
    """What tables print under this name, which for a kernel may end in an ellipsis."""
    names = queries.analysis("_scalable_names", run, ranks).select("name").distinct().fetchall()
    full = [name for (name,) in names]
    labels = dict(zip(full, short_name.of_all(full), strict=True))
    stem = shown.removesuffix("…")
    found = [
        label
        for label, short in sorted(labels.items())
        if short != label and (short == shown or (stem != shown and short.startswith(stem)))
    ]
    if found:
        return found
    for kind, source in _GROUPS.items():
        if (
            queries.analysis(source, run, ranks)
            .filter(f"{kind} = {duck.literal(shown)}")
            .fetchall()
        ):
            return [f"{kind}:{shown}"]
    raise TracelakeError(
        f"No kernel, operator or annotation is named like {shown!r} on those ranks."
        + (suggest(shown, {*labels.values()} - {shown}) or " Try * around it.")
    )


def _as_texts(scale: Scales | None) -> list[str]:
    if not isinstance(scale, Mapping):
        return [scale] if isinstance(scale, str) else list(scale or [])
    keys = {key: re.fullmatch(r"(.+?)(@[\d,-]+)?", key, re.DOTALL) for key in scale}
    return [f"{m[1]}={scale[key]}{m[2] or ''}" if m else key for key, m in keys.items()]


def _rule(text: str) -> tuple[str, float, list[int] | None]:
    match = _RULE.fullmatch(text)
    if not match:
        raise TracelakeError(f"Cannot read the scale {text!r}. Write it like forward=0.5@0,2-3.")
    return match[1], _factor(match[2]), parse_ranges(match[3]) if match[3] else None


def _factor(text: str) -> float:
    try:
        factor = float(text)
    except ValueError:
        factor = math.nan
    if not 0 <= factor <= 1e4:
        raise TracelakeError(f"{text!r} is not a factor. Give 0 to 10000; 0.5 halves the time.")
    return factor
