"""Has Inspect write logs of a mock model into the current folder, and prints the figures that it gives for them, as JSON."""

import json
import shutil
from pathlib import Path
from typing import Any

from inspect_ai import Epochs, Task, eval, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, read_eval_log, write_eval_log
from inspect_ai.model import (
    ChatMessageUser,
    ContentImage,
    ContentReasoning,
    ContentText,
    ModelOutput,
    ModelUsage,
)
from inspect_ai.scorer import (
    Score,
    Scorer,
    Target,
    accuracy,
    match,
    mean,
    scorer,
    stderr,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, tool

PICTURE = "data:image/png;base64," + "UElYRUxT" * 40
# While this file exists, the task `retried` fails at its fifth sample.
OUTAGE = Path("outage")


@tool
def add() -> Tool:
    async def execute(x: int, y: int) -> int:
        """Adds two numbers.

        Args:
            x: The first.
            y: The second.
        """
        return x + y

    return execute


def reply(messages: list[Any], *_: object) -> ModelOutput:
    """Calls the tool once, and then says what it gave."""
    if messages[-1].role == "tool":
        content = [ContentReasoning(reasoning="The tool has it."), ContentText(text=messages[-1].text)]
        output = ModelOutput.from_content("mockllm/model", content)
    else:
        output = ModelOutput.for_tool_call("mockllm/model", "add", {"x": 1, "y": 1})
    output.usage = ModelUsage(input_tokens=10, input_tokens_cache_read=30, output_tokens=5, total_tokens=45)
    return output


@solver
def play(failing: tuple[tuple[int, int], ...] = ()) -> Solver:
    """Plays a sample, and gets some epochs of it wrong. `failing` has the ids and epochs that raise an error."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        number = int(state.sample_id)
        if (number, state.epoch) in failing or (number == 5 and OUTAGE.exists()):
            raise RuntimeError("the sandbox is gone")
        if number == 1:
            state.messages.append(ChatMessageUser(content=[ContentText(text="See "), ContentImage(image=PICTURE)]))
        if number == 6:
            state.message_limit = 2
        state.tools = [add()]
        state = await generate(state)
        if (number * state.epoch) % 3 == 0:
            state.output.completion = "3"
        return state

    return solve


@scorer(metrics=[accuracy(), stderr(cluster="topic")])
def spelled() -> Scorer:
    """Gives every kind of value that Inspect turns into a number, and leaves one sample unscored."""
    values: list[str | float] = ["P", "N", "Yes", "0.25", True, 7, float("nan"), "unheard of"]

    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=values[int(state.sample_id) - 1])

    return score


@scorer(metrics={"*": [mean()]})
def rubric() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        number = int(state.sample_id)
        return Score(value={"style": number / 10, "facts": "C" if number > state.epoch else "I"})

    return score


def sums(name: str, failing: tuple[tuple[int, int], ...] = (), **settings: Any) -> Task:
    samples = [Sample(id=n, input=f"Sum {n}: 1 + 1?", target="2", metadata={"topic": n % 3}) for n in range(1, 9)]
    return Task(samples, name=name, solver=play(failing), **{"scorer": match(), **settings})


@task
def retried() -> Task:
    return sums("retried")


def run(chosen: Task, **settings: Any) -> EvalLog:
    model_args = {"custom_outputs": reply}
    return eval(chosen, "mockllm/model", model_args=model_args, log_dir="logs", display="none", **settings)[0]


def figures(log: EvalLog) -> dict[str, Any]:
    log = read_eval_log(log.location)
    scores = {}
    for score in log.results.scores if log.results and log.status == "success" else []:
        name = score.scorer if score.name == score.scorer else f"{score.scorer}/{score.name}"
        name += "" if score.reducer in (None, "mean") else f":{score.reducer}"
        scores[name] = next(iter(score.metrics.values())).value
    samples = log.samples or []
    used = [usage for sample in samples for usage in sample.model_usage.values()]
    return {
        "task": log.eval.task,
        "scores": scores,
        "num_samples": len(samples),
        "input_tokens": sum(it.input_tokens + (it.input_tokens_cache_read or 0) for it in used),
    }


def main() -> None:
    several = [match(), spelled(), rubric()]
    logs = [
        run(sums("scorers", scorer=several, epochs=3)),
        run(sums("reducers", scorer=several, epochs=Epochs(3, ["max", "pass_at_2", "mean"])), log_format="json"),
        run(sums("errors", ((2, 1), (2, 2), (4, 1)), epochs=2, fail_on_error=False)),
        run(sums("limited"), limit=(2, 5)),
        run(sums("stopped", ((4, 1),)), max_samples=1),
    ]
    # The other form of a log holds the same run.
    write_eval_log(read_eval_log(logs[0].location), "logs/copy.json")

    OUTAGE.touch()
    failed = run(retried(), max_samples=1)
    OUTAGE.unlink()
    # A retry removes nothing, but this copy is read after it.
    shutil.copy(failed.location, "logs/z-first-try.eval")
    logs.append(eval_retry(failed, log_dir="logs", display="none")[0])
    print(json.dumps([figures(log) for log in logs]))


if __name__ == "__main__":
    main()
