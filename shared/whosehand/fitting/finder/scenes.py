"""Random crops of labelled sheets, with other text pasted in and with the damage that real scans have."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.fitting.finder import clutter
from whosehand.fitting.finder.sheets import UNKNOWN, Grey, Sheet
from whosehand.fitting.lettering import smooth_noise
from whosehand.ink.networks import HANDWRITING, OTHER, PRINT, relief

SIDE = 192

_TEXT = {"corpus": 27, "cursive": 16, "copiste": 10, "drawn": 4, "font hand": 9, "print": 17, "font print": 12}
_ANY = _TEXT | {"clutter": 6}
_BEHIND = {"corpus": 3, "cursive": 3, "copiste": 1, "drawn": 1, "print": 1}


@dataclass
class Scene:
    """A square crop. `grey` runs from 0 to 255, and `pitches` gives the pitch of the text at each pixel."""

    grey: NDArray[np.float32]
    labels: Grey
    pitches: NDArray[np.float32]
    mirrored: bool = False
    """If so, it stands for a script in which nobody can tell up from down."""

    @property
    def text(self) -> NDArray[np.bool_]:
        return (self.labels == HANDWRITING) | (self.labels == PRINT)


class Scenes:
    """Draws upright scenes. Each document of a group is as likely as any other."""

    def __init__(self, sheets: Sequence[Sheet], rng: np.random.Generator) -> None:
        self.rng = rng
        documents: dict[str, dict[str, list[Sheet]]] = defaultdict(lambda: defaultdict(list))
        for sheet in sheets:
            documents[sheet.group][sheet.document].append(sheet)
        self._groups = {group: list(each.values()) for group, each in documents.items()}

    def sheet(self, shares: Mapping[str, int] = _ANY) -> Sheet:
        weights = np.cumsum(list(shares.values()))
        documents = self._groups[list(shares)[np.searchsorted(weights, self.rng.random() * weights[-1])]]
        sheets = documents[self.rng.integers(len(documents))]
        return sheets[self.rng.integers(len(sheets))]

    def draw(self, sheet: Sheet, pitch: float, on_text: float) -> tuple[NDArray[np.float32], Scene]:
        """A network's input and its scene, at `pitch`. `on_text` is the chance that it is centred on the text."""
        rng = self.rng
        scene = self._crop(sheet, pitch, rng.random() < on_text)
        if rng.random() < 0.06:
            _rub_out(scene, np.s_[:, :], pitch)
        for _ in range(rng.choice(3, p=[0.6, 0.28, 0.12])):
            self._paste_text(scene, pitch)
        if rng.random() < 0.2:
            scene.grey += (np.percentile(scene.grey[::6, ::6], 80) - scene.grey) * rng.uniform(0.3, 0.75)
        elif rng.random() < 0.12:
            scene = Scene(scene.grey[:, ::-1].copy(), scene.labels[:, ::-1], scene.pitches[:, ::-1], mirrored=True)
        if rng.random() < (0.15 if scene.text.any() else 0.5):
            self._show_through(scene, pitch)
        for mark, chance in ((clutter.ruling, 0.15), (clutter.mould, 0.1)):
            if rng.random() < chance:
                scene.grey *= 1 - mark(scene.grey.shape, pitch, rng)
        return self._scanned(scene, pitch), scene

    def _crop(self, sheet: Sheet, pitch: float, on_text: bool) -> Scene:
        rng, zoom = self.rng, pitch / sheet.pitch
        points = sheet.text if on_text else sheet.marks
        if len(points) and (on_text or rng.random() < 0.7):
            centre = points[rng.integers(len(points))] + rng.uniform(-0.3, 0.3, 2) * SIDE / zoom
        else:
            centre = rng.random(2) * sheet.levels[0].shape[::-1]
        angle, slant, stretch = rng.normal(0, [0.04 if rng.random() < 0.9 else 0.2, 0.04, 0.1])
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        back = turn @ [[1, slant], [0, np.exp(stretch)]] / zoom
        back = np.column_stack([back, centre + 0.5 - back.sum(axis=1) * SIDE / 2])

        def warped(image: Grey, level: int, flags: int, border: int) -> Grey:
            matrix = back / 2**level - [[0, 0, 0.5], [0, 0, 0.5]]
            flags |= cv2.WARP_INVERSE_MAP
            return np.asarray(cv2.warpAffine(image, matrix, (SIDE, SIDE), None, flags, border, (UNKNOWN,)), np.uint8)

        level = int(np.clip(0.25 - np.log2(zoom), 0, len(sheet.levels) - 1))
        grey = warped(sheet.levels[level], level, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE).astype(np.float32)
        labels = warped(sheet.labels, 1, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
        return Scene(grey, labels, np.full_like(grey, pitch))

    def _text_alone(self, sheet: Sheet, pitch: float) -> tuple[clutter.Shade, Scene]:
        """The ink of a crop without its paper, scaled so that a dark stroke is about 1."""
        scene = self._crop(sheet, pitch, on_text=True)
        shade = (1 - scene.grey / (_paper(scene.grey, pitch) + 1)) * scene.text
        dark = np.percentile(shade[::3, ::3], 99.5) + 0.03
        return np.clip(shade / dark - 0.12, 0, 1).astype(np.float32), scene

    def _paste_text(self, scene: Scene, pitch: float) -> None:
        """A note, a heading or a field of a form: a few words or lines of other text, as dark as ink or pale."""
        rng = self.rng
        pitch = max(1.5, pitch * np.exp(rng.normal(0, 0.3)))
        shade, other = self._text_alone(self.sheet(_TEXT), pitch)
        height, width = np.minimum(pitch * rng.uniform([3.5, 8], [14, 50]), SIDE).astype(int)
        top, left = rng.integers([SIDE - height + 1, SIDE - width + 1])
        here = np.s_[top : top + height, left : left + width]
        there = np.s_[(SIDE - height) // 2 :, (SIDE - width) // 2 :]
        if scene.grey[here].mean() < 60 or (scene.labels[here] == UNKNOWN).mean() > 0.5:
            return
        _rub_out(scene, here, float(scene.pitches.max()))
        scene.grey[here] *= 1 - rng.uniform(0.22, 0.95) * shade[there][:height, :width]
        scene.labels[here] = (other.labels * other.text)[there][:height, :width]
        scene.pitches[here] = pitch

    def _show_through(self, scene: Scene, pitch: float) -> None:
        rng = self.rng
        shade = self._text_alone(self.sheet(_BEHIND), pitch * np.exp(rng.normal(0, 0.1)))[0][:, ::-1]
        blurred = cv2.GaussianBlur(shade, (0, 0), max(0.3, pitch * rng.uniform(0.04, 0.2)))
        patchy = np.clip(1 + rng.uniform(0, 0.4) * smooth_noise(shade.shape, 2 * pitch, rng), 0, 1.5)
        scene.grey *= 1 - rng.uniform(0.05, 0.35) * blurred * patchy

    def _scanned(self, scene: Scene, pitch: float) -> NDArray[np.float32]:
        """Change the focus, the tones and the noise, and now and then cut the scene down to a word or a line."""
        rng, grey = self.rng, scene.grey
        if rng.random() < 0.3:
            grey = np.asarray(cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.3, 0.4 + 0.1 * pitch)), np.float32)
        if rng.random() < 0.2 and scene.text.sum() > 500:  # a black-and-white scan, seen from some way off
            shade = 1 - grey / (_paper(grey, pitch) + 1)
            dark = np.percentile(shade[scene.text][::5], 97) + 0.02
            grey = 255 * (1 - np.clip(0.5 + (shade / dark - rng.uniform(0.35, 0.6)) * max(1.5, pitch / 2), 0, 1))
        else:
            grey = 255 * (np.maximum(grey, 0) / 255) ** np.exp(rng.normal(0, 0.3)) * rng.uniform(0.7, 1.15)
            grey += rng.standard_normal(grey.shape, np.float32) * rng.exponential(1.2)
        pixels = np.clip(grey, 0, 255).astype(np.uint8)
        if rng.random() < 0.15:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))]
            pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], cv2.IMREAD_GRAYSCALE), np.uint8)
        if rng.random() > 0.12:
            return relief(pixels)
        height, width = np.minimum(pitch * rng.uniform([3, 6], [9, 60]), SIDE).astype(int)
        cut = np.s_[(SIDE - height) // 2 : (SIDE + height) // 2, (SIDE - width) // 2 : (SIDE + width) // 2]
        image, labels = np.zeros((SIDE, SIDE), np.float32), np.full_like(scene.labels, UNKNOWN)
        image[cut], labels[cut] = relief(pixels[cut]), scene.labels[cut]
        scene.labels = labels
        return image


def _paper(grey: NDArray[np.float32], pitch: float) -> NDArray[np.float32]:
    side = int(1.3 * pitch + 2) | 1
    closed = cv2.morphologyEx(np.clip(grey, 0, 255).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    return np.asarray(cv2.boxFilter(closed, cv2.CV_32F, (side, side)), np.float32)


def _rub_out(scene: Scene, place: tuple[slice, slice], pitch: float) -> None:
    """Leave bare paper where there was text."""
    if scene.text[place].any():
        scene.grey[place] = _paper(scene.grey, 1.5 * pitch)[place]
        scene.labels[place] = OTHER
