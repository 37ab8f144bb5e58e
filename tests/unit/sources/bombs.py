"""Small sources that would unpack or nest without end, and a way to gather one under caps on memory and time."""

import io
import resource
import struct
import subprocess
import sys
import time
import zipfile
import zlib
from functools import partial

import openpyxl

from tests.unit.reading.masters import ROOT, status
from tests.unit.sources.samples import fetched, page_xml, zipped
from whosehand.errors import UnusableInput
from whosehand.sources.gather import gather

SPARE_BYTES = 100_000_000
CPU_SECONDS = 2
SHEET = "xl/worksheets/sheet1.xml"


def swollen(name, mebibytes, declared=None, others=None):
    """A ZIP file whose last member really unpacks to so many MiB of spaces, whatever size it declares."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    members = {key: data for key, data in (others or {}).items() if key != name}
    data = bytearray(zipped(others=members | {name: block * mebibytes + packer.flush()}, method=zipfile.ZIP_STORED))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<H", data, entry + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, entry + 24, declared or mebibytes * 2**20)
    return bytes(data)


def workbook_parts():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["file"])
    book.save(data)
    with zipfile.ZipFile(data) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


def nested(depth):
    return "<a>" * depth + "</a>" * depth


def multiplying_entities():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return f'<!DOCTYPE alto [<!ENTITY e0 "ha">{entities}]><alto a="&e10;"/>'.encode()


BOMBS = {
    "scan.zip": (partial(swollen, "1.png", 3000), "limit is 1,024 MiB or 200 times"),
    "understated.zip": (partial(swollen, "1.png", 3000, declared=10), "damaged"),
    "layout.zip": (partial(swollen, "1.xml", 900), "limit of 128 MiB"),
    "sheet.xlsx": (lambda: swollen(SHEET, 900, others=workbook_parts()), "limit of 128 MiB"),
    "understated.xlsx": (lambda: swollen("xl/styles.xml", 900, 10, workbook_parts()), "cannot be read as a workbook"),
    "deep.xlsx": (lambda: zipped(others=workbook_parts() | {SHEET: nested(2_000_000)}), "limit of 256 levels"),
    "deep.xml": (lambda: page_xml(nested(2_000_000)).encode(), "limit of 256 levels"),
    "wide.xml": (lambda: page_xml("<a/>" * 5_000_000).encode(), "limit of 5,000,000 XML tags"),
    "entities.xml": (multiplying_entities, "entit"),
    "deep.json": (lambda: b"[" * 2_000_000, "manifest"),
}
"""For each file's name, how to make it and the words that its refusal must contain."""


def refusal(path):
    """What a new process says to a source. The system ends it if it takes more than `SPARE_BYTES` or `CPU_SECONDS`."""
    run = subprocess.run([sys.executable, "-m", __name__, path], cwd=ROOT, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, ""), run.stderr
    return run.stdout


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + SPARE_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 1 + CPU_SECONDS,) * 2)
    try:
        with gather(sys.argv[1:]) as gathered:
            for found in gathered.found:
                fetched(found)
    except UnusableInput as error:
        print(error, repr(error.__cause__))
