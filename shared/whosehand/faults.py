"""Tells a fault of whosehand, or of its installation, from damage to a user's file."""

from ctypes import ArgumentError
from traceback import walk_tb

_NEVER_THE_FILE = (AttributeError, ImportError, NameError)
_NOT_THE_FILE_IN_OUR_CODE = (ArgumentError, ArithmeticError, AssertionError, LookupError, TypeError)


def is_our_fault(error: Exception) -> bool:
    """Tell whether an error that was raised while a file was read points to the program rather than to the file.

    Libraries report damage with nearly every kind of exception. But a name that is missing, or a wrong argument or
    index in our own code, is what a bug or an unsuitable version of a library looks like.
    """
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    in_our_code = bool(modules) and modules[-1].partition(".")[0] == "whosehand"
    return isinstance(error, _NEVER_THE_FILE) or (in_our_code and isinstance(error, _NOT_THE_FILE_IN_OUR_CODE))


def fault_message(error: Exception) -> str:
    """Word such a fault for the user."""
    return (
        f"A fault in whosehand or its installation ({repr(error)[:160]}). The file may be sound. "
        "Run `python -m pip check`, and tell us if it finds nothing."
    )
