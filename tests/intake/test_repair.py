"""Each kind of damage is mended and counted wherever it falls."""

import gzip
import json

import pytest
import zstandard

from tests.support import BASE_NS, kernel, launch, load
from tracelake.intake.json.loose_array import mend

PACKERS = [bytes, gzip.compress, zstandard.compress]
EVENTS = [launch(1, 1000, 2000), kernel("gemm", 3000, 4000, correlation=1)]
SOUND = ",\n".join(map(json.dumps, EVENTS)).encode()
HEADER = b'"distributedInfo": {"rank": 3}, "baseTimeNanoseconds": %d' % BASE_NS


def event(name=b'"op"', args=b"{}"):
    return b'{"ph": "X", "cat": "python_function", "name": %s,\n "ts": 1, "dur": 2, "args": %s}' % (
        name,
        args,
    )


def problems(warehouse):
    query = "SELECT rank, code, count FROM problems WHERE path IS NOT NULL ORDER BY ALL"
    return warehouse.sql(query).fetchall()


DAMAGE = [
    ("bare_quote", event(b'"f("a", "b")"'), 'f("a", "b")', {}),
    ("bare_quote", event(args=b'{"a": "say "x"", "b": 1}'), "op", {"a": 'say "x"', "b": 1}),
    ("backslash", event(rb'"C:\new\lib.py(3): f"'), r"C:\new\lib.py(3): f", {}),
    ("backslash", event(rb'"torch\nn\functional.py(3): f"'), r"torch\nn\functional.py(3): f", {}),
    ("backslash", event(rb'"C:\lib\"'), "C:\\lib\\", {}),
    ("control_character", event(b'"a\x01\x00\nb"'), "a\x01\x00\nb", {}),
    ("invalid_utf8", event(b'"a\xffb"'), "a\ufffdb", {}),
    ("invalid_utf8", event(rb'"a\ud800b"'), "a\ufffdb", {}),
    ("non_finite", event(args=b'{"a": inf}'), "op", {"a": None}),
    ("non_finite", event(args=b'{"a": [1, -nan]}'), "op", {"a": [1, None]}),
    ("non_finite", event(args=b'{"a": ["x", NaN]}'), "op", {"a": ["x", None]}),
    ("missing_value", event(args=b'{"a": , "b": 1}'), "op", {"a": None, "b": 1}),
    ("missing_value", event(args=b'{"a": "x", "b\\"": }'), "op", {"a": "x", 'b"': None}),
    ("stray_comma", event(args=b'{, "a": 1}'), "op", {"a": 1}),
    ("stray_comma", b"," + event(), "op", {}),
    ("bare_word", event(args=b'{"a": 0x7f00}'), "op", {"a": "0x7f00"}),
    ("bare_key", event(args=b'{"a": "x", b": 1}'), "op", {"a": "x", "b": 1}),
    ("repeated_key", event(b'"first", "name": "op"'), "op", {}),
]


@pytest.mark.parametrize(("code", "damaged", "name", "args"), DAMAGE)
def test_damage_is_mended_at_the_start_middle_and_end(code, damaged, name, args, tmp_path):
    events = b",\n".join([damaged, SOUND, damaged, SOUND, damaged])
    for rank, pack in enumerate(PACKERS):
        text = b'{"distributedInfo": {"rank": %d}, "traceEvents": [%s]}' % (rank, events)
        (tmp_path / f"{rank}.json").write_bytes(pack(text))
    warehouse = load(tmp_path, tmp_path)

    rows = warehouse.sql("SELECT name, args FROM events ORDER BY rank, event_id").fetchall()
    mended, sound = [(name, args)], [(e["name"], e["args"]) for e in EVENTS]
    assert [(n, json.loads(a)) for n, a in rows] == [*mended, *sound, *mended, *sound, *mended] * 3
    assert problems(warehouse) == [(rank, code, 3) for rank in range(3)]


