"""Limits how much a source may hold. Each limit lies well above what archives bring, and a refusal names it."""

MIB = 2**20

MAX_TEXT_BYTES = 128 * MIB
"""A list, an XML file or a manifest; a workbook is measured unpacked."""
MAX_CELLS = 10_000_000
MAX_XML_TAGS = 5_000_000
MAX_XML_DEPTH = 256
"""libxml2's own limit, which it enforces while it parses."""
MAX_FOLDER_DEPTH = 100

MAX_ZIP_MEMBERS = 1_000_000
MAX_ZIP_RATIO = 200
"""How many times its own size a ZIP file may unpack to, once it is past `FREE_ZIP_BYTES`."""
FREE_ZIP_BYTES = 1024 * MIB


def too_large(limit: int) -> str:
    return f"It is larger than the limit of {limit / MIB:,.0f} MiB. Split it, or save it smaller."
