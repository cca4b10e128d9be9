"""What pyproject.toml cannot say: the native scanner, and a build that starts clean."""

import shutil
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build import build

NATIVE = Path("engine/intake/native")


class CleanBuild(build):
    """Files that an earlier version left in build/ would be installed with this one."""

    def run(self) -> None:
        shutil.rmtree(Path(self.build_lib, "tracelake"), ignore_errors=True)
        super().run()


scanner = Extension(
    "tracelake.intake.native._scanner",
    sorted(file.as_posix() for file in NATIVE.glob("*.c")),
    depends=sorted(file.as_posix() for file in NATIVE.glob("*.h")),
    py_limited_api=True,
    optional=True,  # Without a compiler, the same rows are read more slowly.
)
setup(
    ext_modules=[scanner],
    cmdclass={"build": CleanBuild},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
