"""Tiny inputs, and short ways to look at what was gathered from them."""

import hashlib
import io
import zipfile
from pathlib import Path

from PIL import Image

from whosehand.sources.gather import gather


def png(width=8, height=6, shade=200):
    data = io.BytesIO()
    Image.new("L", (width, height), shade).save(data, "PNG")
    return data.getvalue()


def scan(name):
    """Bytes that start like a PNG and tell which file they belong to."""
    return b"\x89PNG\r\n\x1a\n" + name.encode()


def contents(*scans, others=None):
    files = {name: scan(name) for name in scans} | (others or {})
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def write(*scans, others=None):
    for name, data in contents(*scans, others=others).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def zipped(*scans, others=None, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as packed:
        for name, content in contents(*scans, others=others).items():
            packed.writestr(name, content)
    return data.getvalue()


def bag(folder, *scans, algorithm="sha256"):
    """The files of a valid bag, by path."""
    lines = [f"{hashlib.new(algorithm, scan(name)).hexdigest()}  data/{name}\n" for name in scans]
    return {
        f"{folder}/bagit.txt": "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n",
        f"{folder}/manifest-{algorithm}.txt": "".join(lines),
        **{f"{folder}/data/{name}": scan(name) for name in scans},
    }


def entries(*names, known=False):
    with gather(names, known=known) as gathered:
        return [found.entry for found in gathered.found]


def sources(*names):
    return [entry.source for entry in entries(*names)]


def writers(*names):
    return [entry.writer for entry in entries(*names, known=True)]


def left_out(*names, known=False):
    with gather(names, known=known) as gathered:
        return {file.source: file.reason for file in gathered.left_out}


def fetched(found):
    with found.fetch() as path:
        return path.read_bytes()


def box(region):
    return region.x, region.y, region.width, region.height


def page_xml(body, image="p1.png", size='imageWidth="1000" imageHeight="800"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">\n'
        f'<Page imageFilename="{image}" {size}>\n{body}\n</Page>\n</PcGts>\n'
    )


def text_region(name, points="10,20 110,20 110,70 10,70", inside="", custom=""):
    return f'<TextRegion id="{name}" custom="{custom}"><Coords points="{points}"/>{inside}</TextRegion>'


def page_word(text, points="12,22 40,22 40,30 12,30"):
    return (
        f'<TextLine><Word><Coords points="{points}"/><TextEquiv><Unicode>{text}</Unicode></TextEquiv></Word></TextLine>'
    )


def alto_xml(body, image="p1.png", unit="pixel", size='WIDTH="1000" HEIGHT="800"', tags=""):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">\n'
        f"<Description><MeasurementUnit>{unit}</MeasurementUnit>\n"
        f"<sourceImageInformation><fileName>{image}</fileName></sourceImageInformation></Description>\n"
        f"<Tags>{tags}</Tags>\n<Layout><Page {size}><PrintSpace>\n{body}\n</PrintSpace></Page></Layout>\n</alto>\n"
    )


def mets_xml(groups, pages):
    """`groups` maps a USE to its files' addresses, and each of `pages` is a div's attributes and addresses."""
    ids = {address: f"f{n}" for n, address in enumerate(address for group in groups.values() for address in group)}
    files = "".join(
        f'<m:fileGrp USE="{use}">\n'
        + "".join(f'<m:file ID="{ids[address]}"><m:FLocat x:href="{address}"/></m:file>\n' for address in group)
        + "</m:fileGrp>\n"
        for use, group in groups.items()
    )
    divisions = "".join(
        f'<m:div TYPE="page" {attributes}>' + "".join(f'<m:fptr FILEID="{ids[a]}"/>' for a in addresses) + "</m:div>\n"
        for attributes, *addresses in pages
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<m:mets xmlns:m="http://www.loc.gov/METS/" xmlns:x="http://www.w3.org/1999/xlink">\n'
        f'<m:fileSec>{files}</m:fileSec>\n<m:structMap TYPE="LOGICAL"><m:div TYPE="volume"/></m:structMap>\n'
        f'<m:structMap TYPE="PHYSICAL"><m:div TYPE="physSequence">\n{divisions}</m:div></m:structMap>\n</m:mets>\n'
    )
