"""The fast and the forgiving paths agree with `json.loads`, wherever the file is cut."""

import json
import random
from collections import Counter

import pytest

from tests.support import BASE_NS, load, span
from tracelake.intake.json import chunk, cuts, event_array, loose_array

FRAGMENTS = [
    '},{"ph": "X"',
    "},\n  {",
    "},{",
    '"',
    "\\",
    "]",
    "]}",
    '": ',
    ", inf",
    "é😀",
    "a",
    " ",
]
LAYOUTS = [{"separators": (",", ":")}, {"indent": 1}, {"ensure_ascii": False}]
DAMAGE = {
    "non_finite": ("-inf", None),
    "missing_value": ("", None),
    "bare_word": ("0x7f", "0x7f"),
    "bare_quote": ('"f("x")"', 'f("x")'),
    "control_character": ('"a\tb"', "a\tb"),
}


def text(rng):
    return "".join(rng.choices(FRAGMENTS, k=rng.randrange(4)))


def value(rng, depth=0):
    kind = rng.randrange(5 if depth < 2 else 2)
    if kind == 0:
        return text(rng)
    if kind == 1:
        return rng.choice([0, -7, 2**63, 1.5, True, None])
    if kind == 2:
        return [{"ph": "X", "name": text(rng), "ts": 1} for _ in range(rng.randrange(4))]
    if kind == 3:
        return [value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {text(rng): value(rng, depth + 1) for _ in range(rng.randrange(4))}


def random_trace(rng, count):
    """Damaged text, the events that it stands for, and the repairs it needs."""
    events = [
        span("cpu_op", text(rng), 1000 + n, 2000 + n, a=value(rng), b=value(rng), c=text(rng))
        for n in range(count)
    ]
    repairs = Counter()
    for event in rng.sample(events, rng.choice([0, 3, count // 2])):
        code = rng.choice(list(DAMAGE))
        event["args"]["damaged"] = f"<{code}>"
        repairs[code] += 1
    footer = {"spans": [{"name": "a", "ts": 1}] * rng.randrange(4), "baseTimeNanoseconds": BASE_NS}
    damaged = sound = json.dumps({"traceEvents": events, **footer}, **rng.choice(LAYOUTS))
    for code, (written, meant) in DAMAGE.items():
        damaged = damaged.replace(f'"<{code}>"', written)
        sound = sound.replace(f'"<{code}>"', json.dumps(meant))
    return damaged, json.loads(sound)["traceEvents"], repairs


@pytest.mark.parametrize("seed", range(4))
def test_rows_and_repairs_do_not_depend_on_chunk_size(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    damaged, events, repairs = random_trace(rng, 16)
    path = tmp_path / "trace.json"
    path.write_text(damaged, encoding="utf-8")
    expected = [(n, e["name"], BASE_NS + 1000 + n, e["args"]) for n, e in enumerate(events)]

    for chunk_bytes in (rng.randrange(1, 200), rng.randrange(200, 3000), 16 << 20):
        monkeypatch.setattr(event_array, "CHUNK_BYTES", chunk_bytes)
        monkeypatch.setattr(cuts, "BLOCK_BYTES", rng.choice([150, 700]))
        monkeypatch.setattr(chunk, "PIECE_BYTES", rng.choice([1, 300, 1 << 14]))
        warehouse = load(path, tmp_path / str(chunk_bytes), jobs=rng.choice([1, 3]))
        rows = warehouse.sql("SELECT event_id, name, start_ns, args FROM events ORDER BY 1")
        assert [(*row, json.loads(args)) for *row, args in rows.fetchall()] == expected
        found = warehouse.sql("SELECT code, count FROM problems WHERE code <> 'no_gpu_events'")
        assert dict(found.fetchall()) == repairs


@pytest.mark.parametrize("seed", range(40))
def test_the_forgiving_path_can_be_interrupted_at_any_byte(seed):
    rng = random.Random(seed)
    damaged, events, repairs = random_trace(rng, 8)
    data = damaged.partition("[")[2].encode()
    objects, found, rest = [], Counter(), b""
    while True:
        size = rng.randrange(1, 60)
        mended = loose_array.mend(rest + data[:size], is_last=size >= len(data))
        objects += mended.objects
        found += mended.repairs
        data, rest = data[size:], mended.rest
        if mended.has_ended or not data:
            break
    assert mended.has_ended
    read = [json.loads(text) for text in objects]
    assert [(e["name"], e.get("args")) for e in read] == [(e["name"], e["args"]) for e in events]
    assert found == repairs
