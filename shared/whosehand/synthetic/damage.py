"""What real scans hold besides handwriting.

Each function takes a page (uint8, dark ink on light paper) and a generator, and returns a new page. Those that need
room enlarge the page equally on opposite sides, so the original stays in the middle. Generators in the same state add
the same thing to any page of that size.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from whosehand.synthetic.pages import write_page
from whosehand.synthetic.prose import endless_words

Grey = NDArray[np.uint8]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def uneven_light(grey: Grey, rng: np.random.Generator) -> Grey:
    """Light that falls to about half across the page."""
    light = rng.permutation([255, 225, 180, 125]).reshape(2, 2).astype(np.uint8)
    return _overlay(grey, cv2.resize(light, grey.shape[::-1], interpolation=cv2.INTER_CUBIC))


def stains(grey: Grey, rng: np.random.Generator) -> Grey:
    """Patches of damp, with darker rims."""
    field = rng.normal(0, 1, (5, 7)).astype(np.float32)
    wet = np.asarray(cv2.resize(field, grey.shape[::-1], interpolation=cv2.INTER_CUBIC)) - 0.6
    return _overlay(grey, 255 - 55 * np.clip(12 * wet, 0, 1) - 22 * np.exp(-((14 * wet - 1) ** 2)))


def show_through(grey: Grey, rng: np.random.Generator) -> Grey:
    """Another writer's page, faint, blurred and mirrored, from the back of the leaf."""
    height, width = grey.shape
    back = write_page(int(rng.integers(10**6)), 0, lines=height * 25 // width + 1)
    back = np.asarray(cv2.resize(back[: height * 1000 // width + 1, ::-1], (width, height)), np.uint8)
    shade = 1 - cv2.GaussianBlur(back, (0, 0), width / 650) / back.max()
    return _overlay(grey, 255 - 255 * rng.uniform(0.2, 0.3) * shade)


def grain(grey: Grey, rng: np.random.Generator) -> Grey:
    """The noise of a scanner."""
    return np.clip(grey + rng.normal(0, 5, grey.shape), 0, 255).astype(np.uint8)


def negative(grey: Grey, rng: np.random.Generator) -> Grey:
    """A microfilm negative."""
    return (rng.uniform(5, 25) + 0.88 * ~grey).astype(np.uint8)


def black_border(grey: Grey, rng: np.random.Generator) -> Grey:
    """The dark bed of a scanner, on every side."""
    margins = (rng.uniform(0.03, 0.1, 2) * grey.shape[1]).astype(int)
    framed = np.pad(grey, [(margin, margin) for margin in margins])
    bed = np.pad(np.zeros_like(grey, bool), [(margin, margin) for margin in margins], constant_values=True)
    framed[bed] = rng.integers(8, 30, bed.sum())
    return framed


def ruled_lines(grey: Grey, rng: np.random.Generator) -> Grey:
    """Ruled paper, with a margin line."""
    return _ruling(grey, rng, squared=False)


def squared_paper(grey: Grey, rng: np.random.Generator) -> Grey:
    """Lines in both directions."""
    return _ruling(grey, rng, squared=True)


def ruler(grey: Grey, rng: np.random.Generator) -> Grey:
    """A ruler with ticks and numbers, below the page."""
    width = grey.shape[1]
    depth, step = width // 12, width / rng.uniform(130, 170)
    strip = Image.new("L", (width, depth), 250)
    draw, font = ImageDraw.Draw(strip), ImageFont.load_default(depth / 4)
    draw.rectangle((0, 0, width - 1, depth - 1), outline=30, width=2)
    for tick in range(2, int(width / step)):
        length = depth * (0.5 if tick % 10 == 0 else 0.36 if tick % 5 == 0 else 0.24)
        draw.line((tick * step, 0, tick * step, length), fill=25, width=max(1, width // 600))
        if tick % 10 == 0:
            draw.text((tick * step, depth * 0.58), str(tick // 10), fill=25, font=font, anchor="ma")
    return _between(np.full((depth, width), _tone(grey), np.uint8), grey, np.asarray(strip))


def colour_chart(grey: Grey, rng: np.random.Generator) -> Grey:
    """A labelled card of patches, as it looks in grey, below the page."""
    width = grey.shape[1]
    depth, side = width // 7, width // 18
    card = Image.new("L", (width, depth), _tone(grey))
    draw, font = ImageDraw.Draw(card), ImageFont.load_default(side / 4)
    draw.rectangle((2 * side, 0, 15.2 * side, depth), fill=35)
    for column in range(2, 15):
        draw.text(((column + 0.2) * side, side / 10), f"No {column}", fill=240, font=font)
        for row in (0.5, 1.5):
            corners = (column + 0.15) * side, row * side, (column + 1) * side, (row + 0.85) * side
            draw.rectangle(corners, fill=int(rng.integers(40, 255)))
    return _between(np.full((depth, width), _tone(grey), np.uint8), grey, np.asarray(card))


def stamp(grey: Grey, rng: np.random.Generator) -> Grey:
    """A round library stamp, below the writing."""
    width = grey.shape[1]
    depth = width // 6
    mark = Image.new("L", (width, depth), 255)
    draw, tone = ImageDraw.Draw(mark), int(rng.integers(50, 110))
    centre = rng.uniform(0.15, 0.85) * width, depth / 2
    for radius in (0.46, 0.4):
        draw.circle(centre, radius * depth, outline=tone, width=max(2, width // 400))
    font = ImageFont.load_default(depth / 8)
    draw.text(centre, "COUNTY\nRECORD\nOFFICE", fill=tone, font=font, anchor="mm", align="center")
    turned = mark.rotate(rng.uniform(-30, 30), Image.Resampling.BILINEAR, center=centre, fillcolor=255)
    paper = np.full((depth, width), _tone(grey), np.uint8)
    return _between(paper, grey, _overlay(paper, np.asarray(turned)))


def machine_print(grey: Grey, rng: np.random.Generator) -> Grey:
    """A printed paragraph above the page and another below it."""
    width = grey.shape[1]
    font = ImageFont.load_default(width / rng.uniform(38, 52))
    paper = np.full((width // 6, width), _tone(grey), np.uint8)
    return _between(print_on(paper, font, rng), grey, print_on(paper, font, rng))


def printed_form(grey: Grey, rng: np.random.Generator) -> Grey:
    """A form: printed instructions, and the page inside a ruled box."""
    form = machine_print(grey, rng)
    inset, top = grey.shape[1] // 100, (len(form) - len(grey)) // 2
    cv2.rectangle(form, (inset, top), (grey.shape[1] - inset, top + len(grey)), (40,), max(1, inset // 5))
    return form


def print_on(paper: Grey, font: Font, rng: np.random.Generator, *, capitals: bool = False) -> Grey:
    """Fill `paper` with lines of machine print."""
    height, width = paper.shape
    sheet = Image.fromarray(paper)
    draw, words = ImageDraw.Draw(sheet), endless_words(rng)
    pitch = int(font.getbbox("Hg")[3] * rng.uniform(1.15, 1.5)) + 1
    for top in range(pitch // 2, height - pitch, pitch):
        left = width / 20
        while (
            left + (length := font.getlength(word := next(words).upper() if capitals else next(words))) < 0.96 * width
        ):
            draw.text((left, top), word, fill=30, font=font)
            left += length + font.getlength(" ")
    return np.array(sheet)


DAMAGE: tuple[Callable[[Grey, np.random.Generator], Grey], ...] = (
    uneven_light,
    stains,
    show_through,
    grain,
    negative,
    black_border,
    ruled_lines,
    squared_paper,
    ruler,
    colour_chart,
    stamp,
    machine_print,
    printed_form,
)
"""Every kind of damage."""


def _ruling(grey: Grey, rng: np.random.Generator, *, squared: bool) -> Grey:
    height, width = grey.shape
    lines = np.full_like(grey, 255)
    pitch, tilt, tone = width / rng.uniform(18, 30), rng.uniform(-0.01, 0.01), int(rng.integers(70, 150))
    ends = [(0, y, width, y + tilt * width) for y in np.arange(pitch / 2, height, pitch)]
    ends += [(x, 0, x - tilt * height, height) for x in np.arange(0.6 * pitch, width, pitch if squared else width)]
    segments = np.rint(np.array(ends) * 16).astype(np.int32).reshape(-1, 2, 2)
    cv2.polylines(lines, list(segments), False, (tone,), max(1, width // 1000), cv2.LINE_AA, 4)
    return _overlay(grey, lines)


def _overlay(grey: Grey, layer: NDArray[np.generic]) -> Grey:
    """Darken `grey` by a layer in which 255 is clear."""
    return np.asarray(cv2.multiply(grey, layer.astype(np.uint8), scale=1 / 255), np.uint8)


def _between(above: Grey, grey: Grey, below: Grey) -> Grey:
    return np.vstack([above, grey, below])


def _tone(grey: Grey) -> int:
    return int(np.median(grey[::4, ::4]))
