# python langchain_agent.py "Send 5 USDC to alice", with OPENAI_API_KEY and MODEL set.

import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools

from fuin import mcp_server


async def main() -> None:
    client = MultiServerMCPClient({"fuin": mcp_server(key="bot") | {"transport": "stdio"}})
    async with client.session("fuin") as fuin:
        agent = create_agent(f"openai:{os.environ['MODEL']}", await load_mcp_tools(fuin))
        result = await agent.ainvoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
        print(result["messages"][-1].content)


asyncio.run(main())
