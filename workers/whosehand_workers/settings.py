"""Where a deployment's servers are, from the `WHOSEHAND_*` variables."""

import os
from dataclasses import MISSING, dataclass, field, fields
from typing import Self

from whosehand.errors import UsageError


@dataclass(frozen=True)
class Settings:
    """The addresses and passwords of a deployment.

    Each field comes from the variable of its name: `store_url` from `WHOSEHAND_STORE_URL`.
    """

    catalogue_url: str = field(repr=False)
    redis_url: str = field(repr=False)
    store_url: str
    store_access_key: str
    store_secret_key: str = field(repr=False)
    store_region: str = ""
    shard_folder: str = ""

    @classmethod
    def from_environment(cls) -> Self:
        given = [each.name for each in fields(cls) if each.default is MISSING or os.environ.get(_variable(each.name))]
        return cls(**{name: required(name) for name in given})

    def environment(self) -> dict[str, str]:
        return {_variable(name): value for name, value in vars(self).items()}


def required(name: str) -> str:
    """Read one setting that has no default."""
    if value := os.environ.get(_variable(name), "").strip():
        return value
    raise UsageError(
        f"{_variable(name)} is not set. A deployment takes its servers from the environment (see docs/operations.md); "
        "`whosehand up` writes its own to settings.env in its data folder. An archive folder needs --archive DIR."
    )


def _variable(name: str) -> str:
    return f"WHOSEHAND_{name.upper()}"
