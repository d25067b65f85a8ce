import asyncio
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from workbench_eval import EpisodeOver, Tools, WorkbenchError, Workspace

SEARCH = "company_directory.find_email_address"


def commands_in(workspace: Workspace) -> list[psutil.Process]:
    return [it for it in psutil.process_iter(["cmdline"]) if str(workspace.path) in (it.info["cmdline"] or [])]


def play_keys(workspace: Workspace, *stop: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(Path(__file__).with_name("knows_the_keys.py")), str(workspace.path), *stop]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def counts(workspace: Workspace) -> tuple[object, ...]:
    sql = "select count(distinct run_id), count(*), sum(score) from items where model = 'scripted-keys'"
    (row,) = workspace.query(sql)
    return tuple(row.values())


def test_an_agent_that_knows_the_keys_passes_all_through_a_kill_and_a_resume(workspace: Workspace) -> None:
    assert play_keys(workspace, "SIGKILL", "200").returncode == -signal.SIGKILL
    assert not psutil.wait_procs(commands_in(workspace), timeout=60)[1]
    _, num_done, num_passed = counts(workspace)
    assert num_passed == num_done and num_done in range(150, 300)

    assert play_keys(workspace).returncode == 0
    assert counts(workspace) == (1, 690, 690)
    workspace.command("verify", "scripted-keys")


def test_ctrl_c_that_reaches_only_python_stops_the_run(workspace: Workspace) -> None:
    stopped = play_keys(workspace, "SIGINT", "30")
    assert "KeyboardInterrupt" in stopped.stderr and "left open" in stopped.stderr
    assert not commands_in(workspace)
    _, num_done, num_passed = counts(workspace)
    assert num_passed == num_done and num_done in range(15, 200)


def test_ctrl_c_stops_a_query(workspace: Workspace) -> None:
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(2)
    with pytest.raises(KeyboardInterrupt):
        workspace.query("select sum(hash(range)) from range(1000000000000000)")
    signal.signal(signal.SIGALRM, usual)
    assert not commands_in(workspace)


def test_plain_and_async_episodes_run_at_once(workspace: Workspace) -> None:
    together = threading.Barrier(4, timeout=60)

    def plain(request: str, tools: Tools) -> str:
        together.wait()
        assert len(tools) == 27 and "name" in tools[SEARCH].parameters["properties"] and tools.system_prompt
        return tools[SEARCH](name="a")

    async def waiting(request: str, tools: Tools) -> str:
        await asyncio.to_thread(together.wait)
        return await tools.acall(SEARCH, name="a")

    async def in_a_notebook() -> None:
        for agent in (plain, waiting):
            result = workspace.run(agent, limit=4, trials=2, workers=4)
            assert [(it["model"], it["num_episodes"]) for it in result] == [(agent.__name__, 8)]
            assert not any("exception" in it for it in result.notices)

    asyncio.run(in_a_notebook())


def test_an_exception_is_a_crash_after_a_call_and_leaves_the_task_open_before_one(workspace: Workspace) -> None:
    class RateLimitError(Exception):
        pass

    async def shaky(request: str, tools: Tools) -> None:
        if tools.task_id == "email-000":
            raise ValueError("too early")
        tools.call(SEARCH, name="a")
        if tools.task_id == "email-001":
            raise RateLimitError
        sys.exit("gave up")

    with pytest.raises(WorkbenchError, match="2 episodes left open"):
        workspace.run(shaky, tasks=["email-000", "email-001", "email-002"])
    (crashed,) = workspace.query("from episodes where model = 'shaky'")
    assert crashed["task_id"] == "email-002" and "SystemExit: gave up" in crashed["error"]
    with pytest.raises(TypeError, match="a request and tools"):
        workspace.run(lambda request: "", name="wrong")  # type: ignore[arg-type, misc]


def test_limits_end_an_agent_that_would_go_on_for_ever(workspace: Workspace) -> None:
    ended = threading.Semaphore(0)

    def busy(request: str, tools: Tools) -> None:
        with pytest.raises(EpisodeOver):
            while True:
                tools.call(SEARCH, name="a")
                time.sleep(0.01)
        ended.release()

    async def stuck(request: str, tools: Tools) -> None:
        tools.call(SEARCH, name="a")
        try:
            await asyncio.Event().wait()
        finally:
            ended.release()

    workspace.run(busy, limit=1, max_calls=3)
    workspace.run(stuck, limit=1, time_limit=2)
    assert ended.acquire(timeout=60) and ended.acquire(timeout=60)
    errors = workspace.query("select error from episodes where model in ('busy', 'stuck') order by model")
    assert [it["error"] for it in errors] == ["Stopped at the limit of 3 calls", "Stopped at the time limit of 2 s"]


def test_a_database_task_is_played(workspace: Workspace) -> None:
    def clerk(request: str, tools: Tools) -> None:
        found = tools.call("execute_sql", query="SELECT COUNT(*) FROM Deliveries WHERE Supplier = 'O''Marrin Paper'")
        tools.call("commit_final_answer", answers=re.findall(r"\d+", found))

    workspace.run(clerk, name="scripted-clerk", suite="starter-db", tasks=["db-1"])
    assert list(workspace.query("select score from items where model = 'scripted-clerk'")) == [{"score": 1}]


def test_a_game_in_text_is_played_through_reply_until_it_is_over(workspace: Workspace) -> None:
    answers = []

    def player(request: str, tools: Tools) -> None:
        while not tools.is_over:
            answers.append(tools.call("reply", text='{"guess_type": "eel", "target_position": 1}'))

    result = workspace.run(player, name="scripted-player", suite="starter-dcg", limit=1)
    assert [it["num_episodes"] for it in result] == [1]
    assert len(answers) > 1 and answers[-1].endswith("The task is over.")
