"""The peak memory of a pool worker on a 50-megapixel colour scan: python -m tests.benchmarks.worker_memory

The scan is synthetic: full of small writing, on tinted and grainy paper. Each figure is that of a new worker, from its
start to the end of its job. It needs Linux.
"""

import re
import tempfile
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import psutil

from tests.benchmarks.reading import WORKER_BYTES, tinted
from tests.pages import lay_out, page
from tests.unit.reading.files import saved, tiff
from whosehand import Archive, Options

WIDTH, HEIGHT = 6000, 8400
FORMS = {
    "JPEG": lambda colour: saved(colour, "JPEG", quality=92),
    "PNG": lambda colour: imagecodecs.png_encode(colour, level=1),
    "48-bit TIFF": lambda colour: tiff(colour * np.uint16(257)),
}


def master():
    column = np.vstack([page(1, seed) for seed in range(10, 14)])
    grey = cv2.resize(np.hstack([column, column]), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return cv2.subtract(tinted(grey), np.random.default_rng(0).integers(0, 12, (HEIGHT, WIDTH, 3), np.uint8))


def peak_bytes(kind, scan, known, method):
    with Archive(workers=1) as archive:
        rows = archive.results(
            archive.submit(kind, scan, known if kind == "identify" else None, Options(method=method))
        )
        assert not {"failed", "too_little_writing"} & set(rows.job.account), rows
        (worker,) = psutil.Process().children()
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1]) * 1024


def main():
    colour = master()
    with tempfile.TemporaryDirectory() as folder:
        known, scan = lay_out(Path(folder)) / "known", Path(folder, "scan")
        for form, encode in FORMS.items():
            scan.write_bytes(encode(colour))
            jobs = [("identify", "strokes")]
            if form == "JPEG":
                jobs += [("changes", "strokes"), ("identify", "patterns"), ("add", "words")]
            for kind, method in jobs:
                share = peak_bytes(kind, scan, known, method) / WORKER_BYTES
                print(f"{form} of {scan.stat().st_size / 1e6:.0f} MB, {kind} by {method}: {share:.2f} of 1 GB")


if __name__ == "__main__":
    main()
