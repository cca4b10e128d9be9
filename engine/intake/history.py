"""Which run an ingest belongs to, and which of its files are new to that run."""

import itertools
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..runtime.errors import TracelakeError
from ..runtime.storage import Remote, exists
from ..runtime.text import counted
from ..warehouse.layout import Layout
from ..warehouse.manifest import Manifest, Run, Source
from ..warehouse.parquet import fault_in
from .archives import ARCHIVE_ENDING
from .content import Content
from .discovery import Found, Inputs
from .formats.logs.reader import QUIET_LOG
from .limits import Unusable

_TURNED_AWAY = ("no_rank", "rank_conflict")


@dataclass
class Plan:
    run: Run
    to_read: list[Found] = field(default_factory=list)
    #: Why the run may not be the one that the user expects.
    notice: str | None = None


def plan_ingest(
    manifest: Manifest, layout: Layout, inputs: Inputs, name: str | None, rank: int | None
) -> Plan:
    place = inputs.place
    if len(inputs.files) == 1 and inputs.files[0].is_named:
        only = inputs.files[0]
        place = only.path if ARCHIVE_ENDING.search(only.path) or only.is_piped else place
    plan = (
        _default_run(manifest, inputs, place)
        if name is None
        else Plan(manifest.runs.get(name) or Run(name, place))
    )
    _refuse_other_case(manifest, plan.run.name)
    _forget_vanished(plan.run, inputs)
    members = _by_file(plan.run)
    unloaded, duplicates = [], []
    for file in inputs.files:
        sources = members.get(file.path, [])
        known = plan.run.sources.get(file.path)
        is_current = _is_unchanged(known, file) and all(_is_done(s, file, rank) for s in sources)
        if not is_current or _is_damaged(plan.run, sources, layout, read=name is not None):
            plan.to_read.append(file)
            continue
        for source in sources:  # The file is again what the run holds.
            source.problems = [p for p in source.problems if p.code != "not_replaced"]
        if any(_has_problem(source, *_TURNED_AWAY) or _is_quiet_log(source) for source in sources):
            unloaded.append(file)
        elif any(_has_problem(source, "duplicate") for source in sources):
            duplicates.append(file)
    if any(s.recordings for file in plan.to_read for s in members.get(file.path, [])):
        unloaded += duplicates  # What they are copies of may be about to go.
    plan.notice = plan.notice or _joining_notice(plan, inputs, members)
    # Whether those are loaded depends on the other files, so they get another chance with them.
    plan.to_read += unloaded if plan.to_read else []
    return plan


def _joining_notice(plan: Plan, inputs: Inputs, members: dict[str, list[Source]]) -> str | None:
    """A name that is used again for another recording mixes the two."""
    given = {file.path for file in inputs.files}
    others = [
        p for p, held in members.items() if p not in given and any(s.recordings for s in held)
    ]
    if not others or all(file.path in members for file in plan.to_read):
        return None
    return (
        f"These files join the {counted(len(others), 'file')} that run {plan.run.name} already "
        f"has. If they are of another job: tracelake drop {plan.run.name}, and ingest them again."
    )


def _default_run(manifest: Manifest, inputs: Inputs, place: str) -> Plan:
    """The run that these files extend, else a new one: history is never lost by default."""
    base = re.sub(r"[^A-Za-z0-9._-]+", "-", ARCHIVE_ENDING.sub("", Path(place).name))
    base = base.strip("._-")[:100] or "run"
    files = {file.path: file for file in inputs.files}
    same_place = [run for run in manifest.runs.values() if run.place == place]
    for run in reversed(same_place):
        loaded = {s.archive or s.path for s in run.sources.values() if s.recordings}
        if all(
            path in files and _is_unchanged(run.sources.get(path), files[path]) for path in loaded
        ):
            return Plan(run)
    taken = {name.lower() for name in manifest.runs}
    names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    run = Run(next(name for name in names if name.lower() not in taken), place)
    if run.name == base:
        return Plan(run)
    reason = (
        f"files of run {same_place[-1].name} have changed, gone or were not given"
        if same_place
        else f"the name {base} is taken by another place"
    )
    notice = f"This is a new run, {run.name}: {reason}. Use --run to add to or replace in a run."
    return Plan(run, notice=notice)


def _refuse_other_case(manifest: Manifest, name: str) -> None:
    for other in manifest.runs:
        if other != name and other.lower() == name.lower():
            raise TracelakeError(
                f"The run name {name} differs from {other} only in case, which some file "
                "systems ignore. Choose another."
            )


def _forget_vanished(run: Run, inputs: Inputs) -> None:
    """Stop reporting files that gave the run nothing and have since been removed or renamed."""
    given = {file.path for file in inputs.files}
    for path, sources in _by_file(run).items():
        is_idle = not any(source.recordings for source in sources)
        is_missed = is_idle and path not in given and Path(path).is_relative_to(inputs.place)
        if is_missed and not exists(path):
            for source in sources:
                del run.sources[source.path]


def _by_file(run: Run) -> dict[str, list[Source]]:
    grouped: dict[str, list[Source]] = {}
    for source in run.sources.values():
        grouped.setdefault(source.archive or source.path, []).append(source)
    return grouped


def _is_unchanged(source: Source | None, file: Found) -> bool:
    """Copying or touching a file changes its stamp but not the file."""
    if source is None:
        return False
    if source.stamp and source.stamp == file.stamp:
        return True
    if isinstance(file.location, Remote) and source.stamp.split("-")[0] != str(file.size):
        return False  # It is not worth fetching twice.
    is_same = source.digest is not None and source.digest == digest_of(file.location)
    if is_same and source.stamp:
        source.stamp = file.stamp
    return is_same


def _is_done(source: Source, file: Found, rank: int | None) -> bool:
    """Whether reading an unchanged file again, as it is given now, would change nothing."""
    if not source.stamp:
        return False
    if file.is_named and not source.archive and _has_problem(source, "unfinished_export"):
        return False
    if rank is None:
        return True
    ranked = all(r.rank == rank or r.rank_source == "metadata" for r in source.recordings)
    return ranked and not _has_problem(source, *_TURNED_AWAY)


def _is_quiet_log(source: Source) -> bool:
    return any(problem.message == QUIET_LOG for problem in source.problems)


def _has_problem(source: Source, *codes: str) -> bool:
    return any(problem.code in codes for problem in source.problems)


def digest_of(path: Path | Remote) -> str | None:
    try:
        with Content(path) as content:
            return content.digest()
    except (OSError, Unusable):
        return None


def _is_damaged(run: Run, sources: list[Source], layout: Layout, *, read: bool) -> bool:
    return any(
        fault_in(layout.root / run.path_of(file, recording.rank), file, read=read)
        for source in sources
        for recording in source.recordings
        for file in recording.files
    )
