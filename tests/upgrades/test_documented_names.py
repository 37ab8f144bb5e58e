"""The Python names that the manual of 0.1.0 showed stay where they are."""

from pkgutil import resolve_name

import pytest

NAMES = {
    "whosehand": "Archive Choice Client Options WhosehandError",
    "whosehand.errors": "NotAllowed NotFound NotYet ReadOnly TooLarge Unreachable UnusableInput UsageError",
    "whosehand.ink.handwriting": "find_ink",
    "whosehand.reading.scans": "open_scan",
    "whosehand.records.entries": "Region",
    "whosehand.records.rows": "Attribution Change Comparison Figure Finding Match Membership Stored",
    "whosehand.synthetic.damage": "stains",
    "whosehand.synthetic.pages": "write_page write_words",
}


@pytest.mark.parametrize("name", [f"{module}:{name}" for module, names in NAMES.items() for name in names.split()])
def test_it_can_still_be_imported_and_called(name):
    assert callable(resolve_name(name))
