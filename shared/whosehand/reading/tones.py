"""Brings samples of any depth and colour model to 8-bit grey or RGB, a band of rows at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from whosehand.reading.geometry import Pixels, Size

Samples = NDArray[Any]
"""HxW or HxWxC, of uint8, uint16 or float32."""

_BAND_PIXELS = 9_000_000
_PLANE_BYTES = 128_000_000  # a window larger than this is narrowed band by band, and never held whole

# Scanners put 8, 10, 12 or 14 bits into 16 without saying so. For each white, the brightest sample taken to mean it:
# lossy and reduced decoding overshoot, and a true 16-bit page is never so dark as to reach only the lower ones.
_WHITES = {255: 400, 1023: 1600, 4095: 6400, 16383: 16383, 65535: 65535}
_FLOAT_WHITES = {1: 1.6} | _WHITES


def band_rows(top: int, bottom: int, width: int) -> Iterator[tuple[int, int]]:
    """Cut the rows from `top` to `bottom` into bands that are cheap to copy."""
    step = max(1, _BAND_PIXELS // width)
    return ((start, min(start + step, bottom)) for start in range(top, bottom, step))


def white_of(samples: Samples) -> float:
    return 1.0 if samples.dtype.kind == "f" else int(np.iinfo(samples.dtype).max)


def flattened(samples: Samples, colour: bool, *, premultiplied: bool = False) -> Samples:
    """Lay grey or RGB samples, with or without alpha after them, on white: HxW, or HxWx3 if colour is kept."""
    samples = np.atleast_3d(samples)
    channels = samples.shape[2]
    if channels < 3:
        tones = samples[..., 0]
    elif colour:
        tones = samples[..., :3]
    else:
        tones = cv2.cvtColor(samples, cv2.COLOR_RGB2GRAY if channels == 3 else cv2.COLOR_RGBA2GRAY)
    if channels in (1, 3):
        return tones
    white = white_of(samples)
    alpha = samples[..., -1] if tones.ndim == 2 else np.repeat(samples[..., -1:], 3, axis=2)
    if not premultiplied:
        tones = cv2.multiply(tones, alpha, scale=1 / white)
    return cv2.add(tones, white - alpha)


def assembled(bands: Iterable[Samples], height: int, size: Size) -> Samples:
    """Join successive flattened bands, `height` rows in all, into one array of `size`."""
    plane: Samples | None = None
    filled = 0
    for band in bands:
        if band[0].nbytes * height > _PLANE_BYTES:
            band = resized(band, Size(size.width, len(band)))
        if len(band) == height:
            plane = band
        else:
            plane = np.empty((height, *band.shape[1:]), band.dtype) if plane is None else plane
            plane[filled : filled + len(band)] = band
        filled += len(band)
    if plane is None or filled != height:
        raise ValueError("rows are missing")
    return resized(plane, size)


def resized(samples: Samples, size: Size) -> Samples:
    if samples.shape[1::-1] == size:
        return samples
    enlarging = size.width > samples.shape[1]
    return cv2.resize(samples, size, interpolation=cv2.INTER_LINEAR if enlarging else cv2.INTER_AREA)


def eight_bit(samples: Samples) -> Pixels:
    """Convert samples to uint8. White is the top of the smallest usual depth that holds the brightest of them."""
    if samples.dtype == np.uint8:
        return samples
    peak = float(samples.max())
    whites = _FLOAT_WHITES if samples.dtype.kind == "f" else _WHITES
    white = next((white for white, brightest in whites.items() if peak <= brightest), peak)
    return np.asarray(cv2.convertScaleAbs(samples, alpha=255 / white), np.uint8)
