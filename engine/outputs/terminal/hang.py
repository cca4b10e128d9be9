"""A hang's verdict on one screen."""

from collections.abc import Collection, Mapping

from ...query.doubts import doubts_about
from ...query.queries import Queries
from ...runtime import duck
from ...runtime.errors import TracelakeError
from ...runtime.text import counted, numbered
from ..fetching import fetch
from . import screen

_MOST_VERDICTS = 4
_MOST_RANKS = 3
_MOST_SUSPECTS = 4
_MOST_HOSTS = 8
_TITLES = {
    "healthy": "No hang",
    "crashed_rank": "Crash: a rank failed first",
    "stuck_in_call": "Hang: a rank is stuck inside NCCL",
    "undetermined": "Hang: cannot tell who is at fault",
    "missing_rank": "Hang: a rank never arrived",
    "missing_dump": "Hang: only ranks without a dump can be at fault",
    "stalled_device": "Hang: a GPU stalled",
    "op_mismatch": "Hang: ranks called different operations",
    "size_mismatch": "Hang: ranks passed different sizes",
    "dtype_mismatch": "Hang: ranks passed different data types",
    "circular_wait": "Hang: ranks wait for each other",
    "all_arrived": "Hang: everyone arrived, and nothing finished",
}


def verdict_screen(
    queries: Queries, run: str, values: Mapping[str, object], *, with_stacks: bool = False
) -> str:
    verdicts = duck.records(queries.analysis("hang_verdicts", run, values=values))
    if not verdicts:
        return screen.paragraph(nothing_to_judge(queries, run))
    ranks = {r["rank"]: r for r in duck.records(queries.analysis("dump_ranks", run, values=values))}
    recorded = queries.layout.read().run(run)
    blocks = []
    for verdict in verdicts[:_MOST_VERDICTS]:
        lines = _verdict(verdict, ranks)
        if with_stacks and verdict["is_root_cause"]:
            lines += _stacks(queries, run, verdict, ranks)
        blocks.append("\n".join(lines))
    if len(verdicts) > _MOST_VERDICTS:
        more = counted(len(verdicts) - _MOST_VERDICTS, "more verdict")
        blocks.append(f"{more}: `tracelake show hang_verdicts`")
    coverage = []
    if "dump" in recorded.kinds():
        is_size_stated = any(r.world_size for r in recorded.recordings())
        coverage.append(_of_dumps(list(ranks.values()), is_size_stated))
    if "log" in recorded.kinds():
        coverage += map(_of_logs, fetch(queries, run, ["_log_overview"])["_log_overview"])
    return "\n\n".join([*blocks, screen.paragraph(f"Run {run}: {' Also '.join(coverage)}")])


def nothing_to_judge(queries: Queries, run: str) -> str:
    rows = fetch(queries, run, ["_log_overview"])["_log_overview"]
    said = [f'"{row[key]}"' for row in rows for key in ("first_ending", "first_error") if row[key]]
    dumps = [r for r in queries.layout.read().run(run).recordings() if r.kind == "dump"]
    if dumps and not said:
        return (
            f"No dump of run {run} has an entry to judge. Check that --since is not too late, and "
            "that TORCH_NCCL_TRACE_BUFFER_SIZE was above 0; for torchcomms, above all its calls. "
            "With TORCH_DISTRIBUTED_DEBUG=DETAIL gloo names no group, so give the logs."
        )
    first = f"They say {' and '.join(said)}. " if said else ""
    if any(row["is_numbered_by_node"] for row in rows):
        first += "A launcher numbers the processes of its own node only. "
    if stuck := [rank for row in rows for rank in row["stuck_ranks"] or []]:
        first += f"The watchdog fired on {numbered('rank', stuck)}, which may only have waited. "
    if any(dump.row_count for dump in dumps):
        first += "The dumps show no rank waiting. "
    elif dumps:
        first += "The dumps are empty: set TORCH_NCCL_TRACE_BUFFER_SIZE above 0. "
    advice = "Check that every rank's standard error is here."
    if any(row["is_ended_outside"] for row in rows):
        advice = "The scheduler ended the job, and logs do not show whether it was stuck by then."
    return (
        f"Cannot tell: the logs of run {run} name no rank that timed out, or that died of its own "
        f"fault. {first}`tracelake show log_events` lists their messages. {advice}"
    )


