# python openai_agents.py "Send 5 USDC to alice", with OPENAI_API_KEY and MODEL set.

import asyncio
import os
import sys

from agents import Agent, Runner, set_default_openai_api
from agents.mcp import MCPServerStdio

from fuin import mcp_server


async def main() -> None:
    set_default_openai_api("chat_completions")  # which other providers speak too
    server = MCPServerStdio(mcp_server(key="bot"), client_session_timeout_seconds=300)
    async with server as fuin:
        agent = Agent(name="treasurer", model=os.environ["MODEL"], mcp_servers=[fuin])
        print((await Runner.run(agent, sys.argv[1])).final_output)


asyncio.run(main())
