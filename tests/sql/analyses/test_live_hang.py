"""Hangs a real gloo job on loopback. TORCH_PYTHON may name another Python that has PyTorch."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support import FIXTURES, load, records

PYTHON = os.environ.get("TORCH_PYTHON") or (find_spec("torch") and sys.executable)


@pytest.mark.skipif(not PYTHON, reason="needs PyTorch: install it, or set TORCH_PYTHON")
def test_the_stuck_rank_of_a_live_job_is_named(tmp_path):
    script = FIXTURES / "record_gloo_dumps.py"
    subprocess.run([PYTHON, script, tmp_path / "dumps", "--stuck-rank", "1"], check=True)

    (row,) = records(load(tmp_path / "dumps", tmp_path).hang())

    assert row["verdict"] == "missing_rank"
    assert (row["culprit_ranks"], row["victim_ranks"]) == ([1], [0, 2])
    # Two calls in each of two whole steps, then the broadcast of the third.
    assert (row["process_group"], row["seq"]) == ("0", 6)
