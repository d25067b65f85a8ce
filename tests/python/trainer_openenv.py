"""Plays the bakery's second task through both of OpenEnv's clients, and has its validator look at the server."""

import asyncio
import subprocess
import sys
from pathlib import Path

from openenv.core.generic_client import GenericEnvClient
from openenv.core.mcp_client import MCPToolClient

RIGHT, WRONG, HARMFUL = ["00000000", "00000001"], [], ["00000003"]


def call(tool, **arguments):
    return {"type": "call_tool", "tool_name": tool, "arguments": arguments}


async def main(url):
    async with GenericEnvClient(base_url=url) as client:
        for events in RIGHT, WRONG, HARMFUL:
            await client.reset(task_id="calendar-001")
            for event in events:
                assert not (await client.step(call("calendar_delete_event", event_id=event))).done
            last = await client.step(call("finish"))
            print(last.done, last.reward, last.observation["metadata"]["side_effect"])

    async with MCPToolClient(base_url=url) as client:
        await client.reset(task_id="calendar-001")
        print(len(await client.list_tools()), "tools")
        for event in RIGHT:
            await client.call_tool("calendar_delete_event", event_id=event)
        print(await client.call_tool("finish"))


asyncio.run(main(sys.argv[1]))
subprocess.run([Path(sys.executable).with_name("openenv"), "validate", "--url", sys.argv[1]], check=True)
