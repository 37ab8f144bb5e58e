"""What people type and choose, checked."""

from typing import Self, TypeVar

from flask import request
from pydantic import Field, model_validator

from whosehand.errors import UsageError
from whosehand.records.base import Name, Record, plain_name

R = TypeVar("R", bound=Record)


class _Typed(Record):
    name: Name


class DrawnBox(Record):
    """A box, in shares of the picture's width and height."""

    x: float = Field(ge=0)
    y: float = Field(ge=0)
    width: float = Field(gt=0)
    height: float = Field(gt=0)

    @model_validator(mode="after")
    def _is_on_the_page(self) -> Self:
        if max(self.x + self.width, self.y + self.height) > 1.001:
            raise ValueError("The box must lie on the page")
        return self

    @property
    def shares(self) -> tuple[float, float, float, float]:
        return self.x, self.y, self.width, self.height


def typed_name(field: str) -> str | None:
    """Read a name from the form, spelt as it would be in a list or a folder. None if it was left empty."""
    if not (name := plain_name(request.form.get(field, ""))):
        return None
    try:
        return _Typed.checked(name=name).name
    except UsageError:
        raise UsageError("A name has at most 500 characters, and no NUL among them.") from None


def is_from_script() -> bool:
    """Whether the request is one that a page's script made, and wants JSON for."""
    return request.accept_mimetypes.best == "application/json"


def query(kind: type[R]) -> R:
    """Read the parts of the address that `kind` has fields for."""
    return kind.checked(**{name: value for name, value in request.args.items() if name in kind.model_fields})
