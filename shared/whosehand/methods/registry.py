"""The methods by name. Each is loaded on first use, since a worker seldom needs them all."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from whosehand.methods import patterns, strokes, words

if TYPE_CHECKING:
    from whosehand.methods.protocol import Method
    from whosehand.records.jobs import Options

METHODS = {spec.name: spec for spec in (strokes.SPEC, patterns.SPEC, words.SPEC)}
DEFAULT_METHOD = strokes.SPEC.name


@cache
def method_for(options: Options) -> Method:
    """Load the method that a job's options name."""
    return METHODS[options.method].load(options)
