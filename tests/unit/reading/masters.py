"""Large synthetic scans, and a way to read one in a process of its own under a cap on memory."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import tifffile

from tests.unit.reading.files import page, pdf, pdf_image, pdf_page, png_header, saved, tiff_of
from whosehand.errors import PageFailed
from whosehand.reading import limits
from whosehand.reading.scans import open_scan
from whosehand.records.entries import Region

ROOT = Path(__file__).parents[3]


def write_volume(path, format, pages, size):
    """A PDF or TIFF of grainy pages, each stored separately."""
    pixels = cv2.subtract(page(0, *size), np.random.default_rng(0).integers(0, 40, size[::-1], np.uint8))
    if format == "PDF":
        path.write_bytes(pdf(*[pdf_page(pdf_image(pixels, saved(pixels, "JPEG", quality=90), "DCTDecode"))] * pages))
        return
    with tifffile.TiffWriter(path) as writer:
        for _ in range(pages):
            writer.write(pixels, metadata=None)


def write_sparse_tiff(path, shape, dtype):
    """An uncompressed black master in one strip, which takes next to no room on disk."""
    tifffile.imwrite(path, shape=shape, dtype=dtype, photometric="rgb")


def _patched(data, marker, skip, value):
    at = data.index(marker) + skip
    return data[:at] + value + data[at + len(value) :]


def oversized():
    """Small files that declare something past a limit, each with the words that its refusal must contain."""
    dot, side = np.zeros((8, 8), np.uint8), (60_000).to_bytes(4, "big")
    vast = np.broadcast_to(np.uint8(0), (60_000, 60_000))
    wide_tiff = _patched(tiff_of((dot, {"compression": "zlib"}), byteorder=">"), b"\1\0\0\4\0\0\0\1", 8, side)
    pixels = "limit of 400 megapixels"
    return {
        "PNG pixels": (png_header(60_000, 60_000), pixels),
        "PNG side": (png_header(1_000_000, 1), "200,000 pixels a side"),
        "PNG decoded": (png_header(18_000, 18_000, colour_type=2), "limit of 640 MB"),
        "JPEG pixels": (_patched(saved(dot, "JPEG"), b"\xff\xc0", 5, side[2:] * 2), pixels),
        "JPEG progressive": (
            _patched(saved(dot, "JPEG", progressive=True), b"\xff\xc2", 5, (19_000).to_bytes(2, "big") * 2),
            "limit of 640 MB",
        ),
        "JPEG 2000 pixels": (_patched(saved(dot, "JPEG2000"), b"ihdr", 4, side * 2), pixels),
        "TIFF pixels": (_patched(wide_tiff, b"\1\1\0\4\0\0\0\1", 8, side), pixels),
        "PDF pixels": (pdf(pdf_page(pdf_image(vast, b""))), pixels),
        "PDF pages": (pdf(*[pdf_page()] * (limits.MAX_PAGES + 1)), "limit of 10,000"),
    }


def measure(path, *, cap=1_000_000_000, region=None, colour=False):
    """Read every page of `path` in a new process that may map only `cap` bytes more than it starts with."""
    arguments = json.dumps([str(path), cap, region, colour])
    run = subprocess.run([sys.executable, "-m", __name__, arguments], cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, ""), run.stderr
    return json.loads(run.stdout)


def status(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def _read_under_cap(path, cap, region, colour):
    import whosehand.reading.pdfs
    import whosehand.reading.tiffs  # noqa: F401  (loaded before the clock starts)

    cv2.setNumThreads(1)
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + cap,) * 2)
    start, pages, reason = time.process_time(), 0, None
    try:
        with Path(path).open("rb") as file, open_scan(file) as scan:
            for pages in range(1, scan.page_count + 1):
                scan.read(pages, region and Region(**region), colour=colour)
    except PageFailed as error:
        reason = str(error)
    return {"pages": pages, "reason": reason, "seconds": time.process_time() - start, "peak": status("VmHWM")}


if __name__ == "__main__":
    print(json.dumps(_read_under_cap(*json.loads(sys.argv[1]))))
