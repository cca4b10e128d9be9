import gc
import os

import pytest

from tests.examples import build
from tests.support import CORPUS


def pytest_collection_finish(session):
    gc.freeze()  # The collector would otherwise walk all modules and tests again and again.
    worker = getattr(session.config, "workerinput", None)
    # The corpus is left to run on all cores, where races can show.
    if worker and not any(item.get_closest_marker("corpus") for item in session.items):
        _keep_to_own_cores(int(worker["workerid"].removeprefix("gw")), worker["workercount"])


def _keep_to_own_cores(number, workers):
    """This spares a fifth of the time, which would go on waking threads on other cores."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[number % len(cores) :: workers])


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("TRACELAKE_WAREHOUSE", "TRACELAKE_SQL_DIR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def corpus():
    if not CORPUS.is_dir():
        pytest.skip("the corpus of real files (../shared/corpus) is absent")
    return CORPUS


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """Only read it."""
    return build(tmp_path_factory.mktemp("examples"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture share a worker, so that it is built once.

    Those that read the corpus are marked, for `make test` to leave to `make test-corpus`.
    """
    for item in items:
        if "corpus" in item.fixturenames:
            item.add_marker(pytest.mark.corpus)
        shared = {"corpus_warehouse", "examples"}.intersection(item.fixturenames)
        if shared or _shares_a_fixture(item):
            item.add_marker(pytest.mark.xdist_group(min(shared, default=item.path.stem)))


def _shares_a_fixture(item):
    definitions = [each[-1] for each in item._fixtureinfo.name2fixturedefs.values()]
    return any(d.scope != "function" and d.argname != "tmp_path_factory" for d in definitions)
