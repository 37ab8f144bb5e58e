"""Small synthetic scans in every format, built in memory."""

import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from whosehand.reading.scans import open_scan


def page(seed=0, width=321, height=243):
    """A grey page of scribbles on white, with a black block at the top left so that a wrong turn shows."""
    rng = np.random.default_rng(seed)
    pixels = np.full((height, width), 255, np.uint8)
    for _ in range(60):
        stroke = rng.uniform(0, (width, height)) + rng.normal(0, min(width, height) / 30, (5, 2)).cumsum(axis=0)
        cv2.polylines(pixels, [stroke.astype(np.int32)], False, 40, max(2, width // 300), cv2.LINE_AA)
    pixels[: height // 10, : width // 5] = 0
    return pixels


def rgb(grey):
    return np.dstack([grey] * 3)


def deep(pixels, bits=16):
    return (pixels * ((2**bits - 1) / 255)).round().astype(np.uint16)


def saved(pixels, format, mode=None, **options):
    image, out = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(out, format, **options)
    return out.getvalue()


def heic(*pages, **options):
    file, out = pillow_heif.HeifFile(), io.BytesIO()
    for pixels in pages:
        file.add_from_pillow(Image.fromarray(pixels))
    file.save(out, quality=95, enc_params={"preset": "ultrafast"}, **options)
    return out.getvalue()


def tiff(pixels, **options):
    return tiff_of((pixels, options))


def tiff_of(*frames, **file_options):
    """A TIFF of (pixels, options) frames."""
    out = io.BytesIO()
    with tifffile.TiffWriter(out, **file_options) as writer:
        for pixels, options in frames:
            writer.write(pixels, metadata=None, **options)
    return out.getvalue()


def png_header(width, height, colour_type=0):
    """A PNG that declares a size and holds almost nothing."""
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, colour_type, 0, 0, 0), b"IDAT\0\0", b"IEND")
    body = b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + body


def pdf_image(pixels, data=None, filter="FlateDecode"):
    """An image object: `pixels` deflated, or `data` under the size of `pixels`."""
    height, width = pixels.shape[:2]
    space = "DeviceRGB" if pixels.ndim == 3 else "DeviceGray"
    entries = f"/Subtype/Image/Width {width}/Height {height}/BitsPerComponent 8/ColorSpace/{space}/Filter/{filter}"
    return pdf_stream(entries, zlib.compress(pixels.tobytes(), 1) if data is None else data)


def pdf_stream(entries, data):
    return f"<<{entries}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"


def pdf_page(*images, paper=(595.3, 450.6), paint=None, entries=""):
    """A page for `pdf`. Its images are named /I0, /I1...; unless `paint` says otherwise, the first fills the paper."""
    return images, paint or "{} 0 0 {} 0 0 cm /I0 Do".format(*paper), "/MediaBox[0 0 {} {}]".format(*paper) + entries


def pdf(*pages, trailer=""):
    objects, kids = [b"<</Type/Catalog/Pages 2 0 R>>", None], []
    for images, paint, entries in pages:
        names = "".join(f"/I{n} {len(objects) + 1 + n} 0 R" for n in range(len(images)))
        objects += [*images, pdf_stream("", paint.encode())]
        resources = f"/Resources<</XObject<<{names}>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects)} 0 R{resources}{entries}>>".encode())
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<</Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}>>".encode()
    out, index = io.BytesIO(), [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"]
    out.write(b"%PDF-1.7\n")
    for number, body in enumerate(objects, 1):
        index.append(f"{out.tell():010} 00000 n \n")
        out.write(b"%d 0 obj\n%s\nendobj\n" % (number, body))
    index.append(f"trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{out.tell()}\n%%EOF\n")
    return out.getvalue() + "".join(index).encode()


def read(data, page=1, region=None, **options):
    with open_scan(io.BytesIO(data)) as scan:
        return scan.read(page, region, **options)


def read_all(data):
    with open_scan(io.BytesIO(data)) as scan:
        return [scan.read(number + 1).pixels for number in range(scan.page_count)]


def difference(first, second):
    """The mean difference in tone between two pictures of one shape."""
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()
