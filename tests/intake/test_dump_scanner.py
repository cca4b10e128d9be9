"""The native scanner reads a pickled dump as Python does, or leaves it to Python."""

import pickle
from random import Random

import pytest

from tests.support import FIXTURES
from tracelake.intake import native
from tracelake.intake.arrow_rows import listed
from tracelake.intake.content import Content
from tracelake.intake.formats.dumps.columns import Entries, columns_of
from tracelake.intake.formats.dumps.decoding import Dump
from tracelake.intake.pickles import plain_data

pytestmark = pytest.mark.skipif(not native.split_dump, reason="the native scanner is not built")

OWN = ("id", "time")
SCALARS = [None, True, False, 0, 1, 255, 256, 65536, -1, -(2**31), 2**31, 2**63 - 1, -(2**63)]
SCALARS += [1.0, -0.0, 1e300, "", "id", "entries", "é😀\ud800", "x" * 300]


def value(random, made, depth=0):
    if depth == 3 or random.random() < 0.5:
        return random.choice(made if made and random.random() < 0.3 else SCALARS)
    items = [value(random, made, depth + 1) for _ in range(random.randrange(5))]
    made.append(random.choice([items, tuple(items), {random.choice(SCALARS): i for i in items}]))
    return made[-1]


def generated(random, most_entries):
    made, keys = [], [*OWN, "frames", "name", 7]
    entries = [
        {key: value(random, made[-3:] or made) for key in random.sample(keys, random.randrange(6))}
        for _ in range(random.randrange(most_entries))
    ]
    shared = value(random, made)
    return {"a": [shared, shared], "entries": entries + entries[:2], "z": shared}


def split_in_python(data):
    dump = plain_data(data)
    entries = dump.pop("entries")
    own = {key: [e.get(key) for e in entries] for key in OWN if any(key in e for e in entries)}
    return dump, own, [{k: v for k, v in e.items() if k not in OWN} for e in entries]


def split_natively(data):
    if not (parts := native.split_dump(data, OWN)):
        return None
    entries = Entries.scanned(*parts[1:])
    return parts[0], {key: listed(c) for key, c in entries.own.items()}, [*entries.calls]


def exactly(parts):
    """Equality alone would take 1, 1.0 and True for one another."""
    rest, own, calls = parts
    return repr((rest, sorted(own.items()), calls))


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_generated_dumps(protocol):
    random = Random(protocol)
    for most_entries in [5] * 100 + [3000]:
        data = pickle.dumps(generated(random, most_entries), protocol)
        assert exactly(split_natively(data)) == exactly(split_in_python(data))


def test_a_damaged_dump_that_it_understands_is_read_as_python_reads_it():
    random, understood = Random(0), 0
    for _ in range(100):
        whole = pickle.dumps(generated(random, 5), 2)
        for _ in range(100):
            at, piece = random.randrange(2, len(whole)), random.choice(b"(]})aesutNh\x85\x86\x01")
            data = whole[:at] + bytes([piece]) + whole[at + random.randrange(3) :]
            try:
                parts = split_natively(data)
            except UnicodeDecodeError:
                with pytest.raises(UnicodeDecodeError):
                    plain_data(data)
                continue
            if parts:
                understood += 1
                assert exactly(parts) == exactly(split_in_python(data))
    assert understood > 1000


def nested(depth):
    return [nested(depth - 1)] if depth else []


def holding_itself():
    (itself := []).append(itself)
    return itself


@pytest.mark.parametrize(
    "odd", [2**64, b"bytes", {1}, {(1,): 2}, print, nested(40), holding_itself()], ids=type
)
def test_what_it_leaves_to_python(odd):
    assert split_natively(pickle.dumps({"entries": [{"a": 1}]})) == ({}, {}, [{"a": 1}])
    assert native.split_dump(pickle.dumps({"entries": [{"a": odd}]}), OWN) is None


def test_a_call_that_repeats_is_one_object():
    entries = [{"id": n, "sizes": [[4, n % 2]]} for n in range(4)]
    _, own, calls = split_natively(pickle.dumps({"entries": entries}))
    assert own == {"id": [0, 1, 2, 3]} and [call is calls[0] for call in calls] == [True, False] * 2


def test_whole_numbers_never_become_python_objects():
    ids = [None, 2**63 - 1, -1, 0, None, 5, 6, 7, 8, None]
    data = pickle.dumps({"entries": [{"id": n, "time": n or 0.5} for n in ids] + [{}]})
    own = Entries.scanned(*native.split_dump(data, OWN)[1:]).own
    assert own["id"].to_pylist() == [*ids, None]
    assert own["time"] == [n or 0.5 for n in ids] + [None]


def read(path):
    with Content(path) as content:
        dump, stacks = Dump(content), {}
        [columns] = [columns_of(entries, 0, stacks) for entries in dump.batches()]
    return {name: [*listed(column)] for name, column in columns.items()}, stacks, dump.metadata


def assert_read_alike(folder, monkeypatch):
    files = [p for p in folder.rglob("*") if p.is_file() and p.read_bytes()[:1] == pickle.PROTO]
    understood = [path for path in files if native.split_dump(path.read_bytes(), ())]
    assert len(understood) > 0.5 * len(files) > 2
    scanned = list(map(read, understood))
    monkeypatch.setattr(native, "split_dump", None)
    assert scanned == list(map(read, understood))


def test_recorded_dumps(monkeypatch):
    assert_read_alike(FIXTURES / "dumps", monkeypatch)


def test_real_dumps(corpus, monkeypatch):
    assert_read_alike(corpus / "public/dumps", monkeypatch)
