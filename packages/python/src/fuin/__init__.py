"""A typed client for Fuin, over the `fuin` binary that this package installs.

Each error code is a class in `fuin.errors`, and each reply a `TypedDict` in `fuin.types`.
"""

from fuin._binary import binary_path
from fuin._client import AsyncFuin, Fuin
from fuin._error import FuinError
from fuin._options import Options, mcp_server
from fuin._process import run
from fuin._sandbox import Limits, Sandbox
from fuin._tools import __version__

__all__ = [
    "AsyncFuin",
    "Fuin",
    "FuinError",
    "Limits",
    "Options",
    "Sandbox",
    "__version__",
    "binary_path",
    "mcp_server",
    "run",
]
