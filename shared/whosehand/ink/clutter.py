"""Marks that are not writing: specks, smudges, borders, rulers, charts and long flourishes."""

import cv2
import numpy as np

from whosehand.ink.blots import Blots, Chosen
from whosehand.ink.contrast import Contrast
from whosehand.ink.runs import weighted_median


def faint(blots: Blots, contrast: Contrast) -> Chosen:
    """Specks, and blots that hardly ever get as dark as a stroke: grain, stains and show-through."""
    stroke = contrast.stroke
    dark = blots.total(blots.runs.peaks(contrast.darkness) >= 0.62 * stroke.darkness)
    return (dark < 0.1 * blots.crossings) | (blots.area < max(3, 0.3 * stroke.width**2))


def writing_height(blots: Blots, among: Chosen, pen: float) -> float:
    """The height of a typical letter or group of joined letters."""
    votes = np.minimum(blots.crossings, 20 * pen) * among
    return min(max(weighted_median(blots.height, votes), 3 * pen), 25 * pen)


def misshapen(blots: Blots, contrast: Contrast, size: float) -> Chosen:
    """Blots that no pen made in writing `size` high: solid, hard by a dark border, or a ruler's tick."""
    pen, runs = contrast.stroke.width, blots.runs
    longer = np.maximum(blots.width, blots.height)
    margin = 2 * int(max(2 * pen, 8) / contrast.cell) + 1
    border = cv2.dilate(contrast.off_page, np.ones((margin, margin), np.uint8))
    by_border = blots.total(border[runs.y // contrast.cell, runs.x // contrast.cell]) > 0.25 * blots.crossings
    solid = (blots.area > 4 * pen * blots.crossings) & (blots.area > 4 * pen * blots.width)
    splinter = (blots.height > 3 * size) & (blots.height > 7 * blots.width) & (longer > 25 * pen)
    shorter = np.minimum(blots.width, blots.height)
    band = (
        (longer > 3 * shorter)
        & (blots.area > 4 * pen * longer)
        & (longer > np.where(blots.height > blots.width, 25, 70) * pen)
    )
    return by_border | solid | splinter | band


def straggling(blots: Blots, pen: float, size: float) -> Chosen:
    """Lines that wander much further than any word does, such as those drawn round a will."""
    longer = np.maximum(blots.width, blots.height)
    sparse = (blots.height > 7 * size) & (blots.area < 0.04 * longer**2) & (blots.area < 6 * pen * longer)
    flat = (blots.width > 8 * size) & (blots.width > 40 * pen) & (blots.crossings < 0.45 * blots.width)
    return sparse | flat


def only_a_frame(blots: Blots, among: Chosen) -> bool:
    """Whether the blots run down the margins around an empty middle, as the grain of a binding does."""
    ink = blots.crossings * among
    if ink[~_in_margin(blots)].sum() > 0.05 * ink.sum():
        return False
    top, middle, bottom = np.percentile(blots.runs.y[among[blots.owner]], [10, 50, 90])
    return bool(min(middle - top, bottom - middle) > 0.15 * blots.shape[0])


def _in_margin(blots: Blots) -> Chosen:
    height, width = blots.shape
    across, down = (blots.left + blots.width / 2) / width, (blots.top + blots.height / 2) / height
    return np.maximum(np.abs(across - 0.5), np.abs(down - 0.5)) > 0.37


def _bars(blots: Blots, pen: float) -> Chosen:
    """Plain straight strokes, level or upright. Writing has a few; a ruler or a broken line is nothing else."""
    upright = (blots.crossings == blots.height) & (blots.height >= 4.5 * blots.width) & (blots.width <= 2 * pen + 1)
    level = (blots.width >= 3 * blots.height) & (blots.height <= 2 * pen + 1)
    return upright | level


def dotted(blots: Blots, among: Chosen, pen: float) -> Chosen:
    """Dots and dashes that stand in a row."""
    dot = among & (blots.height <= 2 * pen + 1) & (blots.width >= blots.height - 1)
    if dot.sum() < 20:
        return np.zeros_like(dot)
    return dot & (blots.count_around(dot, (25 * pen, 2 * pen)) >= 8)


def crowded_out(blots: Blots, among: Chosen, junk: Chosen, pen: float, size: float) -> Chosen:
    """Blots with more junk than writing around them, such as a ruler's numbers. In the margins less junk will do."""
    bars = among & _bars(blots, pen)
    bulk = np.clip(blots.area / (2 * pen * blots.crossings), 1, 3)
    reach = 3.5 * size, 2.5 * size
    writing, rubbish = blots.around(among & ~bars, reach), blots.around(junk * bulk + 0.6 * bars, reach)
    writing = np.maximum(writing, 2.5 * blots.around(among & ~bars, (reach[0], 0.7 * size)))  # A line next to a ruler.
    others = rubbish - 0.6 * bars * blots.crossings
    return among & (others > np.where(_in_margin(blots), 0.45, 1) * writing + size)


def stray(blots: Blots, among: Chosen, size: float) -> Chosen:
    """Blots that stand far from all writing."""
    company = blots.around(among, (6 * size, 3 * size))
    return among & (company < min(0.08 * np.median(company[among]), 4 * size)) if among.any() else among
