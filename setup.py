"""The one thing that pyproject.toml cannot yet say in a stable way: the native scanner."""

from pathlib import Path

from setuptools import Extension, setup

NATIVE = Path("engine/intake/native")

scanner = Extension(
    "tracelake.intake.native._scanner",
    sorted(file.as_posix() for file in NATIVE.glob("*.c")),
    depends=sorted(file.as_posix() for file in NATIVE.glob("*.h")),
    py_limited_api=True,
    optional=True,  # Without a compiler, the same rows are read more slowly.
)
setup(ext_modules=[scanner], options={"bdist_wheel": {"py_limited_api": "cp311"}})
