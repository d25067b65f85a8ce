"""Reads the workspace's exports as a trainer would, and has Every Eval Ever validate its own."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from datasets import load_dataset
from transformers.utils.chat_template_utils import render_jinja_template

TEMPLATE = Path(distribution("trl").locate_file("trl/chat_templates/qwen2_5.jinja")).read_text()


def load(name):
    return load_dataset("json", data_files=f"data/training/{name}.jsonl", split="train", cache_dir="cache")


def check(messages, tools):
    [text], _ = render_jinja_template([messages], tools=tools, chat_template=TEMPLATE)
    assert '"name": "calendar_delete_event"' in text.split("</tools>")[1], text
    calls = [call["function"] for message in messages for call in message.get("tool_calls") or []]
    for call in calls:
        assert f'{{"name": "{call["name"]}", "arguments": {{' in text, text
        assert None not in call["arguments"].values(), call
    return len(calls)


examples, pairs = load("sft"), load("preferences")
assert sum(check(it["messages"], it["tools"]) for it in examples) > len(examples)
assert all(check(it["prompt"] + it[side], it["tools"]) for it in pairs for side in ["chosen", "rejected"])

files = [it.relative_to("eee") for it in Path("eee").rglob("*.json*")]
subprocess.run([sys.executable, "-m", "every_eval_ever", "validate", *files], cwd="eee", check=True)
print(f"{len(examples)} examples, {len(pairs)} pair, {len(files)} files")
