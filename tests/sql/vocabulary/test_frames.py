"""Which frame of a stack is its call site."""

from tests.intake.test_dumps import call, dump, write
from tests.support import load

PACKAGES = "/env/lib/python3.11/site-packages"
C10D = f"{PACKAGES}/torch/distributed/distributed_c10d.py"
# Innermost first. The last is the call site.
STACKS = [
    [C10D, "/job/train.py"],
    [C10D, f"{PACKAGES}/deepspeed/comm/torch.py", f"{PACKAGES}/deepspeed/runtime/zero/stage3.py"],
    [C10D, f"{PACKAGES}/accelerate/utils/operations.py", f"{PACKAGES}/transformers/trainer.py"],
    [C10D, f"{PACKAGES}/lightning/pytorch/strategies/ddp.py", "/job/callbacks.py"],
    [f"{PACKAGES}/einops/_backends.py", "/job/model.py"],
    [C10D, "/usr/lib/python3.11/contextlib.py", "/home/torch/train.py"],
    [C10D, "<string>", f"{PACKAGES}/ray/train/torch/train_loop_utils.py", "/job/bin/train"],
    [C10D, "<@beartype(job.step) at 0x1>", "/job/einops/copy.py"],
    ["ProcessGroupNCCL.cpp", "??", C10D, "<ipython-input-3-abc>"],
    [r"C:\env\site-packages\torch\nn\modules\linear.py", r"C:\job\train.py"],
]


def test_code_that_only_passes_a_call_on_is_no_call_site(tmp_path):
    calls = [
        call(n, frames=[{"filename": f, "line": n, "name": "f"} for f in [*files, "/job/main.py"]])
        for n, files in enumerate(STACKS, 1)
    ]
    warehouse = load(write(tmp_path / "job", {0: dump(calls, {"0": [0]})}), tmp_path)
    [(sites,)] = warehouse.sql("SELECT list(call_site) FROM dump_stacks").fetchall()
    assert sorted(sites) == sorted(f"{files[-1]}:{n} in f" for n, files in enumerate(STACKS, 1))
