"""Times each call through both clients and as bare lines on a pipe, in turns, and prints the medians."""

import asyncio
import json
from statistics import median
from subprocess import PIPE, Popen
from time import perf_counter
from uuid import uuid4

from fuin import AsyncFuin, Fuin, Sandbox, mcp_server

ROUNDS = 500


def exchange(bare: Popen[bytes], method: str, params: object) -> float:
    assert bare.stdin
    assert bare.stdout
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}) + "\n"
    start = perf_counter()
    bare.stdin.write(line.encode())
    bare.stdin.flush()
    reply = bare.stdout.readline()
    time = perf_counter() - start
    assert b'"error"' not in reply, reply
    return time


def arguments(name: str) -> dict[str, str]:
    payment = {"mint": "USDC", "amount": "0.01 USDC", "destination": "alice"}
    return {**payment, "idempotency_key": str(uuid4())} if name == "transfer-spl" else {}


async def measure(bare: Popen[bytes], bot: Fuin, name: str) -> None:
    piped, called, awaited = [], [], []
    async with AsyncFuin(**bot.options) as agent:
        for _ in range(ROUNDS):
            piped.append(exchange(bare, "tools/call", {"name": name, "arguments": arguments(name)}))
            start = perf_counter()
            bot.call(name, arguments(name))
            between = perf_counter()
            await agent.call(name, arguments(name))
            awaited.append(perf_counter() - between)
            called.append(between - start)
    for client, times in [("Python", called), ("Python, asyncio", awaited)]:
        figures = [median(piped), median(times), median(times) - median(piped)]
        print(f"| {client} | `{name}` |", *(f"{it * 1000:.2f}ms |" for it in figures))


with Sandbox() as sandbox:
    bot = sandbox.agent("bot", budget="100USD")
    sandbox.wallet("alice")
    server = mcp_server(**bot.options)
    with Popen(
        [server["command"], *server["args"]], env=server["env"], stdin=PIPE, stdout=PIPE
    ) as bare:
        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        exchange(bare, "initialize", hello)
        for name in ["get-balance", "transfer-spl"]:
            asyncio.run(measure(bare, bot, name))
