import re
import shlex

import pytest

import tracelake
from tests.support import ROOT, cli, records

PAGE = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"(?ms)^### ([^\n]+).*?^```sql\n(.*?)^```", PAGE))
# What the first row must say, where the fixture has a known fault.
KNOWN = {
    "What did the slowest step wait for?": {"rank": 2, "annotation": "data_load"},
    "Which of my annotations changed between two runs?": {"annotation": "data_load"},
    "Which rank holds up the rest, and why?": {"run": "before", "rank": 2},
    "Is one GPU slower at the same kernels?": {
        "rank": 2,
        "times_the_median": pytest.approx(1.4, rel=0.05),
    },
    "Which rank waits longest for its data?": {"rank": 2},
    "Who hung the job?": {"culprit_ranks": [3]},
}


@pytest.fixture(scope="module")
def wh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    for line in re.findall(r"(?m)^tracelake ingest (.*)", PAGE):
        path, *options = shlex.split(line)
        assert cli("ingest", ROOT / path, *options, "-w", folder).status == 0
    return tracelake.open(folder)


def test_no_query_is_missed():
    assert len(RECIPES) == PAGE.count("```sql")
    assert KNOWN.keys() <= RECIPES.keys()


@pytest.mark.parametrize("question", RECIPES)
def test_the_query_has_an_answer(wh, question):
    rows = records(wh.sql(RECIPES[question]))
    assert rows
    known = KNOWN.get(question, {})
    assert {column: rows[0][column] for column in known} == known
