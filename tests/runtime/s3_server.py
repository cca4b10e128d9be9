"""A real S3 server on loopback: SeaweedFS, whose program is `weed`."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, suppress

import s3fs

KEY, READER, SECRET = "writer", "reader", "a-secret-of-the-tests"
_SERVICES = ("master", "volume", "filer", "s3")


def _free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


class Server:
    def __init__(self, folder):
        rights = {KEY: ["Admin", "Read", "List", "Write"], READER: ["Read:jobs", "List:jobs"]}
        identities = [
            {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": may}
            for key, may in rights.items()
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        names = [f"-{service}.port{kind}" for service in _SERVICES for kind in ("", ".grpc")]
        ports = dict(zip(names, _free_ports(len(names)), strict=True))
        self._folder = folder
        self._command = [
            *("weed", "server", "-s3", "-ip=127.0.0.1", f"-dir={folder}", "-s3.config=s3.json"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100"),
            *("-s3.port.iceberg=0", *(f"{name}={port}" for name, port in ports.items())),
        ]
        self.endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
        self.files = s3fs.S3FileSystem(
            key=KEY, secret=SECRET, endpoint_url=self.endpoint, use_listings_cache=False
        )

    def start(self):
        with (self._folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, stdout=log, stderr=log
            )
        self.patiently(self._greet)

    def _greet(self):
        with suppress(FileExistsError):
            self.files.mkdir("jobs")
        self.files.pipe("jobs/ready", b"yes")
        assert self.files.cat("jobs/ready") == b"yes"

    def patiently(self, action):
        """While its parts still connect to each other, it can fail a request after serving one."""
        for _ in range(300):
            assert self._process.poll() is None, (self._folder / "log").read_text()[-2000:]
            with suppress(Exception):
                return action()
            time.sleep(0.3)
        raise TimeoutError("the S3 server did not come up")

    def stop(self):
        self._process.kill()
        self._process.wait()
