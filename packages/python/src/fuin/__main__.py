"""`python -m fuin`, for when the scripts folder is not on the PATH."""

import os
import subprocess
import sys

from fuin import binary_path

line = [binary_path(), *sys.argv[1:]]
if sys.platform == "win32":
    sys.exit(subprocess.call(line))
os.execvp(line[0], line)
