"""Every error that a user can be shown. Each class carries its exit code and its HTTP status."""


class WhosehandError(Exception):
    """Something went wrong, and the message says what to do about it."""

    exit_code = 1
    status = 500


class UsageError(WhosehandError):
    """The options contradict each other, or name something that does not exist."""

    exit_code = 2
    status = 400


class UnusableInput(WhosehandError):
    """The input as a whole cannot be used, so nothing was done."""

    exit_code = 3
    status = 422


class NotFound(UnusableInput):
    """The archive has no such job, page, hand or decision."""

    status = 404


class NotYet(UnusableInput):
    """A job that is still running stands in the way."""

    status = 409


class Conflict(UnusableInput):
    """What was asked rests on a view that is out of date, or would set aside another decision unasked."""

    status = 409


class WhichWriter(Conflict):
    """It is not clear which writer is meant. `writers` are the known ones to choose from."""

    def __init__(self, message: str, *writers: str) -> None:
        super().__init__(message)
        self.writers = writers


class TooLarge(UnusableInput):
    """The input is past a stated limit, which the message names."""

    status = 413


class Unreachable(WhosehandError):
    """A store or a server does not answer, or is full. The same request may work later."""

    exit_code = 5
    status = 503


class NotAllowed(WhosehandError):
    """The token is missing, wrong or revoked."""

    exit_code = 5
    status = 401


class ReadOnly(NotAllowed):
    """The token may look, but change nothing."""

    status = 403


class SignatureLost(UnusableInput):
    """A signature that a job counted on is damaged or gone. The job makes it again."""

    def __init__(self, version: str, *damaged: str) -> None:
        super().__init__("What was stored of a page is damaged or gone. Identify the page again.")
        self.version, self.damaged = version, damaged


class PageFailed(UnusableInput):
    """One scan or page cannot be used. The message becomes the `reason` of its `failed` row."""


class TooLittleWriting(UnusableInput):
    """A page holds too little handwriting to judge. The message becomes the `reason` of its row."""


def type_of(kind: type[WhosehandError]) -> str:
    """The `type` of the problem+json by which an error crosses HTTP."""
    return f"urn:whosehand:{kind.__name__}"


BY_TYPE = {
    type_of(kind): kind
    for kind in (
        UsageError,
        UnusableInput,
        NotFound,
        NotYet,
        Conflict,
        WhichWriter,
        TooLarge,
        Unreachable,
        NotAllowed,
        ReadOnly,
        PageFailed,
    )
}
