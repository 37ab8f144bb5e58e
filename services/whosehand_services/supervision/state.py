"""What `whosehand up` keeps from one start to the next: its ports and its servers' passwords."""

import socket
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from secrets import token_hex

from pydantic import BaseModel, Field, ValidationError

from whosehand.errors import UnusableInput, UsageError
from whosehand_services.supervision.probes import bound

_secret = partial(token_hex, 24)


class State(BaseModel):
    """The service's ports and passwords. A new one has fresh secrets, and no ports yet."""

    ports: dict[str, int] = {"intake": 0, "flower": 0, "minio": 0, "redis": 0}
    redis_password: str = Field(default_factory=_secret)
    store_password: str = Field(default_factory=_secret)
    flower_password: str = Field(default_factory=_secret)

    @classmethod
    def load(cls, path: Path) -> "State":
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise UnusableInput(f"{path} is damaged. Delete it: that loses only the ports and secrets.") from None

    def save(self, path: Path) -> None:
        whole = path.with_suffix(".new")
        whole.write_text(self.model_dump_json(indent=2))
        whole.replace(path)

    def choose_ports(self, intake_port: int | None) -> None:
        """Choose the ports.

        Each server keeps its last port if that is still free. All are held until all are chosen.
        """
        with ExitStack() as held:
            for name, last in self.ports.items():
                asked = intake_port if name == "intake" else None
                listener = held.enter_context(_any(last) if asked is None else _exactly(asked))
                self.ports[name] = listener.getsockname()[1]


def _any(preferred: int) -> socket.socket:
    try:
        return bound(preferred)
    except OSError:
        return bound()


def _exactly(port: int) -> socket.socket:
    try:
        return bound(port)
    except OSError as error:
        raise UsageError(f"Cannot listen on port {port}: {error.strerror}. Try another --port, or none.") from error
