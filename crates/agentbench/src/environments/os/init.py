"""The sandbox's first process. It keeps the agent's shell, and runs the task's scripts.

Requests and replies are lines of JSON. When its input ends it exits, and every other process with it.
"""

import errno
import fcntl
import json
import os
import pty
import re
import select
import signal
import stat
import struct
import sys
import termios
import time
from collections.abc import Iterator
from typing import Any, NoReturn

ENVIRONMENT = {"HOME": "/root", "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
# A script's output becomes an argument of the next, and the system limits those.
MAX_BYTES = 100_000
# Any bash prints these as it starts and stops reading a command, whatever its user and prompt.
READING, RUNNING = b"\x1b[?2004h", b"\x1b[?2004l\r"
# System V's tables show the namespace of whoever opened them, so `memory.rs` borrows these descriptors.
IPC_TABLES = {100: "/proc/sysvipc/shm", 101: "/proc/sysvipc/msg", 102: "/proc/sysvipc/sem"}
PR_SET_DUMPABLE = 4

statuses: dict[int, int] = {}


def reap(*_: object) -> None:
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = ended[1]
    except ChildProcessError:
        pass


def become(arguments: list[str], environment: dict[str, str]) -> NoReturn:
    try:
        # One that Python or `nohup` ignores would stay ignored.
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(arguments[0], arguments, environment)
    except OSError as cause:
        # A script with no `#!` line, which a shell would run too.
        if cause.errno == errno.ENOEXEC:
            os.execvpe("bash", ["bash", *arguments], environment)
        raise
    finally:
        os._exit(127)


def read(source: int, wait: float) -> bytes | None:
    """What has come, or None at its end. Nothing is sent during a request, so input means that ours ended."""
    ready = select.select([source, sys.stdin], [], [], wait)[0]
    if sys.stdin in ready:
        sys.exit()
    try:
        return (os.read(source, 1 << 16) or None) if ready else b""
    except OSError:
        return None


def run(arguments: list[str], seconds: float, kept: str) -> dict[str, Any]:
    source, sink = os.pipe()
    statuses.clear()
    if not (child := os.fork()):
        os.setsid()
        nothing = os.open(os.devnull, os.O_RDWR)
        streams = [nothing, nothing if kept == "Nothing" else sink, sink if kept == "OutputAndErrors" else nothing]
        for target, descriptor in enumerate(streams):
            os.dup2(descriptor, target)
        become(arguments, ENVIRONMENT)
    # What it left in the background may keep the pipe open, so its own end is what counts.
    output, deadline = b"", time.monotonic() + seconds
    while time.monotonic() < deadline:
        has_ended = child in statuses
        more = read(source, 0 if has_ended else 0.005) or b""
        output = (output + more)[:MAX_BYTES]
        if has_ended and not more:
            break
    os.close(source)
    os.close(sink)
    return {"is_ok": statuses.get(child) == 0, "output": output.decode(errors="replace")}


def seal() -> dict[str, Any]:
    """Shuts the sandbox's root out of this process's memory and pipes, where it could forge a reply."""
    import ctypes

    return {"is_ok": ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, ctypes.c_ulong(0)) == 0, "output": ""}


def walk(path: str, status: os.stat_result) -> Iterator[tuple[str, dict[str, Any]]]:
    content = b""
    if stat.S_ISREG(status.st_mode):
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES)
    yield path, {"mode": status.st_mode, "owner": status.st_uid, "content": list(content)}
    if stat.S_ISDIR(status.st_mode):
        for name in os.listdir(path):
            yield from walk(f"{path}/{name}", os.lstat(f"{path}/{name}"))


def read_files(paths: list[str]) -> dict[str, Any]:
    """All at or under these paths. It runs no program and imports nothing, as the agent can replace those."""
    files: dict[str, dict[str, Any]] = {}
    size = 0
    try:
        for top in paths:
            for path, file in walk(top, os.stat(top)):
                files[path] = file
                size += len(json.dumps([path, file]))
                if size > MAX_BYTES:
                    return {"is_ok": False, "output": ""}
    except (OSError, RecursionError):
        return {"is_ok": False, "output": ""}
    return {"is_ok": True, "output": json.dumps(files)}


class Shell:
    def __init__(self) -> None:
        child, self.terminal = pty.fork()
        if not child:
            become(["bash", "--login"], {**ENVIRONMENT, "TERM": "xterm", "PAGER": "cat"})
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        os.set_blocking(self.terminal, False)
        self.is_bash = False
        self.prompt: bytes | None = None
        self.silence = 30.0
        self.exchange(b"", 30)

    def enter(self, script: str, seconds: float, silence: float) -> dict[str, Any]:
        self.silence = silence
        # Pasted, a script of many lines gives one prompt, and its tabs complete nothing.
        typed = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", script).rstrip().encode()
        opening, closing = (b"\x1b[200~", b"\x1b[201~\n") if self.is_bash else (b"{ ", b"\n}\n")
        output = self.exchange(opening + typed + closing, seconds)
        if self.prompt == b"> ":
            output = b"The script is incomplete, so its end was not run."
            self.interrupt(seconds)
        return {"is_ok": self.prompt is not None, "output": output.decode(errors="replace")}

    def interrupt(self, seconds: float) -> None:
        self.exchange(b"\x03", seconds)
        # Bash can sit on a Ctrl-C until the next line, whose first character it then drops.
        if not self.prompt:
            self.exchange(b"\n", seconds)

    def exchange(self, typed: bytes, seconds: float) -> bytes:
        """What came between the echo and the next prompt, if there was one."""
        self.prompt = None
        echo_end = RUNNING if self.is_bash else b"\n}\r\n" if typed else b""
        output, tail, is_running, deadline = b"", b"", False, time.monotonic() + seconds
        heard_at = time.monotonic()
        while time.monotonic() < min(deadline, heard_at + self.silence):
            try:
                typed = typed[os.write(self.terminal, typed) :]
            except OSError:
                pass
            more = read(self.terminal, 0.001 if typed else 0.5)
            if more is None:
                break
            heard_at = time.monotonic() if more else heard_at
            tail = tail[-100:] + more
            if not is_running and not typed and echo_end in tail:
                is_running, more = True, tail.split(echo_end, 1)[1] if echo_end else tail
                tail = more
            if is_running:
                output = (output + more)[:MAX_BYTES]
                # The prompt may come a moment after the mark, and an interrupted bash marks twice.
                prompt = tail.split(READING)[-1]
                if READING in tail and RUNNING not in prompt and (prompt or not more):
                    self.is_bash, self.prompt = True, prompt
                    return output.split(READING)[0]
                # Another shell, as after `su`, is known by a bare prompt and then silence.
                if not more and re.search(rb"(^|\n|> )[$#] $", tail):
                    self.is_bash, self.prompt = False, tail[-2:]
                    return re.sub(rb"^(> )+", b"", output[:-2])
        return output


def serve() -> None:
    # Being first, it ignores any signal from inside for which it has no handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, reap)
    os.closerange(3, 1024)
    for descriptor, path in IPC_TABLES.items():
        if os.path.exists(path):
            with open(path, "rb") as table:
                os.dup2(table.fileno(), descriptor, inheritable=False)
    os.umask(0o022)
    shell = None
    print(json.dumps({"is_ok": True, "output": ""}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if "script" in request:
            shell = shell or Shell()
            reply = shell.enter(**request)
        elif "paths" in request:
            reply = read_files(**request)
        elif "seal" in request:
            reply = seal()
        else:
            reply = run(**request)
        print(json.dumps(reply), flush=True)


serve()
