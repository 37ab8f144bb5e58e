"""How a method or a question offers one of its options. It imports nothing slow, because `--help` reads it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OptionSpec:
    """One field of `Options` as the command line offers it. `Options` holds its default and checks its value."""

    name: str
    values: type[int] | type[bool] | type[str] | tuple[str, ...]
    """A type, or the choices."""
    help: str

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"
