"""The method that a job's options name. Each is imported on first use, since a worker seldom needs all three."""

from functools import cache

from whosehand.methods.protocol import Method
from whosehand.records.jobs import Options


@cache
def method_for(options: Options) -> Method:
    if options.method == "patterns":
        from whosehand.methods.patterns.method import Patterns

        return Patterns(variant=options.variant)
    if options.method == "words":
        from whosehand.methods.words.method import Words

        return Words(features=options.features, first=options.first_words)
    from whosehand.methods.strokes.method import Strokes

    return Strokes()
