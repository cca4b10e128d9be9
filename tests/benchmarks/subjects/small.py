"""`analyze` on a job so small that planning is most of the work, beside the first release."""

import shutil

from tests.support import CORPUS

from ..harness import Bench, Row
from ..processes import measure

DEFAULT_JOB = CORPUS / "public/kineto/tl_h100_bert_small"
LEAST_RATIO = 2
TRIES = 7


def run(bench: Bench) -> list[Row]:
    job = bench.small_job or DEFAULT_JOB
    if not (job.exists() and bench.first_release):
        return [Row("analyze", ours="needs --small-job and --first-release")]
    arguments = "analyze", job, "-w", "warehouse"
    ours, first = [], []
    # In turns, because the machine's speed drifts.
    for _ in range(TRIES):
        ours.append(bench.tracelake(*arguments).wall_s)
        shutil.rmtree(bench.folder / "warehouse")
        usage = measure(bench.first_release, "-m", "tracelake", *arguments, cwd=bench.folder)
        first.append(usage.wall_s)
        shutil.rmtree(bench.folder / "warehouse")
    return [
        Row(
            f"analyze {job.name}, best of {TRIES}",
            ours=f"{min(ours):.2f} s",
            peer=f"first release {min(first):.2f} s",
            ratio=f"{min(first) / min(ours):.2f}x as fast",
            target=f"at least {LEAST_RATIO}x",
            is_met=min(first) >= LEAST_RATIO * min(ours),
        )
    ]
