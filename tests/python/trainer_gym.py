"""Takes a line of rollout through the server's routes, and holds each body to NeMo Gym's own types."""

import json
import sys
from pathlib import Path

import httpx
from nemo_gym import base_resources_server as gym
from nemo_gym.config_types import AggregateMetrics

url, tasks, rollouts = sys.argv[1:]
client = httpx.Client(base_url=url, trust_env=False)
lines = [json.loads(line) for line in Path(tasks).read_text().splitlines()]
recorded = json.loads(Path(rollouts).read_text().splitlines()[0])["response"]
text = {"type": "output_text", "text": "Done.", "annotations": []}
DONE = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}


def post(route, body):
    return client.post(route, json=body).raise_for_status().json()


verified = []
for line in lines:
    gym.BaseRunRequest.model_validate(line)
    gym.BaseSeedSessionResponse.model_validate(post("/seed_session", line))
    calls = [{"type": "function_call", "call_id": "c", **call} for call in line["ground_truth"]]
    request = gym.BaseVerifyRequest.model_validate({**line, "response": {**recorded, "output": [*calls, DONE]}})
    verified.append(post("/verify", {**line, **request.model_dump(mode="json")}))
    gym.BaseVerifyResponse.model_validate(verified[-1])

session = {"resources_session_id": "mine"}
gym.ResourcesSeedSessionResponse.model_validate(post("/seed_session", {**session, "task_data": lines[0]}))
gym.ResourcesCloseSessionResponse.model_validate(post("/close_session", session))
metrics = AggregateMetrics.model_validate(post("/aggregate_metrics", {"verify_responses": verified}))
print(len(verified), "rollouts, mean reward", metrics.key_metrics["mean/reward"])
