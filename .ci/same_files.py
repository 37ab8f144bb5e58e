"""Fails unless the installed packages hold every file of the checkout's: a build can drop one silently."""

import subprocess
import sys
import sysconfig
from pathlib import Path

tracked = subprocess.check_output(["git", "-C", sys.argv[1], "ls-files", "shared", "workers", "services"], text=True)
installed = Path(sysconfig.get_path("purelib"))
if absent := [name for name in tracked.splitlines() if not installed.joinpath(*Path(name).parts[1:]).is_file()]:
    sys.exit(f"Not installed: {', '.join(absent)}")
