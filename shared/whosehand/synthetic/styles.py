"""A synthetic writer: habits that last, and how they drift from one page to the next."""

from dataclasses import dataclass, replace

import numpy as np

from whosehand.synthetic.skeletons import Skeleton, forms_of


@dataclass(frozen=True)
class Hand:
    """The habits of one writer. Lengths are in x-heights, unless they say otherwise."""

    writer: int
    x_height: float
    """In pixels."""
    slant: float
    """Rightward shift for each unit of height."""
    breadth: float
    ascender: float
    descender: float
    roundness: float
    """0 joins the points of a skeleton by straight lines, and 1 by full curves."""
    haste: float
    """How far the pen cuts corners."""
    climb: float
    """How far each letter rises from its left to its right."""
    bow: float
    """How far upright strokes bend."""
    joining: float
    """The share of neighbouring letters that are written without lifting the pen."""
    sag: float
    """How far a join hangs down (a garland) or, if negative, arches."""
    tail: float
    """The length of the stroke that ends a word."""
    letter_gap: float
    word_gap: float
    line_pitch: float
    oddness: float
    """How far this writer's letters are from the skeletons."""
    unsteadiness: float
    """How far one instance of a letter is from the next."""
    tremor: float
    pen: float
    """The width of the line."""
    nib: float
    """The narrow side of the pen's tip as a share of its broad side."""
    nib_angle: float
    """In degrees."""


def hand_of(writer: int) -> Hand:
    """The hand of writer number `writer`, which is any integer from 0 up."""
    rng = np.random.default_rng([1, writer])
    ascender, descender = rng.uniform(0.55, 1.5), rng.uniform(0.55, 1.5)
    return Hand(
        writer=writer,
        x_height=rng.uniform(13, 19) / (0.5 + (ascender + descender) / 4),
        slant=float(np.clip(rng.normal(0.18, 0.27), -0.4, 0.9)),
        breadth=rng.lognormal(0.1, 0.18),
        ascender=ascender,
        descender=descender,
        roundness=rng.uniform(0.65, 1.3),
        haste=rng.uniform(0, 0.22),
        climb=rng.normal(0.03, 0.09),
        bow=rng.normal(0, 0.07),
        joining=float(np.clip(rng.uniform(-0.2, 1.3), 0.02, 0.98)),
        sag=rng.normal(0.12, 0.14),
        tail=max(0.0, rng.normal(0.15, 0.35)),
        letter_gap=rng.uniform(0.17, 0.45),
        word_gap=rng.uniform(1.1, 2.1),
        line_pitch=1.2 + (ascender + descender) * rng.uniform(1.0, 1.25) + rng.uniform(0.2, 0.8),
        oddness=rng.uniform(0.04, 0.09),
        unsteadiness=rng.uniform(0.035, 0.055),
        tremor=rng.lognormal(-4.9, 0.5),
        pen=rng.uniform(0.11, 0.18),
        nib=min(1.0, rng.uniform(0.4, 1.4)),
        nib_angle=rng.normal(30, 25),
    )


def on_the_day(hand: Hand, rng: np.random.Generator) -> Hand:
    """The same hand as it is on one page: a little larger or smaller, hastier, or with another pen."""
    return replace(
        hand,
        x_height=hand.x_height * rng.lognormal(0, 0.04),
        slant=hand.slant + rng.normal(0, 0.025),
        breadth=hand.breadth * rng.lognormal(0, 0.03),
        haste=hand.haste * rng.lognormal(0, 0.15),
        word_gap=hand.word_gap * rng.lognormal(0, 0.08),
        line_pitch=hand.line_pitch * rng.lognormal(0, 0.04),
        pen=hand.pen * rng.lognormal(0, 0.07),
    )


def own_forms(hand: Hand, letter: str) -> tuple[Skeleton, Skeleton, float]:
    """The writer's usual form of a letter, their other form, and how often they use the other."""
    rng = np.random.default_rng([2, hand.writer, ord(letter)])
    forms = forms_of(letter)
    usual, other = (_made_own(forms[index], hand, rng) for index in rng.integers(len(forms), size=2))
    return usual, other, max(0.0, rng.uniform(-0.4, 0.3))


def _made_own(form: Skeleton, hand: Hand, rng: np.random.Generator) -> Skeleton:
    points = form.points @ (np.eye(2) + rng.normal(0, 1.3 * hand.oddness, (2, 2)) * [[1, 0.7], [0.7, 0.8]])
    points += hand.oddness * np.sin(points @ rng.normal(0, 2.5, (2, 2)) + rng.uniform(0, 2 * np.pi, 2))
    points += rng.normal(0, 0.4 * hand.oddness, points.shape)
    x, y = points.T
    y = np.clip(y, 0, 1) + hand.ascender * np.maximum(y - 1, 0) + hand.descender * np.minimum(y, 0)
    x = (x - x[~form.late].min()) * hand.breadth
    y += hand.climb * (x - x.mean())
    return replace(form, points=np.column_stack([x + hand.bow * (y - 0.5) ** 2, y]))
