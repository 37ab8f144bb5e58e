"""Finds the servers' programs on PATH, or else installs them from conda-forge."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from whosehand.errors import Unreachable

PACKAGES = {
    "redis-server": "redis-server",
    "minio": "minio-server",
    "postgres": "postgresql",
    "docker-compose": "docker-compose",
}
"""The conda-forge package that has each program."""

_INSTALLERS = ("micromamba", "mamba", "conda")


def program(name: str, cache: Path | None = None) -> Path:
    """Find a program. Each package is installed once, in a folder of its own under `cache`."""
    if found := shutil.which(name):
        return Path(found).absolute()
    cache = cache or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "whosehand")
    prefix = cache / PACKAGES[name]
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.with_suffix(".lock")):
            if not (whole := prefix / "installed").exists():
                _install(name, prefix)
                whole.touch()
    except OSError as error:
        raise Unreachable(f"{name} cannot be installed in {cache}: {error.strerror}. {_advice(name)}") from error
    return prefix / "bin" / name


def _install(name: str, prefix: Path) -> None:
    installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
    if installer is None:
        raise Unreachable(f"{name} is not on PATH, and neither is micromamba, mamba or conda. {_advice(name)}")
    print(f"Installing {PACKAGES[name]} from conda-forge in {prefix}. This is done only once.", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted installation left
    command = [installer, "create", "--yes", "--prefix", str(prefix), "--override-channels", "-c", "conda-forge"]
    ran = subprocess.run([*command, PACKAGES[name]], capture_output=True, text=True, errors="replace", check=False)
    if ran.returncode:
        said = "\n".join((ran.stderr or ran.stdout).strip().splitlines()[-10:])
        raise Unreachable(f"{installer} could not install {PACKAGES[name]}. {_advice(name)} It said:\n{said}")


def _advice(name: str) -> str:
    return f"Put {name} on PATH, for instance with `conda install -c conda-forge {PACKAGES[name]}`."
