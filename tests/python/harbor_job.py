"""Writes a Harbor job with Harbor's own types into the folder given, and prints Harbor's figures for it as JSON."""

import json
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from harbor.job_plan import JobPlan
from harbor.metrics.mean import Mean
from harbor.models.job.config import JobConfig
from harbor.models.job.result import JobResult
from harbor.models.trajectories import Trajectory
from harbor.models.trial.result import TrialResult

KEY = "sk-never-to-be-stored"
START = datetime(2026, 3, 14, 9, tzinfo=UTC)
AGENT = {"name": "terminus-2", "model_name": "openai/wren", "env": {"SETTING": KEY}, "kwargs": {"api_key": KEY}}
# Each attempt's task, rewards and exception.
ATTEMPTS: list[tuple[str, dict[str, float] | None, str | None]] = [
    ("sort", {"reward": 1, "style": 0.5}, None),
    ("sort", {"reward": 1, "style": 3}, None),
    ("sort", {"reward": 0}, "AgentTimeoutError"),
    ("zip", {"reward": 1, "style": 0.25}, None),
    ("zip", None, "EnvironmentStartTimeoutError"),
    ("zip", {"reward": 0, "style": 0}, "ApiRateLimitError"),
    ("grep", {"reward": 0, "style": 1}, "NonZeroAgentExitCodeError"),
    ("grep", {"reward": 0.5, "style": 1}, None),
    ("grep", None, None),
]


def trial(number: int, task: str, rewards: dict[str, float] | None, error: str | None) -> TrialResult:
    start = START + timedelta(minutes=number)
    exception = {
        "exception_type": error,
        "exception_message": f"`run --key {KEY}` failed",
        "exception_traceback": KEY,
        "occurred_at": start,
    }
    return TrialResult.model_validate(
        {
            "task_name": task,
            "trial_name": f"{task}__{number}",
            "trial_uri": f"file:///job/{task}__{number}",
            "task_id": {"path": task},
            "source": "chores",
            "task_checksum": task * 8,
            "config": {"task": {"path": task}, "agent": AGENT},
            "agent_info": {"name": "terminus-2", "version": "2", "model_info": {"name": "wren", "provider": "openai"}},
            "agent_result": {"n_input_tokens": 100 + number, "n_output_tokens": 10, "cost_usd": 0.25},
            "verifier_result": {"rewards": rewards} if rewards else None,
            "exception_info": exception if error else None,
            "started_at": start,
            "finished_at": start + timedelta(seconds=30),
        }
    )


def trajectory(task: str) -> Trajectory:
    picture = {"type": "image", "source": {"media_type": "image/png", "path": "screen.png"}}
    call = {"tool_call_id": "c1", "function_name": "bash", "arguments": {"command": task}}
    seen = {"results": [{"source_call_id": "c1", "content": [picture]}]}
    steps = [
        {"step_id": 1, "source": "user", "message": f"Please {task}."},
        {"step_id": 2, "source": "agent", "message": "On it.", "tool_calls": [call], "observation": seen},
    ]
    return Trajectory.model_validate({"agent": {"name": "terminus-2", "version": "2"}, "steps": steps})


def main(job: Path) -> None:
    trials = [trial(number, *attempt) for number, attempt in enumerate(ATTEMPTS)]
    for result in trials:
        folder = job / result.trial_name
        (folder / "agent").mkdir(parents=True)
        (folder / "result.json").write_text(result.model_dump_json(indent=4))
        (folder / "agent/trajectory.json").write_text(trajectory(result.task_name).model_dump_json(exclude_none=True))

    # Resolving a real plan would download its tasks, and its figures need only its metrics.
    plan = object.__new__(JobPlan)
    object.__setattr__(plan, "metrics", {"chores": [Mean()]})
    stats = plan.aggregate_stats(trials, n_total_trials=len(trials))
    summary = JobResult(
        id=uuid4(), started_at=START, finished_at=trials[-1].finished_at, n_total_trials=len(trials), stats=stats
    )
    (job / "result.json").write_text(summary.model_dump_json(indent=4, exclude={"trial_results"}))
    datasets = [{"name": "chores", "version": "2.0"}]
    config = JobConfig.model_validate({"n_attempts": 3, "agents": [AGENT], "datasets": datasets})
    (job / "config.json").write_text(config.model_dump_json(indent=4))

    (own,) = stats.evals.values()
    totals = {"num_scored": own.n_trials, "input_tokens": stats.n_input_tokens, "cost_usd": stats.cost_usd}
    print(json.dumps(own.metrics[0] | totals))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
