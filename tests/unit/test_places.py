"""Where the review pages lay a box of the scan on the picture of a page or a region."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.records.entries import Region
from whosehand_services.review.forms import DrawnBox
from whosehand_services.review.places import shares_on

PAGE = {"page_width": 2000, "page_height": 1000}
BOX = Region(x=500, y=500, width=500, height=100, **PAGE)


@pytest.mark.parametrize(
    ("shown", "shares"),
    [
        (None, (0.25, 0.5, 0.25, 0.1)),
        (Region(x=500, y=400, width=1000, height=400), (0, 0.25, 0.5, 0.25)),
        (Region(x=250, y=200, width=500, height=200, page_width=1000, page_height=500), (0, 0.25, 0.5, 0.25)),
        (Region(x=0, y=500, width=1000, height=900), (0.5, 0, 0.5, 0.2)),  # it hangs over the foot of the page
        (Region(x=0, y=0, width=400, height=400), None),
        (Region(x=0, y=0, width=2000, height=1000, rotation=90), None),
    ],
)
def test_a_box_is_placed_however_the_region_was_measured(shown, shares):
    assert shares_on(shown, BOX) == shares


@given(st.integers(0, 2500), st.integers(0, 1200), st.integers(1, 2500), st.integers(1, 1200))
def test_what_is_placed_lies_on_the_picture(x, y, width, height):
    if shares := shares_on(Region(x=x, y=y, width=width, height=height), BOX):
        assert DrawnBox(**dict(zip(DrawnBox.model_fields, shares, strict=True))).shares == shares
