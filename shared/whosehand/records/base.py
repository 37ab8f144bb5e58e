"""What all records have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

_NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store it

Text = Annotated[str, StringConstraints(max_length=32_767, pattern=_NO_NUL)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=_NO_NUL)]
Checksum = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Record(BaseModel):
    """An immutable value that refuses fields it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
