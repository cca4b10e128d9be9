"""Runs a command as a whole process, for its wall time and peak memory."""

import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# Sampling takes processor time from a command that uses every core.
SAMPLE_INTERVAL_S = 0.25


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Usage:
    wall_s: float
    peak_bytes: int
    stdout: str


def measure(*command: str | Path, cwd: Path, exit_status: int = 0) -> Usage:
    """Peak memory is sampled resident memory, summed over the process and its descendants.

    Pages that processes share count once for each, so the sum errs on the high side.
    """
    samples = [0]
    finished = threading.Event()

    def watch(pid: int) -> None:
        while not finished.wait(SAMPLE_INTERVAL_S):
            samples.append(_tree_bytes(pid))

    os.sync()  # Otherwise the command would share the machine with the writing of its inputs.
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
        stdout, stderr = process.communicate()
    wall_s = time.perf_counter() - started
    finished.set()
    if process.returncode != exit_status:
        raise CommandFailed(f"{command[0]} exited with {process.returncode}:\n{stderr[-2000:]}")
    return Usage(wall_s, max(samples), stdout)


def _tree_bytes(pid: int) -> int:
    resident = high_water = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error, OSError):
                resident += process.memory_info().rss
                # Linux remembers each process's own peak, which may fall between two samples.
                status = Path(f"/proc/{process.pid}/status").read_text()
                if peak := re.search(r"VmHWM:\s*(\d+) kB", status):
                    high_water = max(high_water, int(peak[1]) * 1024)
    return max(resident, high_water)
