"""Does the bakery's first task through LangChain's MCP client, which opens a session for each call."""

import asyncio
import sys

from langchain_mcp_adapters.client import MultiServerMCPClient


async def main(target, *arguments):
    if target.startswith("http"):
        server = {"transport": "streamable_http", "url": target}
    else:
        server = {"transport": "stdio", "command": target, "args": list(arguments)}
    tools = {tool.name: tool for tool in await MultiServerMCPClient({"office": server}).get_tools()}
    print(await tools["calendar_search_events"].ainvoke({"query": "flour"}))
    print(await tools["calendar_delete_event"].ainvoke({"event_id": "00000000"}))
    assert "00000000" not in str(await tools["calendar_search_events"].ainvoke({"query": "flour"}))


asyncio.run(main(*sys.argv[1:]))
