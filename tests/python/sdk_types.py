"""Checks each request, reply and stream in a file against the official SDKs, and prints how many there were."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from anthropic.lib.streaming._messages import accumulate_event
from anthropic.types import Message, RawMessageStreamEvent
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai import omit
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.lib.streaming.responses import ResponseStreamState
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses import Response, ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter, ValidationError


def walk(value: Any) -> None:
    """Lists are checked only when they are iterated."""
    if isinstance(value, Mapping):
        value = value.values()
    if isinstance(value, Iterable) and not isinstance(value, str):
        for item in value:
            walk(item)


def holds(found: Any, expected: Any) -> bool:
    """Whether it has all that is expected. The SDKs add fields of their own."""
    if isinstance(expected, dict):
        return all(holds(found.get(name), value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return bool(found == expected)


def assemble_chat(events: list[Any]) -> Any:
    state: Any = ChatCompletionStreamState()
    for event in events:
        state.handle_chunk(event)
    return state.get_final_completion()


def assemble_responses(events: list[Any]) -> Any:
    state: Any = ResponseStreamState(input_tools=omit, text_format=omit)
    handled = [state.handle_event(event) for event in events]
    return handled[-1][-1].response


def assemble_messages(events: list[Any]) -> Any:
    message: Any = None
    inputs: dict[int, bytes] = {}
    for event in events:
        message = accumulate_event(event=event, current_snapshot=message, json_bufs=inputs)
    return message


APIS: dict[str, Any] = {
    "chat": (CompletionCreateParamsStreaming, ChatCompletion, ChatCompletionChunk, assemble_chat),
    "responses": (ResponseCreateParamsStreaming, Response, ResponseStreamEvent, assemble_responses),
    "messages": (MessageCreateParamsStreaming, Message, RawMessageStreamEvent, assemble_messages),
}

request_type, reply_type, event_type, assemble = APIS[sys.argv[1]]
adapter = TypeAdapter(request_type)
event_adapter = TypeAdapter(event_type)
with open(sys.argv[2]) as file:
    exchanges = json.load(file)
for request, reply, events in exchanges:
    walk(adapter.validate_python(request, extra="forbid"))
    reply_type.model_validate(reply)
    # Anthropic's client drops pings before it looks at their type.
    typed = [event_adapter.validate_python(it) for it in events if it.get("type") != "ping"]
    assembled = assemble(typed).model_dump(warnings=False)
    assert holds(assembled, reply), (assembled, reply)
try:
    walk(adapter.validate_python({**request, "tools": [{"nonsense": 1}]}, extra="forbid"))
except ValidationError:
    print(len(exchanges))
