import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.matching.copies import SameInk
from whosehand.records.entries import Entry, Region


def entry(source="box/1.tif", scan="a", page=1, box=None, **size):
    region = box and Region(**dict(zip(("x", "y", "width", "height"), box, strict=True)), **size)
    return Entry(source=source, checksum=scan * 64, page=page, region=region)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (entry(), entry("renamed.tif", box=(5, 5, 10, 10)), True),
        (entry(), entry(page=2), False),
        (entry(), entry("box/1.jpg", "b"), True),
        (entry(), entry("other box/1.jpg", "b"), False),
        (entry(), entry(scan="b"), False),
        (entry("MS 12.1"), entry("MS 12.2", "b"), False),
        (entry(box=(0, 0, 100, 20)), entry(box=(0, 18, 100, 20)), False),
        (entry(box=(0, 0, 100, 100)), entry(box=(10, 10, 5, 5)), True),
        (
            entry(box=(0, 0, 5, 5), page_width=10, page_height=10),
            entry(box=(40, 40, 9, 9), page_width=99, page_height=99),
            True,
        ),
    ],
)
def test_which_entries_show_the_same_ink(one, other, is_same):
    assert bool(SameInk([one]).with_page(other)) == is_same


boxes = st.none() | st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 9), st.integers(1, 9))
entries = st.builds(
    entry, st.sampled_from(["1.tif", "1.jpg", "2.tif"]), st.sampled_from("ab"), st.integers(1, 2), boxes
)


@given(entries, entries)
def test_the_relation_is_mutual_and_a_page_shows_its_own_ink(one, other):
    assert SameInk([one]).with_page(other) == SameInk([other]).with_page(one)
    assert SameInk([one]).with_page(one) == {0}
