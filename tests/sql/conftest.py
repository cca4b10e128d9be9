import pytest

import tracelake
from fixtures.gpu_job import Job, simulate
from tests.support import load


@pytest.fixture(scope="session")
def corpus_warehouse(corpus, tmp_path_factory):
    """The real Kineto traces with known answers: a run named after each folder. Only read it."""
    root = tmp_path_factory.mktemp("corpus")
    for expected in sorted(corpus.glob("public/kineto/*/expected.json")):
        load(expected.parent, root)
    return tracelake.open(root / "wh")


@pytest.fixture(scope="session")
def corpus_warehouses(corpus, corpus_warehouse, tmp_path_factory):
    """That, and a warehouse of the real traces that come with no answers. Only read them."""
    root = tmp_path_factory.mktemp("unanswered")
    for source in sorted(corpus.glob("public/kineto/*/SOURCE.json")):
        if not source.with_name("expected.json").exists():
            load(source.parent, root)
    return corpus_warehouse, tracelake.open(root / "wh")


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A simulated job's known answers, and its warehouse. Only read it."""
    job = Job(seed=3, tensor_parallel=2, captures=2, repeat_step_numbers=True)
    result, root = simulate(job), tmp_path_factory.mktemp("simulated")
    result.write(root / "job")
    return result, load(root / "job", root)
