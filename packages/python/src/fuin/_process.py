import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Unpack
from weakref import WeakSet

from fuin._error import error_from
from fuin._options import Command, Options, command
from fuin.errors import Io, McpConnection

CLOSED = "This client has been closed."


class Process:
    """A running `fuin`, which prints lines of JSON and stops when its input is closed."""

    def __init__(self, started: Command) -> None:
        try:
            self._child = subprocess.Popen(
                [started["command"], "--json", *started["args"]],
                env=started["env"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C is for this program to handle, which may still have a payment to finish.
                start_new_session=True,
            )
        except OSError as cause:
            raise Io(f"Cannot start {started['command']}: {cause}") from cause
        assert self._child.stdin
        assert self._child.stdout
        self._input, self._output = self._child.stdin, self._child.stdout
        self._writing = threading.Lock()
        self.is_inherited = False
        """Whether this is a fork of the program that started it."""
        _processes.add(self)

    def lines(self) -> Iterator[Any]:
        """Each value that it prints, until it ends. Raises the error that it ends with."""
        with self._output:
            for text in self._output:
                try:
                    line = json.loads(text)
                except ValueError:
                    raise Io("The binary printed something that is not Fuin's JSON.") from None
                if "jsonrpc" not in line and isinstance(line.get("error"), dict):
                    raise error_from(line["error"])
                yield line
        if self._child.wait() != 0:
            raise self.stopped()

    def stopped(self) -> McpConnection:
        return McpConnection(
            f"fuin has stopped (status {self._child.wait()}). If a payment was under way, "
            "connect again and repeat the call: it is paid only once."
        )

    def is_running(self) -> bool:
        return not self.is_inherited and self._child.poll() is None

    def raise_if_stopped(self) -> None:
        """For when a connection to it broke, which is heard of a moment before its end is."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(0.25)
            raise self.stopped()

    def write(self, line: str) -> None:
        # A write fails only when the process is ending, which `lines` reports.
        with self._writing, suppress(OSError, ValueError):
            self._input.write(line.encode() + b"\n")
            self._input.flush()

    def end_input(self) -> None:
        with self._writing, suppress(OSError):
            self._input.close()

    def close(self) -> None:
        """Lets it finish what it has begun."""
        self.end_input()
        if not self.is_inherited:
            self._child.wait()

    def disown(self) -> None:
        """Lets go of its input, since it would not stop while a fork held that open."""
        self.is_inherited = True
        self._writing = threading.Lock()
        if not self._input.closed:
            with open(os.devnull, "wb") as nothing:
                os.dup2(nothing.fileno(), self._input.fileno(), inheritable=False)


_processes: WeakSet[Process] = WeakSet()


def _disown_all() -> None:
    for process in _processes:
        process.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)


def run(*args: str, **options: Unpack[Options]) -> Any:
    """Runs any `fuin` command, such as `run("history")`, and returns its JSON."""
    process = Process(command(args, options))
    process.end_input()
    try:
        return [None, *process.lines()][-1]
    finally:
        process.close()


class Server:
    """One of Fuin's loopback servers, started on first use."""

    def __init__(self, args: Sequence[str], options: Options) -> None:
        self._command = command([*args, "--port=0", "--until-stdin-closes"], options)
        self._lock = threading.Lock()
        self._process: Process | None = None
        self._address: dict[str, str] = {}
        self._is_closed = False

    def address(self) -> dict[str, str]:
        """Starts it again if it has stopped, so that nothing is sent to a port that it has given up."""
        with self._lock:
            if self._is_closed:
                raise McpConnection(CLOSED)
            if not (self._process and self._process.is_running()):
                self._start()
            return self._address

    def raise_if_stopped(self) -> None:
        if process := self._process:
            process.raise_if_stopped()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._stop()

    def _start(self) -> None:
        self._stop()
        self._process = Process(self._command)
        try:
            self._address = next(self._process.lines())
        except BaseException:
            self._stop()
            raise

    def _stop(self) -> None:
        if self._process:
            self._process.close()
        self._process = None
