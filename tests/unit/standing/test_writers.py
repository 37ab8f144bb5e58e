import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from whosehand.standing.writers import folded


@given(st.text("aZéÖñçŁø .-'", max_size=12))
def test_case_accents_and_spacing_do_not_tell_names_apart(name):
    spellings = name.upper(), unicodedata.normalize("NFD", name), name.replace(" ", ""), "\u00a0".join(name)
    assert {folded(spelling) for spelling in spellings} == {folded(name)}


@pytest.mark.parametrize(("one", "other"), [("Łukasz Søren", "lukasz soren"), ("Strauß", "STRAUSS")])
def test_letters_without_a_separate_accent_fold_too(one, other):
    assert folded(one) == folded(other)


@pytest.mark.parametrize(("one", "other"), [("Scribe 1", "Scribe 2"), ("रमा", "राम"), ("కిరణ్", "కరణ్")])
def test_other_letters_and_vowel_signs_do(one, other):
    assert folded(one) != folded(other)
