"""Checks each request and reply in a file against the official SDKs' types, and prints how many there were."""

import json
import sys
from collections.abc import Iterable, Mapping

from anthropic.types import Message
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import (
    CompletionCreateParamsNonStreaming,
)
from openai.types.responses import Response
from openai.types.responses.response_create_params import (
    ResponseCreateParamsNonStreaming,
)
from pydantic import TypeAdapter, ValidationError

TYPES = {
    "chat": (CompletionCreateParamsNonStreaming, ChatCompletion),
    "responses": (ResponseCreateParamsNonStreaming, Response),
    "messages": (MessageCreateParamsNonStreaming, Message),
}


def walk(value):
    """Lists are checked only when they are iterated."""
    if isinstance(value, Mapping):
        value = value.values()
    if isinstance(value, Iterable) and not isinstance(value, str):
        for item in value:
            walk(item)


request_type, reply_type = TYPES[sys.argv[1]]
adapter = TypeAdapter(request_type)
with open(sys.argv[2]) as file:
    exchanges = json.load(file)
for request, reply in exchanges:
    walk(adapter.validate_python(request, extra="forbid"))
    reply_type.model_validate(reply)
try:
    walk(adapter.validate_python({**request, "tools": [{"nonsense": 1}]}, extra="forbid"))
except ValidationError:
    print(len(exchanges))
