import pytest

from tests.support import load
from tests.warehouse.jobs import pack, problems, ranks, rows, trace, tree
from tracelake.intake import archives, limits


@pytest.fixture(params=["job.zip", "job.tar.gz"])
def archive(request, tmp_path):
    return tmp_path / request.param


@pytest.fixture
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("member") / "trace"
    return lambda rank, **options: trace(path, rank, **options).read_bytes()


def test_member_names_choose_nothing(archive, content, tmp_path):
    names = ["../x", "../../../../y", str(tmp_path / "absolute"), "it's/[a]*.json"]
    warehouse = load(pack(archive, [(n, content(i)) for i, n in enumerate(names)]), tmp_path)
    assert rows(warehouse, "SELECT run, path FROM sources ORDER BY rank") == [
        ("job", f"{archive}!{name}") for name in names
    ]
    assert {path.name for path in tmp_path.iterdir()} == {archive.name, "wh"}
    assert not [path for path in tree(warehouse.path) if path.endswith(("/x", "/y"))]
    assert tree(warehouse.path / "staging") == []


def test_a_second_ingest_does_not_unpack(archive, content, tmp_path, monkeypatch):
    load(pack(archive, [("a/0.json", content(0)), ("a/log", b"text")]), tmp_path)
    monkeypatch.delattr(archives, "unpack")
    load(archive, tmp_path)
    archive.touch()
    assert rows(load(archive, tmp_path), "SELECT run, sources FROM runs") == [("job", 1)]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_two_members_of_one_name_both_count(archive, content, tmp_path):
    pack(archive, [("a/t.json", content(0)), ("a/t.json", content(1))])
    assert ranks(load(archive, tmp_path)) == {"t.json": 0, "t.json~2": 1}


def test_a_replaced_archive_leaves_no_old_member(archive, content, tmp_path):
    load(pack(archive, [("a/old.json", content(0))]), tmp_path)
    pack(archive, [("a/new.json", content(0, length=20))])
    warehouse = load(archive, tmp_path, run="job")
    assert (ranks(warehouse), problems(warehouse)) == ({"new.json": 0}, [])


def test_the_rank_comes_from_the_member_not_the_archive(content, tmp_path):
    archive = pack(tmp_path / "rank7.zip", [("t.json", content(None))])
    assert ranks(load(archive, tmp_path)) == {"rank7.zip!t.json": 0}


def test_a_cut_archive_stops_nothing(archive, content, tmp_path):
    trace(tmp_path / "good.json")
    pack(archive, [(f"a/{rank}.json", content(rank)) for rank in range(1, 20)])
    archive.write_bytes(archive.read_bytes()[:-150])
    warehouse = load(tmp_path, tmp_path)
    assert (archive.name, "corrupt_archive") in problems(warehouse)
    assert ranks(warehouse)["good.json"] == 0


def test_too_many_members_are_refused(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_MEMBERS", 2)
    trace(tmp_path / "good.json")
    pack(archive, [(name, b"x") for name in "abc"])
    assert problems(load(tmp_path, tmp_path)) == [(archive.name, "over_limit")]
