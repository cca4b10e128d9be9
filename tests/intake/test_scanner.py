"""The native scanner gives the rows of DuckDB's reader, or leaves the text to it."""

import json
from random import Random

import pytest

from tests.support import cli, load
from tracelake.intake import native

pytestmark = pytest.mark.skipif(not native.scan, reason="the native scanner is not built")

TEXTS = ["", "aten::mm", 'a "b"', "C:\\x", "é€😀", "\x7f", "0x7f", " 12", "a: inf", "x" * 50]
CATEGORIES = ["kernel", "Kernel", "cpu_op", "cuda_runtime", "gpu_memcpy", "python_function", None]
LIFTED = ["correlation", "External id", "external id", "stream", "device", "inDevice"]


def real(random):
    value = random.uniform(-1, 1) * 10 ** random.randint(-2, 13) or 1.0
    value = random.choice([value, value, 2.0 ** random.randint(-15, 15), 100.0])
    return random.choice([repr(value), f"{value:.6f}", f"{value:.9e}", f"{value:.20f}"])


def text(random):
    return json.dumps(random.choice(TEXTS), ensure_ascii=False)


def plain(random):
    number = random.choice([0, 7, -1, 4294967295, 2**63, 10**25])
    return random.choice([str(number), str(number), text(random), "null"])


def any_value(random, depth=0):
    items = [any_value(random, depth + 1) for _ in range(random.randrange(3) if depth < 3 else 0)]
    members = ", ".join(f'"{random.choice(LIFTED)}" :{item}' for item in items)
    nested = f"[ {' ,'.join(items)}]", f"{{{members} }}"
    return random.choice([plain(random), real(random), "true", "false", '"\\n\\t\\b"', *nested])


def time(random):
    fraction = "".join(random.choices("0123456789", k=random.randrange(7)))
    whole = random.choice([0, 1, -3, random.randrange(10**9), 17 * 10**14 + random.randrange(999)])
    return f"{whole}.{fraction}".rstrip(".")


def event(random):
    args = {key: plain(random) for key in random.sample(LIFTED, random.randrange(4))}
    args |= {f"key {n}": any_value(random) for n in range(random.randrange(3))}
    fields = {key: plain(random) for key in ("name", "pid", "tid", "id", "bp", "s")}
    fields |= {"ph": json.dumps(random.choice("XXXsfiM")), "ts": time(random), "dur": time(random)}
    fields |= {"cat": json.dumps(random.choice(CATEGORIES)), "other": any_value(random)}
    fields["args"] = random.choice([as_object(args, random), as_object(args, random), "null"])
    kept = random.sample(sorted(fields), random.choice([0, 1, 9, 11, len(fields)]))
    return as_object({key: fields[key] for key in kept}, random)


def as_object(members, random):
    blank = random.choice(["", " ", "\r\n\t"])
    return "{" + ",".join(f'{blank}"{k}"{blank}:{blank}{v}' for k, v in members.items()) + "}"


def both_ways(paths, tmp_path, monkeypatch):
    """Each reader's tables, and whether the scanner understood each chunk."""
    real_scan, understood, results = native.scan, [], []

    def watched(chunk):
        understood.append(bool(scanned := real_scan(chunk)))
        return scanned

    for name, scan in (("native", watched), ("duckdb", None)):
        with monkeypatch.context() as patch:
            patch.setattr(native, "scan", scan)
            wh = load(paths, tmp_path / name, run="job")
        rows = "SELECT trace_id, event_id, hash(e) FROM events AS e ORDER BY ALL"
        results.append([wh.sql(query).fetchall() for query in (rows, "FROM problems")])
    return *results, understood


@pytest.mark.parametrize("seed", range(3))
def test_generated_traces(tmp_path, monkeypatch, seed):
    random = Random(seed)
    events = [e for e in (event(random) for _ in range(4000)) if native.scan(f"[{e}]".encode())]
    assert len(events) > 3900  # The rest hold a real that needs an exponent.
    path = tmp_path / "trace.json"
    path.write_text(f'{{"traceEvents": [{",".join(events)}]}}', encoding="utf-8")
    scanned, duckdb, understood = both_ways(path, tmp_path, monkeypatch)
    assert understood == [True]
    assert scanned == duckdb


@pytest.mark.parametrize(
    "member",
    [
        *(b'"name": "\\u00e9"', b'"name": "a\\nb"', b'"name": "\xed\xa0\x80"', b'"name": "\t"'),
        *(b'"ts": "5"', b'"ts": 1e3', b'"ts": 01', b'"ts": 3000000000000000', b'"tid": 1.0'),
        *(b'"ph": "X", "ph": "i"', b'"args": []', b'"args": {"a": NaN}', b'"args": {"a": 1e-9}'),
        *(b'"args": {"stream": 7, "stream": 8}', b'"pid": 1,', b'"a": ' + b"[" * 50 + b"]" * 50),
    ],
)
def test_what_it_leaves_to_the_other_readers(member):
    assert native.scan(b'[{"cat": "x"}]')[0] == 1
    assert native.scan(b'[{"cat": "x", %s}]' % member) is None


@pytest.mark.parametrize(
    "member",
    [
        b'"name": "a "b" c"',
        b'"name": "\xff"',
        b'"args": {"a": , "b": inf, "c": "\xc3\xa9"}',
        b'"args": {"\xc3\xa9": inf}',
        b'"args": {"a": 5\xc2\xb5s}',
    ],
)
def test_a_mended_event_does_not_cost_its_chunk_the_scanner(tmp_path, monkeypatch, member):
    path = tmp_path / "trace.json"
    timed = b'"ph": "X", "pid": 1, "tid": 1, "ts": 1700000000000000.123, "dur": 2'
    path.write_bytes(b'{"traceEvents": [{%s, %s}, {%s}]}' % (member, timed, timed))
    scanned, duckdb, understood = both_ways(path, tmp_path, monkeypatch)
    assert understood[-1] and scanned == duckdb and len(scanned[0]) == 2


def test_real_traces(corpus, tmp_path, monkeypatch):
    smaller = [p for p in corpus.glob("public/kineto/*/*.json*") if 5000 < p.stat().st_size < 10**6]
    understood = []
    for folder, path in {path.parent.name: path for path in sorted(smaller)}.items():
        if path.name != "expected.json":
            scanned, duckdb, chunks = both_ways(path, tmp_path / folder, monkeypatch)
            assert scanned == duckdb, path
            understood += chunks
    assert sum(understood) > 0.8 * len(understood) > 15


def test_the_version_says_which_is_in_use(monkeypatch):
    assert "by the native scanner" in cli("--version").out
    monkeypatch.setattr(native, "scan", None)
    assert "by DuckDB" in cli("--version").out
