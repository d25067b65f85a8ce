"""Inspect's half of `logs.rs`. `write FILE COUNT` makes a log, and `read FILE` loads its messages and prints their number."""

import sys
import tempfile
from typing import Any


def write(path: str, count: int) -> None:
    """Repeats one real sample of three tool calls, with its events."""
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.log import write_eval_log
    from inspect_ai.model import ModelOutput, ModelUsage
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import Tool, tool

    @tool
    def search() -> Tool:
        async def execute(query: str) -> str:
            """Searches the calendar.

            Args:
                query: What to look for.
            """
            return "\n".join(f"Event {n}: {query}, on 2024-03-{n + 10} at 10:00 for 30 minutes" for n in range(5))

        return execute

    def reply(messages: list[Any], *_: object) -> ModelOutput:
        num_calls = sum(it.role == "tool" for it in messages)
        if num_calls < 3:
            output = ModelOutput.for_tool_call("mockllm/model", "search", {"query": f"meeting {num_calls}"})
        else:
            output = ModelOutput.from_content("mockllm/model", "There are 15.")
        output.usage = ModelUsage(input_tokens=100, output_tokens=10, total_tokens=110)
        return output

    task = Task([Sample("How many meetings are there?", target="15")], solver=[use_tools(search()), generate()], scorer=includes())
    with tempfile.TemporaryDirectory() as folder:
        log = eval(task, "mockllm/model", model_args={"custom_outputs": reply}, log_dir=folder, display="none")[0]
        assert log.samples and log.results
        first = log.samples[0]

    def repeated(number: int) -> Any:
        # `messages_df` takes messages with one id for one message.
        messages = [it.model_copy(update={"id": f"{it.id}-{number}"}) for it in first.messages]
        return first.model_copy(update={"id": number, "uuid": f"sample-{number}", "messages": messages})

    log.samples = [repeated(number) for number in range(1, count + 1)]
    log.eval.dataset.samples = log.results.total_samples = log.results.completed_samples = log.total_samples = count
    log.eval.dataset.sample_ids = list(range(1, count + 1))
    write_eval_log(log, path)


def read(path: str) -> None:
    from inspect_ai.analysis import messages_df

    print(len(messages_df(path, quiet=True)), "messages")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(sys.argv[2], int(sys.argv[3]))
    else:
        read(sys.argv[2])
