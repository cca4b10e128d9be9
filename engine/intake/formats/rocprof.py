"""The JSON output of AMD's rocprofv3. Its command line and settings are never stored."""

import json
import re
from collections import Counter
from collections.abc import Iterator

import ijson

from ...runtime import duck
from ...warehouse.manifest import Problem, Recording
from ..content import Content
from ..json.streaming import batches, text_of
from ..limits import Unusable
from ..staged_trace import Remedies, StagedTrace, for_whole_file
from ..workshop import Order, Workshop
from .format import Format, Sample, refused, skipped
from .traces import TRACE

_ROOT = "rocprofiler-sdk-tool.item"
_RECORDS = ("kernel_dispatch", "memory_copy", "hip_api", "hsa_api", "rccl_api", "marker_api")
_LISTS = ("agents", "kernel_symbols", "strings.buffer_records", "strings.marker_api")
_READ = {f"{_ROOT}.{name}": name for name in (*_LISTS, *(f"buffer_records.{r}" for r in _RECORDS))}
_FACTS = {f"{_ROOT}.metadata.pid": "pid", f"{_ROOT}.metadata.node.hostname": "host"}
_ITEM = {"process": "INTEGER", "list": "VARCHAR", "place": "BIGINT", "item": "VARCHAR"}
_REMEDIES = Remedies(
    "rocprofv3 ran without --hip-runtime-trace", "Run rocprofv3 with --kernel-trace."
)


class _Output:
    def __init__(self, content: Content) -> None:
        self._content = content
        self.processes: list[dict[str, str]] = []
        self.damage: str | None = None

    def items(self) -> Iterator[duck.Row]:
        events = ijson.parse(text_of(self._content), use_float=False)
        places: Counter[tuple[int, str]] = Counter()
        try:
            for prefix, event, value in events:
                if prefix in _FACTS:
                    self.processes[-1][_FACTS[prefix]] = str(value)
                elif event == "start_map" and prefix == _ROOT:
                    self.processes.append({})
                elif event == "start_array" and prefix in _READ:
                    inside = iter(events.__next__, (prefix, "end_array", None))
                    key = len(self.processes) - 1, _READ[prefix]
                    for item in ijson.items(inside, f"{prefix}.item"):
                        row = *key, places[key], json.dumps(item, default=float)
                        yield dict(zip(_ITEM, row, strict=True))
                        places[key] += 1
        except (ijson.JSONError, RecursionError):
            self.damage = self._content.damage or "its JSON is invalid or breaks off"


def _read(
    content: Content, order: Order, workshop: Workshop
) -> tuple[list[Recording], list[Problem]]:
    cursor, output = workshop.cursor("_rocprof_events", "_trace_audit"), _Output(content)
    duck.fill(cursor, "rocprof", batches(output.items()), _ITEM)
    recordings, problems = [], []
    for number, facts in enumerate(output.processes):
        own = f"FROM rocprof WHERE process = {number}"
        cursor.execute(f"CREATE OR REPLACE TEMP VIEW items AS {own}")
        if not cursor.execute("FROM items WHERE list LIKE 'buffer%' LIMIT 1").fetchall():
            continue
        trace_id = f"{order.trace_id}p{number}"
        query = f"FROM _rocprof_events('items', '{trace_id}', {duck.literal(facts.get('pid'))})"
        trace = StagedTrace.of_query(cursor, trace_id, order.folder, query)
        trace.remedies = _REMEDIES
        gpus = duck.records(cursor.sql("SELECT * EXCLUDE (agent) FROM _rocprof_gpus('items')"))
        recording, found = trace.finish("rocprofv3", {"deviceProperties": json.dumps(gpus)})
        recording.pid, recording.host = facts.get("pid"), facts.get("host")
        recordings.append(recording)
        problems += found
    cursor.execute("DROP TABLE rocprof")
    remedy = "Export or copy it again if you can."
    if not recordings:
        cause = f"{output.damage} before any record. {remedy}" if output.damage else None
        raise Unusable(
            "no_events", f"Not loaded: {cause or f'it has no record. {_REMEDIES.no_gpu}'}"
        )
    if output.damage:
        message = f"The file is cut short or damaged ({output.damage}): results are partial."
        problems.append(Problem("warning", "truncated", f"{message} {remedy}"))
    return recordings, for_whole_file(problems)


FORMAT = Format(
    lambda sample: re.match(rb'\{\s*"rocprofiler-sdk-tool"\s*:', sample.head),
    _read,
    TRACE,
    "rocprofv3 JSON",
)


def _is_other_output(sample: Sample) -> object:
    if sample.order.path.endswith(".db"):
        return b"rocpd_" in sample.content.peek(1 << 16)
    return re.search(r"_(results\.pftrace|kernel_trace\.csv)$", sample.order.path)


_NOT_JSON = "of rocprofv3's outputs only JSON is read. Record with --output-format json."
OTHER_OUTPUT = refused(_is_other_output, lambda order: skipped(_NOT_JSON, order))
