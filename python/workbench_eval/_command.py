"""Runs the `workbench` command. Each call is a process of its own, so no lock on the store outlasts it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

# How long a command that was asked to stop has for saving its work.
STOP_SECONDS = 30
# Stops the command if its input ends without a line, which happens however this process dies.
WATCHDOG = 'read _ || kill -s TERM -- "-$0"'


class WorkbenchError(Exception):
    """A command failed. The text is its message, with any hint.

    `status` is 1 for an error, 2 for wrong usage and 3 for a failed check. `notices` has what it said before that.
    """

    def __init__(self, message: str, status: int = 1, notices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status = status
        self.notices = tuple(notices)


def execute(
    arguments: Sequence[str], given: str = "", variables: Mapping[str, str] | None = None
) -> tuple[bytes, tuple[str, ...]]:
    """Gives the command's output and its notices, which are also printed as they come."""
    binary = os.environ.get("WORKBENCH_BIN") or str(Path(__file__).with_name("bin") / "workbench")
    # Files never fill up as a pipe does, so only standard error has to be read meanwhile.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as output:
        source.write(given.encode())
        source.seek(0)
        try:
            # In a session of its own it hears of Ctrl-C only from us, whether this is a terminal or a notebook.
            process = subprocess.Popen(
                [binary, *arguments],
                stdin=source,
                stdout=output,
                stderr=subprocess.PIPE,
                env={**os.environ, **(variables or {})},
                start_new_session=True,
            )
        except OSError as cause:
            raise WorkbenchError(f"cannot start `{binary}`: {cause.strerror}") from None
        notices, error = _follow(process)
        if process.returncode != 0:
            ending = f"signal {-process.returncode}" if process.returncode < 0 else f"status {process.returncode}"
            raise WorkbenchError(error or f"`workbench` ended with {ending}", process.returncode, notices)
        output.seek(0)
        return output.read(), tuple(notices)


def flags(options: Mapping[str, object]) -> list[str]:
    """Keyword arguments as flags: `max_calls=9` is `--max-calls=9`. A list or a mapping repeats its flag."""
    arguments: list[str] = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is False and name == "spreadsheet_safe":
            # This is the one switch that is on by default.
            arguments.append(f"{flag}=false")
        elif isinstance(value, Mapping):
            for key, item in value.items():
                arguments.append(f"{flag}={key}={item if isinstance(item, str) else json.dumps(item)}")
        elif isinstance(value, str | int | float | os.PathLike):
            if value is not False:
                arguments.append(f"{flag}={value}")
        elif value is not None:
            arguments += _repeated(name, flag, value)
    return arguments


def _repeated(name: str, flag: str, items: object) -> list[str]:
    if not hasattr(items, "__iter__"):
        return [f"{flag}={items}"]
    arguments = [f"{flag}={item}" for item in items]
    # Without its flag, an empty choice of tasks or models would be all of them.
    if not arguments:
        raise WorkbenchError(f"`{name}` is empty", 2)
    return arguments


def _follow(process: subprocess.Popen[bytes]) -> tuple[list[str], str]:
    """Waits for the command, and gives its notices and its error. It has ended when this returns or raises."""
    assert process.stderr
    watchdog = None
    with process:
        try:
            watchdog = subprocess.Popen(
                ["/bin/sh", "-c", WATCHDOG, str(process.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            said = _read_messages(process.stderr)
            process.wait()
            return said
        except BaseException:
            _stop(process)
            raise
        finally:
            if watchdog:
                watchdog.communicate(b"\n")


def _read_messages(messages: IO[bytes]) -> tuple[list[str], str]:
    notices: list[str] = []
    for raw_line in messages:
        line = raw_line.decode(errors="replace").rstrip("\n")
        if line.startswith("error: "):
            rest = messages.read().decode(errors="replace")
            return notices, f"{line.removeprefix('error: ')}\n{rest}".strip()
        notices.append(line)
        print(line, file=sys.stderr, flush=True)
    return notices, ""


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Asks the command to stop, and kills it if it takes too long or Ctrl-C comes again."""
    try:
        _send(process, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            # A run says here how much is left open.
            last_words = process.communicate(timeout=STOP_SECONDS)[1]
            print(last_words.decode(errors="replace"), end="", file=sys.stderr, flush=True)
    finally:
        _send(process, signal.SIGKILL)
        process.wait()


def _send(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, number)
