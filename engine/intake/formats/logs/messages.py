"""From a log's lines to the rows of `log_records`."""

import math
import re
from collections.abc import Iterator
from typing import Any

from ...content import Content
from . import BEFORE_FAILURE, FROM_GLOO, wording
from .lines import Line, Sieve

Row = dict[str, Any]
#: What the launcher's labels say of the process that wrote a line.
Writer = tuple[tuple[str, str], ...]

_MESSAGE_CHARACTERS = 300
#: How far a prefix stands before its message, and a part of a traceback after the one before.
_PREFIX_CHARACTERS, _PENDING_LINES = 400, 2000
#: A job that states its size in every line has said it all by then.
_MOST_START_LINES = 100_000
_COLUMNS = {"mpi_task": "task", "pod": "host", "pdsh_host": "host", "torchrun_host": "host"}


class Messages:
    def __init__(self) -> None:
        self._sieve = Sieve(wording.SIGNS)
        #: The writers that are in the middle of a traceback or a summary, with its last line.
        self._tracebacks: dict[Writer, int] = {}
        self._raisers: dict[Writer, Row] = {}
        self._calls: dict[Writer, str] = {}
        #: Rich draws a box around a traceback, and wraps its last line to that width.
        self._box_widths: dict[Writer, int] = {}
        self._summaries: dict[Writer, Row] = {}
        #: The entry that each launcher's summary is in.
        self._reported: dict[Writer, Row] = {}
        self._started: set[tuple[object, ...]] = set()
        self._start_lines = 0
        self._joined_until = 0

    def of(self, content: Content) -> Iterator[Row]:
        for line in self._sieve.lines(content):
            for row in self._of_line(line):
                if row["kind"] not in BEFORE_FAILURE:
                    self._started.clear()
                row["message"] = wording.SECRET.sub("***", row["message"].strip()[:1000])
                yield row | {"message": row["message"][:_MESSAGE_CHARACTERS]}
            self._sieve.is_open = bool(self._tracebacks or self._summaries or self._reported)
            if self._sieve.is_open and line.number % 100 == 0:
                self._give_up(line.number - _PENDING_LINES)

    def _give_up(self, before: int) -> None:
        self._tracebacks = {key: last for key, last in self._tracebacks.items() if last > before}
        self._raisers = {key: row for key, row in self._raisers.items() if key in self._tracebacks}
        self._summaries = {key: row for key, row in self._summaries.items() if row["line"] > before}
        self._reported = {key: row for key, row in self._reported.items() if row["line"] > before}

    def _of_line(self, line: Line) -> Iterator[Row]:
        whole = _text(line.text)
        labels, text = _split_labels(whole)
        writer = tuple(sorted(labels.items()))
        if writer in self._reported:
            # With `@record`, the entry goes on with the rank's traceback, indented.
            if text.startswith("  ") or not text:
                labels |= {key: self._reported[writer][key] for key in ("stated_rank", "pid")}
                text = text[2:]
                writer = tuple(sorted(labels.items()))
            else:
                del self._reported[writer]
        common: Row = {"line": line.number, **labels}
        if folded := wording.FOLDED.search(text):
            text, common["repeats"] = text[: folded.start()], folded[1]
        if stamp := wording.LINE_TIME.search(_text(line.text[:200])):
            common["logged_time"] = _moment(stamp)
        if raiser := next(filter(None, (each.search(whole) for each in wording.RAISERS)), None):
            self._tracebacks[writer], self._raisers[writer] = line.number, _fields(raiser)
            return
        rows = self._from_watchdog(text, line)
        if rows:
            self._tracebacks.pop(writer, None)
        rows = (
            rows
            # spawn reports an exit as an exception.
            or self._from_python(text, writer, line)
            + self._from_launcher(text, writer, line.number)
            or self._from_start(text, writer)
        )
        for place, row in enumerate(rows):
            # A later message on the line is another process's, whose labels stand before it.
            yield ({"line": line.number} if place else common) | row

    def _from_watchdog(self, text: str, line: Line) -> list[Row]:
        rows = list(_watchdog_messages(text))
        is_whole = rows and all(_is_whole(row) for row in rows)
        if not is_whole and "ProcessGroupNCCL" in text:
            for number, raw in enumerate(line.following, line.number + 1):
                rest = _text(raw)
                if "ProcessGroupNCCL" in rest or wording.LABEL.match(rest):
                    break
                text += rest
                joined = list(_watchdog_messages(text))
                if joined and all(map(_is_whole, joined)):
                    self._joined_until = number
                    return joined
        return rows if line.number > self._joined_until else []

    def _from_python(self, text: str, writer: Writer, line: Line) -> list[Row]:
        if opening := wording.TRACEBACK.search(text):
            # After a progress bar, the prefixes are not at the start of the line.
            before = text[: opening.start()]
            own = dict(writer) | _last_rank(before)
            if prefixes := wording.TEE_PREFIX.findall(before):
                own["local_rank"] = prefixes[-1]
            writer = tuple(sorted(own.items()))
            self._tracebacks[writer] = line.number
            self._calls.pop(writer, None)
            self._box_widths[writer] = len(text) if text.startswith(wording.BOX_CORNER) else 0
            return []
        has_rank = "stated_rank" in dict(writer)
        if writer in self._tracebacks:
            if text[:1].isspace():
                self._tracebacks[writer] = line.number
                if frame := wording.CALL_FRAME.search(text):
                    self._calls[writer] = frame["op"] or "coalesced"
                return []
            # Without the rank's prefix, anything may stand between the frames.
            if wording.EXCEPTION.match(text) and (has_rank or wording.ERROR_NAME.match(text)):
                del self._tracebacks[writer]
                if width := self._box_widths.pop(writer, 0):
                    text = _unwrapped(text, dict(writer), line.following, width)
                row = {"kind": "error", "message": text, "is_uncaught": has_rank}
                if (op := self._calls.pop(writer, None)) and _is_from_peers(text, op):
                    row["op"] = op
                if raiser := self._raisers.pop(writer, None):
                    # The labels are those of the process that passed it on.
                    row |= {key: None for key, _ in writer} | raiser | {"is_uncaught": True}
                return [row | _compared_call(text)]
        if error := wording.DEVICE_ERROR.search(text):
            is_uncaught = (has_rank and not error.start()) or error[0].startswith("Fatal")
            return [{"kind": "error", "message": error[0], "is_uncaught": is_uncaught}]
        if alarm := wording.ALARM.search(text):
            return [{"kind": "alarm", "message": alarm[0]}]
        return []

    def _from_launcher(self, text: str, writer: Writer, number: int) -> list[Row]:
        if heading := wording.HEADING.search(text):
            self._summaries[writer] = {"line": number, "kind": heading.lastgroup}
        elif writer in self._summaries and (part := wording.SUMMARY.search(text)):
            row = self._summaries[writer] = self._summaries[writer] | _fields(part)
            if "exit_code" in row:
                del self._summaries[writer]
                if "stated_rank" in row:
                    self._reported[writer] = row | {"line": number}
                if row["kind"] == "later_exit":  # There may be more.
                    self._summaries[writer] = {"line": number, "kind": "later_exit"}
                if "day" in row:
                    row["logged_time"] = f"{row.pop('day')} {row.pop('time')}"
                return [row | {"line": number, "message": part[0]}]
        for kind, pattern in wording.LAUNCHERS:
            if match := pattern.search(text):
                return [
                    {"kind": kind, "message": match[0], **_time_before(match), **_fields(match)}
                ]
        return []

    def _from_start(self, text: str, writer: Writer) -> list[Row]:
        row: Row
        if match := wording.COMMUNICATOR.search(text):
            message = f"rank {match['member']} nranks {match['world_size']}"
            row = {"kind": "communicator", "message": message, **_fields(match)}
        elif match := wording.RAY_WORKER.search(text):
            row = {"kind": "start", "message": f"world_rank={match[3]}", **_fields(match)}
        elif match := wording.TORCHRUN_BANNER.search(text):
            row = {"kind": "launcher", "message": match[0], **_time_before(match)}
        elif match := wording.WORLD_SIZE.search(text):
            row = {"kind": "start", "message": match[0], "world_size": match[match.lastindex or 0]}
            rank, host = wording.OWN_RANK.search(text), wording.OWN_HOST.search(text)
            if rank and int(rank[1]) < int(row["world_size"]):
                row["stated_rank"] = dict(writer).get("stated_rank", rank[1])
                row |= {"host": host[1]} if host else {}
                row["message"] = match[0] if rank[0] in match[0] else f"{rank[0]} {match[0]}"
        elif match := wording.MESH.search(text):
            size = math.prod(map(int, re.findall(r"\d+", match[1] or match[2])))
            row = {"kind": "start", "message": match[0].rstrip(", "), "world_size": str(size)}
        elif "stated_rank" in dict(writer) and (match := wording.WARNING.search(text)):
            row = {"kind": "warning", **_fields(match)}
        else:
            return []
        self._start_lines += 1
        if self._start_lines > _MOST_START_LINES:
            self._sieve.pattern = wording.ERROR_SIGNS
        # One warning shows that the rank exists, and that its log is here.
        key = (writer,) if row["kind"] == "warning" else (writer, row["message"], row.get("pid"))
        is_new = key not in self._started
        self._started.add(key)
        return [row] if is_new else []


