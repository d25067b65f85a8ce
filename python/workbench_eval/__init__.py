"""Run and score agent benchmarks from Python. This is a thin layer over the `workbench` command.

>>> import workbench_eval
>>> workspace = workbench_eval.open("my-evals")
>>> workspace.query("from items where model = $model", {"model": "scripted-reference"}).pl()
"""

from ._command import WorkbenchError
from ._figures import Figure, Figures
from ._result import Result
from ._tools import EpisodeOver, Tool, Tools
from ._workspace import Workspace, open

__all__ = ["EpisodeOver", "Figure", "Figures", "Result", "Tool", "Tools", "WorkbenchError", "Workspace", "open"]
