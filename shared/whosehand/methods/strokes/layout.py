"""Sums a page's local descriptors over its phrases, in the brief form by which parts of one page are compared."""

import numpy as np

from whosehand.matching.division import GRID, Layout
from whosehand.matching.profiles import Labels, Vectors
from whosehand.methods.strokes.descriptors import Descriptors
from whosehand.methods.strokes.geometry import skew

_GLANCED_AT = 1800
_MOST_PIECES = 250  # beyond one for each phrase
_PIECE = 14  # sizes: about seven letters


def grid_of(described: Descriptors) -> tuple[Vectors, Labels]:
    """Sum the codes of some of a page's points over the cells of `GRID`, row by row, and count the points in each.

    Each band of the grid holds as much writing as any other, and so does each column.
    """
    step = 1 + len(described.points) // _GLANCED_AT
    across = described.points[::step, 0]  # the points come from the top down
    count, (bands, columns) = len(across), GRID
    cells = np.arange(count) * bands // count * columns + across.argsort().argsort() * columns // count
    members = (cells == np.arange(bands * columns)[:, None]).astype(np.float32)
    return np.hstack(list(members @ described.coded.codes[:, ::step])), np.bincount(cells, minlength=len(members))


def layout_of(described: Descriptors, phrase_of: Labels) -> Layout:
    """Make the layout of a page, given the phrase of each point as a label that counts from 0 without a gap."""
    places = described.points / described.size
    angle = skew(places[::4])
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) @ places.T
    along -= along.min()
    order = np.lexsort((along, phrase_of))
    phrase, along, across = phrase_of[order], along[order], across[order]
    starts, counts = np.flatnonzero(np.diff(phrase, prepend=-1)), np.bincount(phrase)
    left, right = along[starts], along[starts + counts - 1]
    pieces = np.maximum(np.round((right - left) / max(_PIECE, (right - left).sum() / _MOST_PIECES)), 1)
    piece = ((np.arange(len(order)) - starts[phrase]) * (pieces / counts)[phrase]).astype(np.intp)
    firsts = np.flatnonzero(np.diff(phrase, prepend=-1) | np.diff(piece, prepend=0))
    coded, letters = described.coded[order], described.amount / len(order)
    shares = np.add.reduceat(coded.shares.reshape(-1, len(order)), firsts, axis=1).T
    codes = np.hstack(list(np.add.reduceat(coded.codes, firsts, axis=1)))
    middle = np.add.reduceat(across, starts) / counts
    piece_letters = letters * np.diff(firsts, append=len(order))
    lengths = ((right - left) / pieces)[phrase[firsts]]
    typical = np.median(np.repeat(piece_letters / np.maximum(lengths, 1), np.diff(firsts, append=len(order))))
    evened = np.clip(typical * lengths, piece_letters / 2, 2.5 * piece_letters)
    sums = np.hstack([shares, codes]) * (evened / piece_letters)[:, None].astype(np.float32)
    return Layout(
        left, right, middle, np.bincount(phrase[firsts], evened).astype(np.float64), sums, evened, phrase[firsts]
    )
