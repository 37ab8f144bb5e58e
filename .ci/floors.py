"""Prints pip constraints that hold each dependency at the oldest version that pyproject.toml allows."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in [*project["dependencies"], *project["optional-dependencies"]["cluster"]]:
    if not (found := re.fullmatch(r"([\w.-]+)(?:\[.*\])?>=([\w.]+)(?:,[^;]*)?(;.*)?", requirement)):
        sys.exit(f"{requirement} has no floor in pyproject.toml.")
    print(f"{found[1]}=={found[2]}{found[3] or ''}")