def _time_before(match: re.Match[str]) -> Row:
    stamp = wording.HEADER_TIME.search(match.string[: match.start()])
    return {"logged_time": _moment(stamp)} if stamp else {}


def _text(raw: bytes) -> str:
    text = wording.COLOUR.sub("", raw.decode(errors="replace")).rstrip("\r")
    return wording.TEE_ROLE.sub("default", text)


def _split_labels(text: str) -> tuple[dict[str, str], str]:
    labels: dict[str, str] = {}
    start = 0
    while label := wording.LABEL.match(text, start):
        found = {_COLUMNS.get(key, key): value for key, value in _fields(label).items()}
        if "pid" in found:  # Ray nests the labels of the actors that pass a line on.
            labels.pop("host", None)
        labels, start = labels | found, label.end()
    # Only a progress bar's last state can have a message after it, but each may end a message.
    states = text[start:].split("\r")
    if len(states) > 1:
        states = [state for state in states if re.search(wording.ERROR_SIGNS, state)] or states[-1:]
    return labels, " ".join(states)


def _unwrapped(text: str, labels: dict[str, str], following: list[bytes], width: int) -> str:
    pieces = [text]
    for own_labels, piece in map(_split_labels, map(_text, following)):
        if own_labels != labels or not (pieces[-1].endswith(" ") or len(pieces[-1]) == width):
            break
        pieces.append(piece)
    return " ".join(map(str.rstrip, pieces))