def _verdict(verdict: duck.Row, ranks: dict[int, duck.Row]) -> list[str]:
    title = f"{_TITLES[verdict['verdict']]} ({verdict['verdict']})"
    if verdict["verdict"] == "healthy" and any(
        r["dump_status"] != "present" for r in ranks.values()
    ):
        title = "No hang among the ranks that have dumps (healthy)"
    if verdict["verdict"] == "missing_dump" and verdict["evidence"]:
        title = "Hang or crash: some ranks are silent (missing_dump)"
    if not verdict["is_root_cause"] and verdict["verdict"] != "healthy":
        title = f"Probably a consequence: {verdict['verdict']}"
        return [screen.heading(title), screen.paragraph(verdict["explanation"], "  ")]
    facts = []
    if verdict["culprit_ranks"]:
        label = "Culprits" if len(verdict["culprit_ranks"]) > 1 else "Culprit"
        facts.append((label, _with_hosts(verdict["culprit_ranks"], ranks)))
    if suspects := verdict["suspect_ranks"]:
        label = "Unverified" if verdict["culprit_ranks"] else "Suspects"
        facts.append((label, _with_hosts(suspects, ranks)))
    shown = verdict["culprit_ranks"][:_MOST_RANKS] or suspects * (len(suspects) <= _MOST_SUSPECTS)
    shown = [rank for rank in shown if ranks.get(rank, {}).get("last_call")]
    facts += [(f"Rank {rank}", _whereabouts(ranks[rank])) for rank in shown]
    if verdict["peer_call_site"] and (verdict["culprit_ranks"] or not shown):
        facts.append(("Peers", f"are{_at(verdict['peer_call_site'])}"))
    if verdict["victim_ranks"]:
        label = "Victims" if verdict["verdict"] == "crashed_rank" else "Waiting"
        facts.append((label, numbered("rank", verdict["victim_ranks"])))
    facts += [("Evidence", line) for line in verdict["evidence"]]
    facts += [
        (key.capitalize(), verdict[key]) for key in ("chain", "hint", "advice") if verdict[key]
    ]
    lines = [screen.heading(title), screen.paragraph(verdict["explanation"], "  ")]
    return lines + [screen.paragraph(text, f"  {key + ':':<12}", " " * 14) for key, text in facts]


def _whereabouts(rank: duck.Row) -> str:
    last, site = f"last called {rank['last_call']}", _at(rank["call_site"])
    if not rank["waits_in"]:
        return last + site
    # Only the log shows "a call that timed out", and the call site is the dump's.
    if rank["waits_in"].startswith("a "):
        return f"{last}{site}; its log ends in {rank['waits_in']}"
    return f"is in {rank['waits_in']}{site}"


def _with_hosts(chosen: list[int], ranks: dict[int, duck.Row]) -> str:
    found = {ranks.get(rank, {}).get("host") for rank in chosen}
    hosts = sorted(filter(None, found))
    more = f" and {len(hosts) - _MOST_HOSTS} more" if len(hosts) > _MOST_HOSTS else ""
    on = f"{', some' if None in found else ''} on {', '.join(hosts[:_MOST_HOSTS])}{more}"
    return numbered("rank", chosen) + (on if hosts else "")


def _at(call_site: str | None) -> str:
    return f" at {call_site}" if call_site else ""


def _stacks(
    queries: Queries,
    run: str,
    verdict: duck.Row,
    ranks: dict[int, duck.Row],
) -> list[str]:
    frames = dict(queries.analysis("dump_stacks", run).select("stack_id, frames").fetchall())
    involved = [*verdict["culprit_ranks"], *verdict["suspect_ranks"], *verdict["victim_ranks"]]
    by_stack: dict[str, list[int]] = {}
    for rank in involved:
        if rank in ranks and ranks[rank]["stack_id"] in frames:
            by_stack.setdefault(ranks[rank]["stack_id"], []).append(rank)
    lines = []
    for stack_id, holders in by_stack.items():
        lines.append(f"  Stack of {numbered('rank', holders)}, innermost first:")
        lines += [screen.paragraph(frame, "    ", "      ") for frame in frames[stack_id]]
    return lines or ["  No stacks were recorded: JSON dumps and logs have none."]


def _of_dumps(ranks: list[duck.Row], is_size_stated: bool) -> str:
    by_status: dict[str, list[int]] = {}
    for row in ranks:
        by_status.setdefault(row["dump_status"], []).append(row["rank"])
    text = f"dumps of {len(by_status.get('present', []))} of {len(ranks)} ranks."
    if not is_size_stated:
        text += " No dump states the job's size, so there may be more."
    for status, words in (
        ("absent", "No dump"),
        ("unreadable", "Empty or unreadable"),
        ("leftover", "Left over from an earlier attempt, so treated as missing (see --since)"),
    ):
        if status in by_status:
            text += f" {words}: {numbered('rank', by_status[status])}."
    return text


def _of_logs(row: duck.Row) -> str:
    text = f"{counted(row['files'], 'log')}, with lines of {row['heard']} of {row['size']} ranks."
    if not row["is_stated"]:
        text += " No line states the job's size, so there may be more."
    if row["left_out"]:
        text += (
            f" Only one attempt is judged; `log_events` also has "
            f"{counted(row['left_out'], 'message')} of others."
        )
    return text


def calls(
    queries: Queries,
    run: str,
    values: Mapping[str, object],
    ranks: list[int] | None,
    groups: Collection[str] | None,
    *,
    with_stacks: bool,
) -> duck.Relation:
    """The ranks' calls side by side."""
    shown = {key: values[key] for key in ("since_ns", "group_world_size")} | {"only_ranks": ranks}
    rows = queries.analysis("dump_calls", run, values=shown)
    if groups:
        names = duck.literal(groups)
        rows = rows.filter(f"process_group IN {names} OR group_description IN {names}")
    if not rows.limit(1).fetchall():
        raise TracelakeError(
            "No call matches. `tracelake show dump_groups` lists the groups and their ranks."
        )
    for doubt in doubts_about(queries, "dump_calls", run, None, shown):
        screen.tell(f"warning: {doubt}")
    return rows.select(f"* EXCLUDE (run, group_id{'' if with_stacks else ', call_site'})")
