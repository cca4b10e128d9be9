"""A pinned name keeps its answers."""

import pytest

from tests.release.answers import PINNED, STORED, answer


@pytest.mark.parametrize("entry", PINNED, ids=lambda entry: entry.view)
def test_the_answer_is_the_stored_one(entry, examples):
    stored = (STORED / f"{entry.view}.txt").read_text(encoding="utf-8")
    assert "\n[" in stored, "It pins nothing: add an input to tests/examples.py."
    remedy = "If this corrects a result: `make answers`, and a line in CHANGELOG.md."
    assert answer(examples, entry) == stored, remedy


def test_no_stored_answer_has_lost_its_name():
    assert {path.stem for path in STORED.iterdir()} == {entry.view for entry in PINNED}
