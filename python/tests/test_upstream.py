"""Needs the reference data, which `WORKBENCH_REFERENCE` names."""

import os
from pathlib import Path

from workbench_eval import Workspace


def test_upstreams_episodes_are_imported_and_queried(workspace: Workspace) -> None:
    workspace.import_(Path(os.environ["WORKBENCH_REFERENCE"], "workbench/upstream-2024"))
    assert len(workspace.query("from items where suite = $suite", suite="v1").pl()) == 5520
