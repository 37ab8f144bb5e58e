"""Decodes a window of one TIFF frame from only the strips or tiles that it touches."""

import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TIFF

from whosehand.reading import limits, tones
from whosehand.reading.geometry import Pixels, Size, Window

Frame = Any
"""A `tifffile.TiffPage`, which may be a page, a thumbnail or a level of a pyramid."""

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_ALPHA = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_UNUSED_BITS = 65535 - 4095  # what 12 bits stored in 16 leave over


def frame_size(frame: Frame) -> Size:
    return Size(frame.imagewidth, frame.imagelength)


def decode_frame(frame: Frame, window: Window, size: Size, colour: bool) -> Pixels:
    limits.check_size(*frame_size(frame))
    bands = _plain_bands(frame, window) if is_plain(frame) else _segment_bands(frame, window)
    samples = tones.assembled((_flattened(frame, band, colour) for band in bands), window.size.height, size)
    if frame.photometric == PHOTOMETRIC.MINISWHITE and frame.bitspersample == 16 and samples.min() >= _UNUSED_BITS:
        samples = samples - _UNUSED_BITS
    return tones.eight_bit(samples)


def is_plain(frame: Frame) -> bool:
    """Tell whether any row can be read straight from the file. Masters are often one such strip of a gigabyte."""
    return bool(frame.is_final and not frame.is_tiled and frame.bitspersample in (8, 16, 32, 64))


def _plain_bands(frame: Frame, window: Window) -> Iterator[tones.Samples]:
    planes, _, height, width, channels = frame.shaped
    file, dtype = frame.parent.filehandle, frame.dtype.newbyteorder(frame.parent.byteorder)
    for top, bottom in tones.band_rows(window.top, window.bottom, width * frame.samplesperpixel):
        parts = []
        for plane in range(planes):
            file.seek(frame.dataoffsets[0] + (plane * height + top) * width * channels * dtype.itemsize)
            rows = np.frombuffer(file.read((bottom - top) * width * channels * dtype.itemsize), dtype)
            rows = rows.reshape(bottom - top, width, channels)[:, window.left : window.right]
            parts.append(rows.astype(frame.dtype, copy=False))
        yield _joined(parts, axis=2)


def _segment_bands(frame: Frame, window: Window) -> Iterator[tones.Samples]:
    if isinstance(frame.compression, COMPRESSION) and frame.compression not in TIFF.DECOMPRESSORS:
        raise NotImplementedError(f"{frame.compression.name} compression")
    width, height = frame_size(frame)
    tall, wide = (frame.tilelength, frame.tilewidth) if frame.is_tiled else (frame.rowsperstrip, width)
    down, across = math.ceil(height / tall), math.ceil(width / wide)
    planes = frame.samplesperpixel if frame.planarconfig == PLANARCONFIG.SEPARATE else 1
    columns = range(window.left // wide, math.ceil(window.right / wide))
    limits.check_decoded(tall * wide * len(columns) * frame.samplesperpixel * frame.dtype.itemsize)
    left = window.left - columns.start * wide
    for row in range(window.top // tall, math.ceil(window.bottom / tall)):
        starts = ((plane * down + row) * across for plane in range(planes))
        band = _joined([_joined([_segment(frame, start + c) for c in columns], axis=1) for start in starts], axis=2)
        first, last = max(window.top - row * tall, 0), min(window.bottom - row * tall, tall)
        for top, bottom in tones.band_rows(first, last, window.size.width):
            yield band[top:bottom, left : left + window.size.width]


def _segment(frame: Frame, index: int) -> tones.Samples:
    """Decode one strip or tile, as HxWxC."""
    file, length = frame.parent.filehandle, frame.databytecounts[index]
    if not length:
        raise ValueError("a strip or tile is missing")
    limits.check_decoded(length)
    file.seek(frame.dataoffsets[index])
    data = file.read(length)  # before any tag is looked up, which may move the file
    samples, (_, _, top, left, _), _ = frame.decode(data, index, jpegtables=frame.jpegtables)
    return samples[0, : frame.imagelength - top, : frame.imagewidth - left]  # only some writers pad the last tiles


def _joined(parts: list[tones.Samples], axis: int) -> tones.Samples:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def _flattened(frame: Frame, band: tones.Samples, colour: bool) -> tones.Samples:
    """Convert stored samples, HxWxC, to grey or RGB on white."""
    if frame.photometric == PHOTOMETRIC.PALETTE:
        return tones.flattened(tones.eight_bit(frame.colormap.T)[band[..., 0].astype(np.uint16)], colour)
    extras = frame.extrasamples
    first_extra = band.shape[2] - len(extras)
    alpha = next((first_extra + at for at, kind in enumerate(extras) if kind in _ALPHA), None)
    if frame.photometric == PHOTOMETRIC.RGB and band.shape[2] == 4 and not extras:
        alpha = 3  # OpenCV leaves it undeclared
    band = _full_range(band, frame.bitspersample)
    samples = _grey_or_rgb(frame, band)
    if alpha is not None:
        samples = np.dstack([samples, band[..., alpha]])
    return tones.flattened(samples, colour, premultiplied=EXTRASAMPLE.ASSOCALPHA in extras)


def _full_range(band: tones.Samples, bits: int) -> tones.Samples:
    if band.dtype == bool:
        return band * np.uint8(255)
    if band.dtype not in (np.uint8, np.uint16):
        return np.nan_to_num(band.astype(np.float32)).clip(0)
    if bits < band.dtype.itemsize * 8:
        return (band * np.float32(tones.white_of(band) / (2**bits - 1))).round().astype(band.dtype)
    return band


def _grey_or_rgb(frame: Frame, band: tones.Samples) -> tones.Samples:
    white = tones.white_of(band)
    match frame.photometric:
        case PHOTOMETRIC.MINISWHITE:
            return white - band[..., 0]
        case PHOTOMETRIC.RGB:
            return band[..., :3]
        case PHOTOMETRIC.YCBCR if frame.compression in _JPEG and frame.planarconfig == PLANARCONFIG.CONTIG:
            return band[..., :3]  # the JPEG decoder has converted it
        case PHOTOMETRIC.SEPARATED if band.shape[2] >= 4:
            black = np.repeat(band[..., 3:4], 3, axis=2)
            return cv2.multiply(white - band[..., :3], white - black, scale=1 / white)
        case _:  # grey, or a model whose first sample is the lightness
            return band[..., 0]
