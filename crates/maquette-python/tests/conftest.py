"""Fixtures that the tests share. `scripts/test-python` runs them."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import models
import pytest

import maquette

Command = Callable[..., "subprocess.CompletedProcess[str]"]


@pytest.fixture(scope="session")
def renderer() -> maquette.Renderer:
    return maquette.Renderer()


@pytest.fixture
def flag_file(tmp_path: Path) -> Path:
    (tmp_path / "flag.glb").write_bytes(models.flag().glb())
    return tmp_path / "flag.glb"


@pytest.fixture
def flag(flag_file: Path) -> maquette.Model:
    return maquette.load(flag_file)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """An animated model, a static one in a subfolder, and a damaged one."""
    (tmp_path / "models/static").mkdir(parents=True)
    (tmp_path / "models/flag.glb").write_bytes(models.flag().glb())
    (tmp_path / "models/static/corner.obj").write_bytes(models.tetrahedron())
    (tmp_path / "models/torn.glb").write_bytes(models.flag().glb()[:100])
    return tmp_path / "models"


@pytest.fixture
def command(tmp_path: Path) -> Command:
    """Runs the command that the package carries, in the test's folder."""

    def run(*arguments: object) -> "subprocess.CompletedProcess[str]":
        whole = [sys.executable, "-m", "maquette", *map(str, arguments)]
        return subprocess.run(whole, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run
