"""Installs of a copy of the checkout. They reuse this environment's dependencies."""

import os
import shutil
import subprocess
import sys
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
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    (clone / "sql/new_subject").mkdir()
    (clone / "sql/new_subject/novelty.v1.sql").write_text("SELECT 1 AS one")
    return clone


def wheel(clone):
    log = run(*PIP, "wheel", "--verbose", *BUILD, "--wheel-dir", clone / "dist", clone)
    assert "Warning" not in log
    return next((clone / "dist").glob("*.whl"))


def git_url(clone):
    git = ["git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Test")
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_install_analyses_a_real_trace_outside_the_checkout(package, clone, tmp_path):
    site = tmp_path / "site"
    run(*PIP, "install", *BUILD, "--no-compile", "--target", site, package(clone))
    assert {path.name for path in site.iterdir() if not path.suffix} == {"bin", "tracelake"}
    expected = sources(clone / "engine") | {"sql" / path for path in sources(clone / "sql")}
    assert sources(site / "tracelake") == expected

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    command = site / "bin/tracelake"
    assert "Typical step" in run(command, "analyze", FIXTURES / "slow_loader/before", **outside)
    assert str(site) in run(command, "describe", "novelty", **outside)
