"""Time and memory of reading scans: python -m tests.benchmarks.reading [ordinary] [volumes] [masters] [refusals]

All pages are synthetic. Times are CPU times on one thread. Memory is the peak of a whole process, and needs Linux.
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from tests.unit.reading.files import page, pdf, pdf_image, pdf_page, read, saved, tiff
from tests.unit.reading.masters import measure, oversized, write_sparse_tiff, write_volume

WORKER_BYTES = 10**9
DETAIL = {"x": 1000, "y": 1000, "width": 3000, "height": 2000}


def tinted(grey):
    return np.dstack([grey, cv2.convertScaleAbs(grey, alpha=0.95), cv2.convertScaleAbs(grey, alpha=0.8)])


def bare(data):
    image = Image.open(io.BytesIO(data))
    image.draft("L", None)
    return np.array(image if image.mode == "L" else image.convert("L"))


def least_seconds(step, data):
    times = []
    for _ in range(7):
        start = time.process_time()
        step(data)
        times.append(time.process_time() - start)
    return min(times)


def ordinary(_):
    grey = cv2.subtract(page(0, 2000, 2800), np.random.default_rng(0).integers(0, 12, (2800, 2000), np.uint8))
    scans = {"colour JPEG": saved(tinted(grey), "JPEG", quality=85), "grey PNG": saved(grey, "PNG", compress_level=1)}
    for name, data in scans.items():
        ours, theirs = least_seconds(read, data), least_seconds(bare, data)
        print(f"{name}: {ours * 1000:.0f} ms, {ours / theirs:.2f} x the bare decoder")


def volumes(path):
    for format in ("PDF", "TIFF"):
        runs = {}
        for pages in (1, 50, 500):
            write_volume(path, format, pages, (900, 1200))
            runs[pages] = measure(path)
            assert (runs[pages]["pages"], runs[pages]["reason"]) == (pages, None)
        print(
            f"{format}, 500 pages, {path.stat().st_size / 1e6:.0f} MB: {runs[500]['peak'] / runs[1]['peak']:.2f} x the "
            f"memory of 1 page, {runs[500]['seconds'] / runs[50]['seconds']:.1f} x the time of 50"
        )


def masters(path):
    colour = tinted(page(0, 6000, 8400))
    deep = colour * np.uint16(257)
    writers = {
        "JPEG": lambda: saved(colour, "JPEG"),
        "progressive JPEG": lambda: saved(colour, "JPEG", progressive=True, subsampling=0),
        "PNG": lambda: imagecodecs.png_encode(colour, level=1),
        "48-bit PNG": lambda: imagecodecs.png_encode(deep, level=1),
        "48-bit TIFF": lambda: tiff(deep),
        "48-bit TIFF, one deflated strip": lambda: tiff(deep, compression="zlib", rowsperstrip=8400),
        "WebP": lambda: imagecodecs.webp_encode(colour, level=80, lossless=False, method=0),
        "JPEG 2000": lambda: imagecodecs.jpeg2k_encode(colour, level=0),
        "48-bit JPEG 2000": lambda: imagecodecs.jpeg2k_encode(deep, level=0),
        "PDF": lambda: pdf(pdf_page(pdf_image(colour, saved(colour, "JPEG"), "DCTDecode"), paper=(600, 840))),
    }
    for name, write in writers.items():
        path.write_bytes(write())
        report_master(f"50-megapixel {name}", path)
    write_sparse_tiff(path, (15_000, 11_200, 3), np.uint16)
    report_master("1 GB TIFF", path)


def report_master(name, path):
    whole, detail = measure(path), measure(path, region=DETAIL, colour=True)
    assert whole["reason"] is detail["reason"] is None, (whole, detail)
    print(
        f"{name}: {whole['seconds']:.1f} s, {whole['peak'] / WORKER_BYTES:.2f} of 1 GB; "
        f"a region in colour: {detail['seconds']:.1f} s, {detail['peak'] / WORKER_BYTES:.2f} of 1 GB"
    )


def refusals(path):
    for name, (data, words) in oversized().items():
        path.write_bytes(data)
        run = measure(path, cap=100_000_000)
        assert words in run["reason"]
        print(f"{name}: refused in {run['seconds'] * 1000:.0f} ms, with 100 MB to spare")


def main():
    cv2.setNumThreads(1)
    parts = {part.__name__: part for part in (ordinary, volumes, masters, refusals)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder) / "scan")


if __name__ == "__main__":
    main()
