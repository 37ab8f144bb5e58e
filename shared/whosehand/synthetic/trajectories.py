"""The way that a hand's pen goes through a word."""

import numpy as np
from numpy.typing import NDArray

from whosehand.synthetic.skeletons import Skeleton, letter_for
from whosehand.synthetic.styles import Hand, own_forms

_T = np.linspace(0, 1, 5, endpoint=False)
_HERMITE = np.column_stack([2 * _T**3 - 3 * _T**2 + 1, _T**3 - 2 * _T**2 + _T, 3 * _T**2 - 2 * _T**3, _T**3 - _T**2])

# A knot is x, y, whether it is a corner, and whether the pen comes down there.
_Knots = NDArray[np.float64]


class Pen:
    """Writes words in one hand, never twice alike."""

    def __init__(self, hand: Hand, rng: np.random.Generator) -> None:
        self._hand = hand
        self._rng = rng
        self._letters: dict[str, tuple[list[tuple[_Knots, _Knots, float]], float]] = {}

    def write(self, word: str) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The word's points, (n, 2) in x-heights from the start of its baseline, and where each later stroke starts."""
        hand, rng = self._hand, self._rng
        knots = self._knots(word)
        points, corner, starts = knots[:, :2], knots[:, 2:3], knots[:, 3] > 0
        points += hand.unsteadiness * (
            rng.normal(0, 0.45, points.shape)
            + 1.3 * np.sin(points @ rng.normal(0, 1.6, (2, 2)) + rng.uniform(0, 2 * np.pi, 2))
        )
        index, ends = np.arange(len(points)), np.append(starts[1:], True)
        before, after = index - ~starts, index + ~ends
        points += hand.haste * (1 - 0.7 * corner) * ((points[before] + points[after]) / 2 - points)
        tangents = hand.roundness * (1 - corner) * (points[after] - points[before]) / 2
        tangents_out = tangents * ~ends[:, None]
        spans = np.stack([points, tangents_out, points[after], tangents[after] * ~ends[:, None]], axis=1)
        curve = (_HERMITE @ spans).reshape(-1, 2)
        curve += rng.normal(0, hand.tremor, curve.shape)
        curve *= rng.lognormal(0, hand.unsteadiness)
        curve[:, 0] += (hand.slant + rng.normal(0, hand.unsteadiness)) * curve[:, 1]
        return curve, np.flatnonzero(starts)[1:] * len(_T)

    def _knots(self, word: str) -> _Knots:
        hand = self._hand
        bodies: list[_Knots] = []
        marks: list[_Knots] = []
        x, joinable = 0.0, False
        # Each letter comes out a little larger or smaller, leaning, and off the line.
        warps = np.tile(np.eye(4), (len(word), 1, 1))
        warps[:, :2, :2] += self._rng.normal(0, 1.7 * hand.unsteadiness, (len(word), 2, 2))
        rises = self._rng.normal(0, 1.2 * hand.unsteadiness, len(word))
        chances = self._rng.random((len(word), 3)).tolist()
        for character, warp, rise, (form, join, gap) in zip(word, warps, rises, chances, strict=True):
            forms, other_share = self._forms(character)
            body, late, width = forms[form < other_share]
            place = np.array([x, rise, 0, 0])
            body = body @ warp + place
            if joinable and character.islower() and join < hand.joining:
                middle = (bodies[-1][-1] + body[0]) / 2
                bodies.append(np.array([[middle[0], min(middle[1], 0.9) - hand.sag, 0, 0]]))
                body[0, 2:] = 1, 0
            bodies.append(body)
            marks.append(late @ warp + place)
            x += width * warp[0, 0] + hand.letter_gap * (0.7 + 0.6 * gap)
            joinable = character.islower() and body[-1, 1] > -0.3
        if joinable and hand.tail:
            bodies.append(np.array([[bodies[-1][-1, 0] + hand.tail, bodies[-1][-1, 1] + hand.tail / 3, 0, 0]]))
        return np.concatenate(bodies + marks)

    def _forms(self, character: str) -> tuple[list[tuple[_Knots, _Knots, float]], float]:
        if character not in self._letters:
            usual, other, other_share = own_forms(self._hand, letter_for(character))
            self._letters[character] = [_parts(usual), _parts(other)], other_share
        return self._letters[character]


def _parts(form: Skeleton) -> tuple[_Knots, _Knots, float]:
    """The knots of a letter's body, those of its dots and bars, and its width."""
    knots = np.column_stack([form.points, form.corner, form.starts])
    body = knots[~form.late]
    return body, knots[form.late], float(body[:, 0].max())
