import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from fuin._binary import binary_path


class Options(TypedDict, total=False):
    """Which agent to act as, and where. What is left out is as on the command line."""

    key: str | os.PathLike[str]
    """A key's name or a keypair file. By default `DELEGATE_PRIVATE_KEY`, or else only reads work."""
    home: str | os.PathLike[str]
    """The folder of keys and state, in place of `FUIN_HOME`."""
    url: str
    """`sandbox`, `devnet`, `mainnet`, `localhost` or an RPC URL."""
    vault: str
    """The vault to use, when the key has grants in several."""
    writes: Literal["none", "vault", "all"]
    """`vault` by default. `all` adds what signs outside a vault."""
    tools: Sequence[str]
    """The toolsets to load."""
    env: Mapping[str, str]
    """The binary's whole environment, in place of this process's."""


class Command(TypedDict):
    """How to start a process."""

    command: str
    args: list[str]
    env: dict[str, str]


def mcp_server(**options: Unpack[Options]) -> Any:
    """The `command`, `args` and `env` that serve Fuin's tools, to give to an agent framework.

    It is typed as `Any` so that it fits each framework's own `TypedDict`.
    """
    chosen = {name: options.get(name) for name in ("key", "writes", "tools")}
    return command(["mcp", *flags(chosen)], options)


def command(args: Sequence[str], options: Options) -> Command:
    # A misspelt `writes` or `url` must not be dropped in silence.
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(
            f"{name!r} is not an option. They are: {', '.join(Options.__annotations__)}."
        )
    env = dict(os.environ if options.get("env") is None else options["env"])
    # An RPC URL may hold an API key, and other users can read a process's arguments.
    variables = {"FUIN_HOME": options.get("home"), "SOLANA_RPC_URL": options.get("url")}
    env |= {name: os.fspath(value) for name, value in variables.items() if value is not None}
    line = [*flags({"vault": options.get("vault")}), *args]
    return {"command": binary_path(), "args": line, "env": env}


def flags(values: Mapping[str, object]) -> list[str]:
    """`{"per_day": "5USD"}` as `--per-day=5USD`. A list is joined with commas."""
    return [
        f"--{name.replace('_', '-')}={','.join(value) if isinstance(value, list | tuple) else value}"
        for name, value in values.items()
        if value is not None
    ]
