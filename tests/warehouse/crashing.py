"""A process that ingests in forked children, each of which meets a fault at a chosen point.

It imports tracelake once and starts no thread, which makes forking both quick and safe.
"""

import errno
import json
import os
import resource
import signal
import sys

from tests.support import cli
from tracelake.intake import pipeline

OPERATIONS = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir"}


def ingest(source, warehouse, fault=None, at=None):
    """Run the command with a fault at file-system operation number `at`, or a limit on size."""
    operations = []

    def on_event(event, arguments):
        if event not in OPERATIONS:
            return
        path = str(arguments[1 if event == "os.rename" else 0])
        # `rmtree` names files relative to an open folder.
        is_clean_up = event in ("os.remove", "os.rmdir") and not path.startswith("/")
        if not (is_clean_up or path.startswith((source, warehouse))):
            return
        operations.append([event, path.removeprefix(warehouse)])
        if fault == "kill" and len(operations) - 1 == at:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "interrupt" and len(operations) - 1 == at:
            os.kill(os.getpid(), signal.SIGINT)
        is_write = event in ("os.mkdir", "os.link") or (event == "open" and arguments[2] & 3)
        if fault == "full" and len(operations) > at and is_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if fault == "size":
        resource.setrlimit(resource.RLIMIT_FSIZE, (at, at))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pipeline.COMMIT_SECONDS = 0
    sys.addaudithook(on_event)
    result = cli("ingest", source, "-w", warehouse, "--jobs", 1)
    return {"status": result.status, "err": result.err, "operations": operations}


if __name__ == "__main__":
    for line in sys.stdin:
        if not (child := os.fork()):
            print(json.dumps(ingest(*json.loads(line))), flush=True)
            os._exit(0)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(json.dumps({"status": status}), flush=True)
