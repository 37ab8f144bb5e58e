import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.matching.made_up import pages
from whosehand.matching.centring import Centring


@settings(max_examples=10, deadline=None)
@given(st.floats(0.3, 0.6))
def test_a_shared_script_is_taken_out_and_pages_stay_as_reliable_as_they_say(script):
    references, asked = (pages(range(40), seed=seed, script=script, drift=0) for seed in (0, 1))
    centre = Centring.of(references, np.arange(40))
    similarities = centre(asked).vectors @ centre(references).vectors.T
    assert similarities[~np.eye(40, dtype=bool)].mean() < 0.07
    assert similarities.diagonal().mean() == pytest.approx(centre(asked).reliability.mean(), abs=0.03)


@pytest.mark.parametrize(("writers", "script"), [(40, 0.05), (4, 0.5), (1, 0.5)])
def test_unlike_writers_and_a_few_are_left_as_they_are(writers, script):
    references = pages(range(writers), script=script)
    assert Centring.of(references, np.arange(writers))(references) is references


def test_one_writer_with_most_of_the_references_is_not_taken_for_a_script():
    writers = [0] * 200 + list(range(1, 20))
    assert Centring.of(pages(writers, script=0.02), np.array(writers)).share == 0
