import copy
import itertools
import json
import threading
from collections.abc import Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from decimal import Decimal
from typing import Any

from fuin._error import FuinError
from fuin._options import Command
from fuin._process import CLOSED, Process
from fuin._tools import __version__
from fuin.errors import InvalidRequest, McpConnection, UnknownTool

# JSON-RPC's invalid params, with which MCP answers a call to a tool that is not loaded.
_UNKNOWN_TOOL = -32602


class Reply(Future[Any]):
    """The reply to the request with this number."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


class Connection:
    """JSON-RPC with `fuin mcp`. Any number of threads and tasks may share it."""

    def __init__(self, command: Command) -> None:
        self._process = Process(command)
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._waiting: dict[int, Future[Any]] = {}
        self._ended: FuinError | None = None
        client = {"name": "fuin-python", "version": __version__}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.ready = self.request("initialize", hello)
        self._send(method="notifications/initialized")
        self._reader = threading.Thread(target=self._read, name="fuin", daemon=True)
        self._reader.start()

    def request(self, method: str, params: Mapping[str, object]) -> Reply:
        # Its reply would go to the parent, which could take it for the reply to a call of its own.
        if self._process.is_inherited:
            raise McpConnection("This client was made before a fork. Make one in each process.")
        with self._lock:
            if self._ended:
                raise copy.copy(self._ended)
            reply = Reply(next(self._ids))
            self._waiting[reply.number] = reply
        reply.add_done_callback(lambda _: self._forget(reply))
        try:
            self._send(id=reply.number, method=method, params=params)
        except BaseException:
            reply.cancel()
            raise
        return reply

    def give_up(self, reply: Reply) -> None:
        """For a reply that its caller will not get, even if it has arrived."""
        if not reply.cancel():
            self._cancel(reply)

    def close(self) -> None:
        with self._lock:
            self._ended = self._ended or McpConnection(CLOSED)
        self._process.close()
        self._reader.join()

    def abandon(self) -> None:
        """Stops the binary without waiting for it."""
        self._process.end_input()

    def _forget(self, reply: Reply) -> None:
        with self._lock:
            del self._waiting[reply.number]
        if reply.cancelled():
            self._cancel(reply)

    def _cancel(self, reply: Reply) -> None:
        # The server then knows that the outcome was not delivered, and keeps it for a retry.
        params = {"requestId": reply.number, "_meta": {"fuin/unread": True}}
        self._send(method="notifications/cancelled", params=params)

    def _send(self, **message: object) -> None:
        self._process.write(
            json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False, default=_exact)
        )

    def _read(self) -> None:
        try:
            for message in self._process.lines():
                self._receive(message)
            cause: FuinError = self._process.stopped()
        except FuinError as error:
            cause = error
        with self._lock:
            self._ended = self._ended or cause
            unanswered = list(self._waiting.values())
        self._process.close()
        for reply in unanswered:
            with suppress(InvalidStateError):
                reply.set_exception(copy.copy(cause))

    def _receive(self, message: dict[str, Any]) -> None:
        reply = self._waiting.get(message.get("id", 0))
        if reply is None or "method" in message:
            return
        # Its caller may have cancelled it just now.
        with suppress(InvalidStateError):
            if error := message.get("error"):
                kind = UnknownTool if error["code"] == _UNKNOWN_TOOL else InvalidRequest
                reply.set_exception(kind(error["message"]))
            else:
                reply.set_result(message["result"])


def _exact(value: object) -> object:
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"A {type(value).__name__} cannot be an argument. Pass it as a string.")
