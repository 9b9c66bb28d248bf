import asyncio
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, Unpack

from fuin._connection import Connection, Reply
from fuin._error import error_from
from fuin._options import Options, mcp_server
from fuin._tools import TOOLSETS, AsyncTools, Tools


class Fuin(Tools):
    """One agent's connection to Fuin. Each tool is a method, and a refusal is a `FuinError`.

    It starts `fuin mcp`, with every built-in toolset unless `tools` names others.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self.options = options
        self._connection = _connect(self, options)
        self._connection.ready.result()

    def call(self, name: str, arguments: Mapping[str, object] | None = None) -> Any:
        """Calls a tool by its name, such as one that a mount or a catalogue adds."""
        with _request(self._connection, name, arguments) as reply:
            result = reply.result()
        return _data(result)

    def close(self) -> None:
        """Waits for the calls that have begun, and stops the binary."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncFuin(AsyncTools):
    """`Fuin` for asyncio. If the binary cannot start, `async with` or the first call says why."""

    def __init__(self, **options: Unpack[Options]) -> None:
        self.options = options
        self._connection = _connect(self, options)

    async def call(self, name: str, arguments: Mapping[str, object] | None = None) -> Any:
        """Calls a tool by its name, such as one that a mount or a catalogue adds."""
        with _request(self._connection, name, arguments) as reply:
            result = await asyncio.wrap_future(reply)
        return _data(result)

    async def close(self) -> None:
        """Waits for the calls that have begun, and stops the binary."""
        await asyncio.to_thread(self._connection.close)

    async def __aenter__(self) -> Self:
        await asyncio.shield(asyncio.wrap_future(self._connection.ready))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _connect(client: object, options: Options) -> Connection:
    tools = options.get("tools")
    chosen: Options = {**options, "tools": TOOLSETS if tools is None else tools}
    connection = Connection(mcp_server(**chosen))
    weakref.finalize(client, connection.abandon).atexit = False
    return connection


@contextmanager
def _request(
    connection: Connection, name: str, arguments: Mapping[str, object] | None
) -> Iterator[Reply]:
    given = {key: value for key, value in (arguments or {}).items() if value is not None}
    reply = connection.request("tools/call", {"name": name, "arguments": given})
    try:
        yield reply
    except BaseException:
        connection.give_up(reply)
        raise


def _data(result: dict[str, Any]) -> Any:
    data = result.get("structuredContent") or {"content": result["content"]}
    if not result.get("isError"):
        return data
    error = data.get("error")
    if isinstance(error, dict) and error.keys() >= {"code", "message"}:
        raise error_from(error)
    message = "\n".join(block.get("text", "") for block in result["content"])
    raise error_from({"code": "ToolError", "message": message})
