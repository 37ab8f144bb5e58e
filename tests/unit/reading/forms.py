"""The ways in which one grey page can be stored: for each, a function from its pixels to a file."""

import cv2
import imagecodecs
import numpy as np

from tests.unit.reading.files import deep, heic, pdf, pdf_image, pdf_page, rgb, saved, tiff, tiff_of


def _ink_in_alpha(grey, channels):
    return np.dstack([np.zeros_like(grey)] * channels + [255 - grey])


def _pdf(grey, image):
    return pdf(pdf_page(image, paper=(grey.shape[1] * 0.24, grey.shape[0] * 0.24)))


def _transparent_paper(grey):
    return saved(np.where(grey == 255, 1, np.where(grey == 1, 0, grey)).astype(np.uint8), "PNG", transparency=1)


LOSSLESS = {
    "png": lambda g: saved(g, "PNG"),
    "png rgb": lambda g: saved(rgb(g), "PNG"),
    "png palette": lambda g: saved(g, "PNG", "P"),
    "png 16": lambda g: saved(deep(g), "PNG"),
    "png 12 in 16": lambda g: saved(deep(g, 12), "PNG"),
    "png 48": lambda g: imagecodecs.png_encode(deep(rgb(g))),
    "png 36 in 48": lambda g: imagecodecs.png_encode(deep(rgb(g), 12)),
    "png ink in alpha": lambda g: saved(_ink_in_alpha(g, 3), "PNG"),
    "png grey ink in alpha": lambda g: saved(_ink_in_alpha(g, 1), "PNG"),
    "png transparent paper": _transparent_paper,
    "png false dpi": lambda g: saved(g, "PNG", dpi=(1, 9600)),
    "bmp": lambda g: saved(rgb(g), "BMP"),
    "gif": lambda g: saved(g, "GIF"),
    "webp": lambda g: saved(g, "WEBP", lossless=True, method=0),
    "webp ink in alpha": lambda g: saved(_ink_in_alpha(g, 3), "WEBP", lossless=True, method=0),
    "jp2": lambda g: saved(g, "JPEG2000"),
    "jp2 codestream": lambda g: saved(g, "JPEG2000", no_jp2=True),
    "jp2 rgb tiled": lambda g: saved(rgb(g), "JPEG2000", tile_size=(128, 128)),
    "jp2 16": lambda g: saved(deep(g), "JPEG2000"),
    "jp2 12 in 16": lambda g: saved(deep(g, 12), "JPEG2000"),
    "jp2 48": lambda g: imagecodecs.jpeg2k_encode(deep(rgb(g)), level=0),
    "jp2 36 in 48": lambda g: imagecodecs.jpeg2k_encode(deep(rgb(g), 12), level=0),
    "jp2 36": lambda g: imagecodecs.jpeg2k_encode(deep(rgb(g), 12), level=0, bitspersample=12),
    "tiff": tiff,
    "tiff false dpi": lambda g: tiff(g, resolution=(1, 9600)),
    "tiff big": lambda g: tiff_of((g, {}), bigtiff=True),
    "tiff lzw": lambda g: saved(g, "TIFF", compression="tiff_lzw"),
    "tiff packbits": lambda g: saved(rgb(g), "TIFF", compression="packbits"),
    "tiff deflate predictor": lambda g: tiff(g, compression="zlib", predictor=True, rowsperstrip=7),
    "tiff tiled": lambda g: tiff(rgb(g), tile=(64, 48), compression="lzw"),
    "tiff planes": lambda g: tiff(np.stack([g] * 3), photometric="rgb", planarconfig="separate"),
    "tiff planes tiled": lambda g: tiff(np.stack([g] * 3), photometric="rgb", planarconfig="separate", tile=(64, 64)),
    "tiff palette": lambda g: tiff(255 - g, colormap=np.stack([deep(np.arange(255, -1, -1))] * 3)),
    "tiff cmyk": lambda g: saved(g, "TIFF", "CMYK"),
    "tiff ycbcr": lambda g: saved(g, "TIFF", "YCbCr"),
    "tiff 12": lambda g: tiff(deep(g, 12), bitspersample=12),
    "tiff 16": lambda g: tiff(deep(g)),
    "tiff 16 big-endian": lambda g: tiff_of((deep(g), {}), byteorder=">"),
    "tiff 10 in 16": lambda g: tiff(deep(g, 10)),
    "tiff 12 in 16": lambda g: tiff(deep(g, 12)),
    "tiff 14 in 16": lambda g: tiff(deep(g, 14)),
    "tiff 48": lambda g: tiff(deep(rgb(g)), compression="lzw"),
    "tiff float": lambda g: tiff((g / 255).astype(np.float32)),
    "tiff min-is-white": lambda g: tiff(255 - g, photometric="miniswhite"),
    "tiff min-is-white 16": lambda g: tiff(deep(255 - g), photometric="miniswhite"),
    "tiff min-is-white 12 in 16": lambda g: tiff(deep(255 - g, 12), photometric="miniswhite"),
    "tiff ink in alpha": lambda g: saved(_ink_in_alpha(g, 1), "TIFF"),
    "tiff ink in alpha by OpenCV": lambda g: cv2.imencode(".tif", _ink_in_alpha(g, 3))[1].tobytes(),
    "tiff premultiplied 16": lambda g: tiff(deep(_ink_in_alpha(g, 3)), photometric="rgb", extrasamples=["assocalpha"]),
    "pdf": lambda g: _pdf(g, pdf_image(g)),
    "pdf rgb": lambda g: _pdf(g, pdf_image(rgb(g))),
    "pdf jp2": lambda g: _pdf(g, pdf_image(g, saved(g, "JPEG2000"), "JPXDecode")),
}

LOSSY = {
    "jpeg": lambda g: saved(g, "JPEG", quality=95),
    "jpeg rgb progressive": lambda g: saved(rgb(g), "JPEG", quality=95, progressive=True),
    "jpeg cmyk": lambda g: saved(g, "JPEG", "CMYK", quality=95),
    "webp lossy": lambda g: saved(g, "WEBP", quality=95, method=0),
    "heic": lambda g: heic(rgb(g)),
    "heic grey": heic,
    "avif": lambda g: saved(rgb(g), "AVIF", quality=95, speed=10),
    "tiff 4": lambda g: tiff((g / 17).round().astype(np.uint8), bitspersample=4),
    "tiff jpeg": lambda g: saved(rgb(g), "TIFF", compression="jpeg", quality=95),
    "tiff jpeg tiled": lambda g: tiff(rgb(g), compression="jpeg", tile=(64, 64), compressionargs={"level": 95}),
    "pdf jpeg": lambda g: _pdf(g, pdf_image(g, saved(g, "JPEG", quality=95), "DCTDecode")),
}

BILEVEL = {
    "tiff g4": lambda g: saved(g > 127, "TIFF", compression="group4"),
    "tiff g3": lambda g: saved(g > 127, "TIFF", compression="group3"),
    "tiff g4 min-is-white": lambda g: saved(g > 127, "TIFF", compression="group4", tiffinfo={262: 0}),
    "tiff 1": lambda g: tiff(g <= 127, photometric="miniswhite"),
    "png 1": lambda g: saved(g > 127, "PNG"),
    "pdf g4": lambda g: saved(g > 127, "PDF", resolution=300),
}

FORMS = LOSSLESS | LOSSY | BILEVEL
