"""Runs a scripted agent that has read the answer keys: `knows_the_keys.py WORKSPACE [SIGNAL EPISODE]`.

With a signal, it sends that to its own process in the middle of that episode. Without one, it resumes.
"""

import ast
import itertools
import os
import signal
import sys

import workbench_eval

workspace = workbench_eval.open(sys.argv[1])
keys = {it["task_id"]: it["ground_truth_actions"] for it in workspace.query("from tasks")}
is_resumed = len(sys.argv) == 2
numbers = itertools.count(1)


def solve(request: str, tools: workbench_eval.Tools) -> str:
    tools.call("company_directory.find_email_address", name="a")
    if not is_resumed and next(numbers) == int(sys.argv[3]):
        os.kill(os.getpid(), signal.Signals[sys.argv[2]])
    for action in keys[tools.task_id]:
        call = ast.parse(action, mode="eval").body
        assert isinstance(call, ast.Call)
        arguments = {str(it.arg): ast.literal_eval(it.value) for it in call.keywords}
        tools.call(ast.unparse(call.func).removesuffix(".func"), arguments)
    return "Done."


# A shell leaves Ctrl-C ignored in what it runs in the background.
signal.signal(signal.SIGINT, signal.default_int_handler)
workspace.run(solve, name="scripted-keys", resume=is_resumed, workers=8)
