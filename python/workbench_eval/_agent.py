"""A Python function as the command of `run --agent-cmd`, so that its run is journalled and scored like any other.

For each episode that command is `_relay.py`. It reaches this process through a socket in a folder that only this user
can enter, and the function runs here, where its closures and a notebook's variables are.
"""

import asyncio
import concurrent.futures
import inspect
import marshal
import os
import selectors
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingUnixStreamServer

from ._command import execute
from ._tools import ServerLost, Tools

Agent = Callable[[str, Tools], object]

# A run records its command, and is resumed only with the same, so this names no path.
COMMAND = 'exec "${WORKBENCH_PYTHON:-a function that only workbench_eval can run}" -IS "$WORKBENCH_PYTHON_RELAY"'
# How soon it is noticed that an episode or the run has been stopped.
POLL_SECONDS = 0.05
# A pool starts threads only as they are needed, so it is `workers` that limits them.
MAX_THREADS = 1 << 16


def run_agent(agent: Agent, arguments: list[str]) -> tuple[bytes, tuple[str, ...]]:
    """Like `execute`, for a `run` that is given this agent."""
    _check(agent)
    # A socket's path may have only about 100 bytes.
    parent = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="workbench-", dir=parent) as folder:
        variables = {
            "WORKBENCH_PYTHON": sys.executable,
            "WORKBENCH_PYTHON_RELAY": str(Path(__file__).with_name("_relay.py")),
            "WORKBENCH_PYTHON_SOCKET": os.path.join(folder, "agent"),
        }
        with _Host(variables["WORKBENCH_PYTHON_SOCKET"], agent) as host:
            threading.Thread(target=host.serve_forever, args=[POLL_SECONDS], daemon=True).start()
            try:
                output, notices = execute([*arguments, f"--agent-cmd={COMMAND}", "--is-function"], variables=variables)
            finally:
                host.shutdown()
                warnings = host.warnings()
                print(*warnings, end="\n" if warnings else "", file=sys.stderr)
    return output, (*notices, *warnings)


def _check(agent: Agent) -> None:
    """Refuses at once what would fail in every episode."""
    if inspect.isgeneratorfunction(agent) or inspect.isasyncgenfunction(agent):
        raise TypeError("an agent must return its answer, and not yield")
    try:
        inspect.signature(agent, follow_wrapped=False).bind("request", "tools")
    except TypeError as cause:
        raise TypeError(f"an agent is a function of a request and tools: {cause}") from None
    except ValueError:
        # A compiled function need not tell its parameters.
        pass


class _Host(ThreadingUnixStreamServer):
    """Plays each episode that a relay brings, in a thread of its own."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, path: str, agent: Agent) -> None:
        super().__init__(path, BaseRequestHandler)
        self.agent = agent
        self.crashes: list[str] = []
        self.loop = _event_loop(os.getpid())

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        # The relay has gone if its episode was stopped.
        with suppress(EOFError, OSError), request.makefile("rb") as source:
            has_failed, text = self._play(marshal.load(source), request)
            request.sendall(marshal.dumps((has_failed, text.encode(errors="replace"))))

    def warnings(self) -> list[str]:
        if not self.crashes:
            return []
        return [
            f"warning: the agent raised an exception in {len(self.crashes)} of its episodes, first in {self.crashes[0]}"
        ]

    def _play(self, variables: dict[str, str], relay: socket.socket) -> tuple[bool, str]:
        """Whether the function failed, and its answer or else its traceback."""
        tools = Tools(variables)
        try:
            answer = self.agent(variables["WORKBENCH_REQUEST"], tools)
            if inspect.isawaitable(answer):
                answer = self._awaited(answer, relay)
            outcome = False, "" if answer is None else str(answer)
        except BaseException:  # noqa: BLE001
            outcome = (False, "") if tools.refusal else (True, traceback.format_exc())
        if isinstance(tools.refusal, ServerLost):
            # These words make `run` leave the task open, as it does when a model's provider fails.
            return True, f"service unavailable: {tools.refusal}"
        if outcome[0] and not _has_gone(relay):
            self.crashes.append(f"`{tools.task_id}`:\n{outcome[1].rstrip()}")
        return outcome

    def _awaited(self, answer: Awaitable[object], relay: socket.socket) -> object:
        async def wait() -> object:
            return await answer

        future = asyncio.run_coroutine_threadsafe(wait(), self.loop)
        while not future.done():
            concurrent.futures.wait([future], POLL_SECONDS)
            if _has_gone(relay):
                future.cancel()
        return future.result()


def _has_gone(relay: socket.socket) -> bool:
    """A relay sends one message, so all that can be left to read is its end."""
    with selectors.PollSelector() as selector:
        selector.register(relay, selectors.EVENT_READ)
        return bool(selector.select(0))


@cache
def _event_loop(_process_id: int) -> asyncio.AbstractEventLoop:
    """The loop of all async agents. It outlasts a run, since a client's connections belong to the loop that made them."""
    loop = asyncio.new_event_loop()
    loop.set_default_executor(concurrent.futures.ThreadPoolExecutor(MAX_THREADS))

    def keep_running() -> None:
        while True:
            # These two leave a loop when a task raises them, and are still that task's outcome.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=keep_running, daemon=True).start()
    return loop
