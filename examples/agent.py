"""An MCP agent that knows one trick: cancelling a day's first meeting. Put your model in its place.

workbench run --agent-cmd 'python examples/agent.py' --name scripted-example --limit 20 --domains calendar
"""

import asyncio
import json
import os
import re

from mcp import Client
from mcp.types import TextContent


async def main() -> None:
    request = os.environ["WORKBENCH_REQUEST"]
    async with Client(os.environ["WORKBENCH_MCP_URL"]) as client:
        date = re.search(r"(November|December) (\d+)", request)
        if not date or not re.search("first|earliest", request):
            print("I do not know how to do that.")
            return
        day = f"2023-{11 if date[1] == 'November' else 12}-{int(date[2]):02}"
        found = await client.call_tool("calendar_search_events", {"time_min": day, "time_max": f"{day} 23:59:59"})
        text = "".join(part.text for part in found.content if isinstance(part, TextContent))
        for event in json.loads(text)[:1]:
            await client.call_tool("calendar_delete_event", {"event_id": event["event_id"]})
            print(f"Cancelled {event['event_name']}.")


asyncio.run(main())
