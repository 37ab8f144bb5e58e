"""What people type and choose, checked."""

from typing import TypeVar

from flask import request

from whosehand.errors import UsageError
from whosehand.records.base import Name, Record, plain_name

R = TypeVar("R", bound=Record)


class _Typed(Record):
    name: Name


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