def _watchdog_messages(text: str) -> Iterator[Row]:
    if not re.search(r"atchdog|NCCL|dump|process down|[Hh]eartbeat|\[TC\]", text):
        return
    found = [
        (match, kind) for kind, pattern in wording.WATCHDOG for match in pattern.finditer(text)
    ]
    found += [(match, "cut_short") for match in wording.CUT_SHORT.finditer(text)]
    end = 0
    for match, kind in sorted(found, key=lambda each: each[0].start()):
        if match.start() >= end:
            before = text[max(end, match.start() - _PREFIX_CHARACTERS) : match.start()]
            row = {"kind": kind, "message": match[0], **_prefixes(before), **_fields(match)}
            if kind != "cut_short" or not end or "ProcessGroupNCCL" in before:
                yield row | ({"is_uncaught": True} if kind == "error" else {})
            end = match.end()


def _is_from_peers(error: str, op: str) -> bool:
    return bool(wording.UNPICKLING.match(error)) if "_object" in op else FROM_GLOO in error


def _compared_call(error: str) -> Row:
    row = _fields(match) if (match := wording.FINGERPRINT.search(error)) else {}
    if shape := row.pop("shape", None):
        row["input_elements"] = str(math.prod(map(int, shape.split(","))))
    return row


def _is_whole(row: Row) -> bool:
    is_bare = row["kind"] == "teardown" and row["message"].rstrip().endswith(":")
    return row["kind"] != "cut_short" and not is_bare


def _last_rank(text: str) -> Row:
    ranks = wording.RANK_PREFIX.findall(text)
    return {"stated_rank": ranks[-1]} if ranks else {}


def _prefixes(before: str) -> Row:
    row = _last_rank(before)
    stamps = list(wording.HEADER_TIME.finditer(before))
    row |= {"logged_time": _moment(stamps[-1])} if stamps else {}
    for group in list(wording.GROUP.finditer(before))[-1:]:
        row |= _fields(group)
        # Until the header had a time, `PG 1` was a number that each process counted for itself.
        is_local = not (stamps or "local_group_id" in row or "group_description" in row)
        if is_local and row.get("process_group", "0") != "0" and row["process_group"].isdecimal():
            row["local_group_id"] = row.pop("process_group")
    return row


def _fields(match: re.Match[str]) -> Row:
    row: Row = {key: value for key, value in match.groupdict().items() if value is not None}
    if "waited_ms" in row:
        row["waited_ns"] = row.pop("waited_ms") + "000000"
    if "signal" in row:
        row["exit_code"] = "-" + row.pop("signal")
    return row


def _moment(stamp: re.Match[str]) -> str:
    return f"{stamp[1]:0>2}-{stamp[2]} {stamp[3]}"
