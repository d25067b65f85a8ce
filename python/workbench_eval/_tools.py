"""What a Python agent is given: its episode's tools, which it reaches through that episode's MCP server."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from typing import Any, NoReturn
from urllib.parse import urlsplit

from ._command import WorkbenchError

# What the server tells any agent at the end of its task, and when it takes no more calls.
TASK_IS_OVER = "The task is over."
NO_MORE_CALLS = re.compile(r"Error: (the episode is over|an episode may make only \d+ calls)")
MAX_BODY_BYTES = 1 << 20


class EpisodeOver(BaseException):
    """A tool was called after the task's end, one of its limits or the run's stop. Let it end your function.

    It is no `Exception`, so that a loop which retries after any error ends too.
    """


class ServerLost(EpisodeOver):
    """The server did not answer, which is not the agent's fault."""


@dataclass(frozen=True)
class Tool:
    """One tool, which is called with keyword arguments. `parameters` is their JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]
    _tools: "Tools" = field(repr=False, compare=False)

    def __call__(self, /, **arguments: object) -> str:
        return self._tools.call(self.name, arguments)


class Tools:
    """The tools of one episode. Iterating gives each `Tool`, and `tools[name]` one of them."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.system_prompt = variables["WORKBENCH_SYSTEM_PROMPT"]
        self.task_id = variables["WORKBENCH_TASK_ID"]
        self.trial = int(variables["WORKBENCH_TRIAL"])
        # Whether the task has ended, as a game does with its last move.
        self.is_over = False
        # What a call raised, once no more can be made.
        self.refusal: EpisodeOver | None = None
        self._url = urlsplit(variables["WORKBENCH_MCP_URL"])

    def call(self, name: str, arguments: Mapping[str, object] | None = None, /, **more: object) -> str:
        """Calls a tool, and gives the text that a model would get. For a wrong call, that says what is wrong."""
        result = self._ask("tools/call", {"name": name, "arguments": {**(arguments or {}), **more}})
        text = "".join(part["text"] for part in result["content"])
        if result.get("isError") and NO_MORE_CALLS.fullmatch(text):
            self._refuse(EpisodeOver(text))
        self.is_over = self.is_over or text.endswith(TASK_IS_OVER)
        return text

    async def acall(self, name: str, arguments: Mapping[str, object] | None = None, /, **more: object) -> str:
        """Like `call`, and other episodes go on meanwhile."""
        return await asyncio.to_thread(self.call, name, arguments, **more)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: str) -> bool:
        return name.replace(".", "_") in self._by_name

    def __getitem__(self, name: str) -> Tool:
        return self._by_name[name.replace(".", "_")]

    @cached_property
    def _by_name(self) -> dict[str, Tool]:
        listed = self._ask("tools/list", {})["tools"]
        return {it["name"]: Tool(it["name"], it["description"], it["inputSchema"], self) for it in listed}

    def _refuse(self, refusal: EpisodeOver) -> NoReturn:
        self.is_over = True
        self.refusal = refusal
        raise refusal

    def _ask(self, method: str, parameters: dict[str, object]) -> Any:
        if self.refusal:
            raise self.refusal
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        # Half of a surrogate pair, which a model can write, has no UTF-8.
        body = json.dumps(message, ensure_ascii=False, allow_nan=False).encode(errors="replace")
        if len(body) > MAX_BODY_BYTES:
            raise WorkbenchError("a call may have at most 1 MB")
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        # Unlike `urlopen`, this sends nothing through a proxy.
        connection = HTTPConnection(self._url.netloc)
        try:
            connection.request("POST", self._url.path, body, headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, HTTPException) as cause:
            self._refuse(ServerLost(f"the episode's server did not answer: {cause}"))
        finally:
            connection.close()
        if response.status == 404:
            self._refuse(EpisodeOver("the episode is over"))
        if response.status != 200 or "result" not in (reply := json.loads(answer)):
            raise WorkbenchError(f"the call was refused: {answer.decode(errors='replace')}")
        return reply["result"]
