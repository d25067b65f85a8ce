"""These tests are of the installed wheel. With `WORKBENCH_BIN`, they are of this folder and that binary."""

from pathlib import Path

import pytest

import workbench_eval


@pytest.fixture
def workspace(tmp_path: Path) -> workbench_eval.Workspace:
    return workbench_eval.open(tmp_path / "my evals")


@pytest.fixture(scope="session")
def built_in(tmp_path_factory: pytest.TempPathFactory) -> workbench_eval.Workspace:
    """A workspace that no test adds to."""
    return workbench_eval.open(tmp_path_factory.mktemp("built-in"))
