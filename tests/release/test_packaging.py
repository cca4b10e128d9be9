"""Installs of a copy of the checkout. They reuse this environment's dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version

import pytest

from tests.support import FIXTURES, ROOT

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
# An older setuptools cannot read pyproject.toml, so pip has to fetch one.
CAN_BUILD_HERE = int(version("setuptools").partition(".")[0]) >= 77
BUILD = ["--no-deps", *(["--no-build-isolation"] if CAN_BUILD_HERE else [])]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def sources(folder):
    return {p.relative_to(folder) for p in folder.rglob("*") if p.suffix in (".py", ".sql")}


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "clone"
    for name in ("engine", "sql"):
        shutil.copytree(
            ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__", "*.so")
        )
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    (clone / "sql/new_subject").mkdir()
    (clone / "sql/new_subject/novelty.v1.sql").write_text("SELECT 1 AS one")
    return clone


def wheel(clone, env):
    # As after an install of an earlier version. The folder's name depends on the platform.
    platform = f"{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
    (stale := clone / f"build/lib.{platform}/tracelake/sql/moved").mkdir(parents=True)
    (stale / "steps.v1.sql").write_text("SELECT 1 AS one")
    log = run(*PIP, "wheel", "--verbose", *BUILD, "--wheel-dir", clone / "dist", clone, env=env)
    assert "Warning" not in log
    return next((clone / "dist").glob("*.whl"))


def source_archive(clone, env):
    build = "from setuptools import build_meta; build_meta.build_sdist('dist')"
    run(sys.executable, "-c", build, cwd=clone, env=env)
    return next((clone / "dist").glob("*.tar.gz"))


def git_url(clone, _env):
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Test")
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("has_compiler", [True, False])
@pytest.mark.parametrize("package", [wheel, source_archive, git_url])
def test_an_install_analyses_a_real_trace_outside_the_checkout(
    package, has_compiler, clone, tmp_path
):
    if has_compiler and not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    site = tmp_path / "site"
    env = os.environ | ({"CFLAGS": "-O0"} if has_compiler else {"CC": str(tmp_path / "none")})
    run(*PIP, "install", *BUILD, "--no-compile", "--target", site, package(clone, env), env=env)
    assert {path.name for path in site.iterdir() if not path.suffix} == {"bin", "tracelake"}
    expected = sources(clone / "engine") | {"sql" / path for path in sources(clone / "sql")}
    assert sources(site / "tracelake") == expected

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    command = site / "bin/tracelake"
    assert "Typical step" in run(command, "analyze", FIXTURES / "no_steps", **outside)
    assert ("by the native" in run(command, "--version", **outside)) == has_compiler
    assert str(site) in run(command, "describe", "novelty", **outside)
