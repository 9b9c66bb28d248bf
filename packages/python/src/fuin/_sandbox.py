import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, Literal, Required, Self, TypedDict, Unpack

from fuin._client import Fuin
from fuin._options import flags
from fuin._process import Server, run

# Settings that would point a test at the user's own cluster, keys or ceilings.
_PERSONAL = re.compile("FUIN_.*|SOLANA_RPC_URL|BASE_RPC_URL|DELEGATE_PRIVATE_KEY")


class Limits(TypedDict, total=False):
    """The commonest flags of `fuin intent sign`. For the others, use `Sandbox.run`."""

    budget: Required[str]
    """Such as `"100USD"`."""
    per_action: str
    per_day: str
    per_week: str
    per_month: str
    approve_above: str
    max_loss: str
    expires: str
    """`"7d"` by default."""
    can: Sequence[Literal["transfer", "swap", "trade", "lp", "pay"]]
    """`transfer`, `swap` and `pay` by default."""


class _Place(TypedDict):
    home: str
    env: dict[str, str]


class Sandbox:
    """A throwaway chain that runs the real bytecode, with a vault of 100 SOL and 10,000 USDC."""

    def __init__(self) -> None:
        self._wallets: dict[str, str] = {}
        with ExitStack() as owned:
            self.home = owned.enter_context(tempfile.TemporaryDirectory(prefix="fuin-"))
            """Its folder, which `close` deletes."""
            env = {name: it for name, it in os.environ.items() if not _PERSONAL.fullmatch(name)}
            self.options: _Place = {"home": self.home, "env": env}
            """Points a client or `mcp_server` at this sandbox: `Fuin(key="bot", **options)`."""
            self._shop = Server(["x402", "shop"], {"home": self.home, "env": env})
            owned.callback(self._shop.close)
            self.run("init")
            self._owned = owned.pop_all()

    def run(self, *args: str) -> Any:
        """Runs a command as the guardian, such as `run("sandbox", "warp", "1d")`."""
        return run(*args, **self.options)

    def wallet(self, name: str) -> str:
        """The address of a named key, which is made on first use."""
        if name not in self._wallets:
            self._wallets[name] = self.run("key", "new", name)["address"]
        return self._wallets[name]

    def agent(self, name: str, **limits: Unpack[Limits]) -> Fuin:
        """Makes a key with these limits, which may hand narrower ones down, and connects as it."""
        self.wallet(name)
        grant = {"agent": name, "expires": "7d", "can": "transfer,swap,pay", **limits}
        self.run("intent", "sign", *flags(grant))
        return self._owned.enter_context(Fuin(key=name, **self.options))

    def balance(self, owner: str, asset: str) -> str:
        """What an address or a named key holds, in whole tokens."""
        return str(self.run("balance", owner, f"--asset={asset}")["amount"])

    def shop(self) -> str:
        """The URL of a sample API that sells `/weather` and `/forecast`."""
        return self._shop.address()["url"]

    def close(self) -> None:
        self._owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