WHOLE = b'{%s,\n"traceEvents": [\n%s\n]}' % (HEADER, SOUND)
FORMS = {
    "bom": (b"\xef\xbb\xbf" + WHOLE, None),
    "utf16": (WHOLE.decode().encode("utf-16"), None),
    "crlf": (WHOLE.replace(b"\n", b"\r\n"), None),
    "minified": (json.dumps(json.loads(WHOLE), separators=(",", ":")).encode(), None),
    "sorted_and_indented": (json.dumps(json.loads(WHOLE), sort_keys=True, indent=8).encode(), None),
    "keys_last": (b'{"traceEvents": [%s], %s}' % (SOUND, HEADER), None),
    "trailing_comma": (WHOLE.replace(b"\n]", b",]"), None),
    "missing_comma": (WHOLE.replace(b"},\n{", b"}\n{"), "stray_comma"),
    "torn_event": (WHOLE.replace(b"},\n{", b'},\n{"ph": "X", "name": "to\n{'), "unreadable"),
    "header_quotes": (b'{"note": "a "b" c", ' + WHOLE[1:], "damaged_metadata"),
    "header_bracket": (b'{"deviceProperties": [{"id": 0,\n' + WHOLE[1:], "damaged_metadata"),
    "footer_path": (WHOLE[:-1] + rb', "traceName": "C:\out\x.json"}', "damaged_metadata"),
    "footer_log": (
        b'{"traceEvents": [%s], "INFO": ["a "b"\nc"], %s}' % (SOUND, HEADER),
        "damaged_metadata",
    ),
    "footer_lost": (WHOLE[:-1], "truncated"),
    "gzip_trailer_lost": (gzip.compress(WHOLE)[:-4], "truncated"),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_outer_form_changes_no_row(form, tmp_path):
    data, code = FORMS[form]
    (tmp_path / "trace.json").write_bytes(data)
    warehouse = load(tmp_path / "trace.json", tmp_path)
    rows = warehouse.sql("SELECT rank, name, start_ns FROM events ORDER BY event_id").fetchall()
    assert rows == [(3, "cudaLaunchKernel", BASE_NS + 1000), (3, "gemm", BASE_NS + 3000)]
    assert [found for _, found, _ in problems(warehouse)] == ([code] if code else [])


CUT_EVENTS = [
    event(),
    event('"é \\"},{\\" ]"'.encode(), b'{"list": [{"name": "a"},\n{"name": "b"}], "n": -1.5e3}'),
    event(args=b'{"a": {"b": "c"}, "d": true}'),
]
CUT_TEXT = b",\n".join(CUT_EVENTS)


def whole_events(length):
    return [e for e in CUT_EVENTS if CUT_TEXT.index(e) + len(e) <= length]


def test_a_cut_at_any_byte_loses_only_the_cut_event():
    for length in range(len(CUT_TEXT) + 1):
        mended = mend(CUT_TEXT[:length], is_last=True)
        assert mended.objects == whole_events(length), CUT_TEXT[:length]
        assert not mended.has_ended
        assert not mended.repairs


def test_a_cut_file_is_loaded_and_reported(tmp_path):
    lengths = range(len(CUT_EVENTS[0]), len(CUT_TEXT), 11)
    for rank, length in enumerate(lengths):
        text = b'{"distributedInfo": {"rank": %d}, "traceEvents": [' % rank + CUT_TEXT
        # Level 0 stores the text as it is, before a trailer of 8 bytes.
        data = gzip.compress(text, 0)[:-8] if rank % 2 else text
        (tmp_path / f"{rank}.json").write_bytes(data[: length - len(CUT_TEXT)])
    warehouse = load(tmp_path, tmp_path)

    counts = warehouse.sql("SELECT events FROM traces ORDER BY rank").fetchall()
    assert counts == [(len(whole_events(length)),) for length in lengths]
    found = [(rank, code) for rank, code, _ in problems(warehouse) if code != "no_gpu_events"]
    assert found == [(rank, "truncated") for rank in range(len(lengths))]
