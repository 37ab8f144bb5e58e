"""Words to fill a synthetic page with. They make no sense, but have roughly the letters of English."""

from collections.abc import Iterator

import numpy as np

_VOCABULARY = (
    "the the the the of of and and and to to a in in is it that was for on with as by at from this we you have not but "
    "they which were her his our been will would there when your about after again always answer arrived autumn before "
    "begin between book bridge brother brought carriage church copy could country daughter dear early eight enough "
    "evening every family farm field five friend garden given good great half harvest hope horse house journey judge "
    "just keep kind know land late leave letter little long make market might mill money month morning mother much "
    "never news next night north office often only order paper parish people perhaps place please poor price quarter "
    "question quickly quite rain received remember river road school seven should signed since six size small soon "
    "spring station still summer thank think though three through today town twelve under until valley very village "
    "visit walk water weather week while winter without wool work write year yesterday young dozen box expect frozen"
)
_WORDS = _VOCABULARY.split()


def endless_words(rng: np.random.Generator) -> Iterator[str]:
    """Sentences without end, a word at a time."""
    while True:
        sentence = [_WORDS[index] for index in rng.integers(len(_WORDS), size=rng.integers(6, 16))]
        sentence[0] = sentence[0].capitalize()
        sentence[-1] += "."
        yield from sentence
