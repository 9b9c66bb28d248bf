import os
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from fuin.errors import Io

_FILE = "fuin.exe" if sys.platform == "win32" else "fuin"


def binary_path() -> str:
    """The `fuin` executable: `FUIN_BIN`, or else the one that came with this package."""
    return os.environ.get("FUIN_BIN") or _installed()


@cache
def _installed() -> str:
    packages = Path(__file__).parent.parent
    # `pip install --target` puts scripts here, and records them in the wrong place.
    places = [packages / "bin" / _FILE]
    for found in metadata.distributions(name="fuin", path=[str(packages)]):
        places += [Path(file.locate()) for file in found.files or [] if file.name == _FILE]
    for place in places:
        if place.is_file():
            return os.path.normpath(place)
    raise Io("Fuin's binary is missing. Install the wheel again, or set FUIN_BIN to its path.")
