"""What all records have in common."""

import unicodedata
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from whosehand.errors import UsageError

_NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store it


def plain_name(text: str) -> str:
    """Normalise a name's accents and spaces.

    Names that look the same are one writer's, though macOS decomposes accents and pasting brings odd spaces.
    """
    return " ".join(unicodedata.normalize("NFC", text).split())


def _not_blank(name: str) -> str:
    if not (plain := plain_name(name)):
        raise ValueError("a name cannot be blank")
    return plain


LONGEST_TEXT = 32_767
Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT, pattern=_NO_NUL)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=_NO_NUL), AfterValidator(_not_blank)]
Checksum = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Record(BaseModel):
    """An immutable value that refuses fields it does not know."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True, hide_input_in_errors=True
    )

    @classmethod
    def checked(cls, **values: object) -> Self:
        """Build a record from a user's values; raises `UsageError` with what is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UsageError(explain(error)) from None


def explain(error: ValidationError) -> str:
    """Word the first thing that is wrong, in one line."""
    first = error.errors(include_input=False)[0]
    place = ".".join(map(str, first["loc"]))
    return f"{place + ': ' if place else ''}{first['msg'].removeprefix('Value error, ')}."
