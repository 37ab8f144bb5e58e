"""Verdicts, numbers and reasons as the review pages and the reports put them, for readers with no terminal."""

import re
from datetime import UTC, datetime

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader

from whosehand.methods.registry import METHODS, method_for
from whosehand.records.jobs import Options
from whosehand.records.rows import Attribution

OUTCOMES = {
    "identified": "Identified",
    "unknown": "Unknown",
    "enrolled": "Enrolled",
    "added": "Stored",
    "read": "Read",
    "too_little_writing": "Too little writing",
    "failed": "Failed",
}

_COMMAND_ADVICE = re.compile(r"(?<=\. )[^.`]*`whosehand [^`]*`[^.]*\.")
_LISTED_UNDER = re.compile(r"^(failed|too_little_writing): ")


def percent(share: float) -> str:
    """Write a share as a percentage, but never as 0% or 100%, which would claim a certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1,200 pages"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plain(reason: str) -> str:
    """Strip a reason or an error of the sentences that advise a command."""
    return _COMMAND_ADVICE.sub("", _LISTED_UNDER.sub("", reason)).strip()


def score_scale(row: Attribution) -> str:
    """Tell the scale of a row's scores. Say nothing if an earlier model gave them, which may have had another."""
    meaning = METHODS[row.method].score_meaning
    return meaning if meaning and method_for(Options.checked(method=row.method)).version == row.model else ""


def in_utc(date: datetime) -> str:
    """Write a time as in "3 Jan 2027, 14:05 UTC"."""
    date = date.astimezone(UTC)
    return f"{date.day} {date:%b %Y, %H:%M} UTC"


def configure_templates(environment: Environment, *own: BaseLoader) -> Environment:
    """Give templates these words, and the macros that show an attribution."""
    environment.loader = ChoiceLoader([*own, PackageLoader("whosehand.evidence")])
    environment.autoescape = environment.trim_blocks = environment.lstrip_blocks = True
    environment.filters.update(percent=percent, counted=counted, plain=plain, in_utc=in_utc, score_scale=score_scale)
    environment.globals.update(OUTCOMES=OUTCOMES, METHODS=METHODS)
    return environment
