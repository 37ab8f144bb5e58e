import numpy as np
import pytest

from whosehand.methods.documents import rank_document
from whosehand.methods.protocol import Ranking


class Told:
    """A gallery in which a page states its own answer, and pages together are surely the first writer's."""

    def rank(self, question, without=()):
        nearest, confidence = question[0] if len(question) == 1 else (0, 0.99)
        return Ranking(np.eye(2)[nearest], np.eye(2)[nearest], confidence, confidence >= 0.8)


@pytest.mark.parametrize(
    ("last_page", "identified", "confidence", "disagrees", "may_disagree"),
    [
        ((0, 0.1), True, 0.99, False, False),
        ((1, 0.05), True, 0.95, False, True),
        ((1, 0.6), False, 0.4, False, True),
        ((1, 0.9), False, 0.1, True, True),
    ],
)
def test_a_page_that_speaks_for_another_writer_limits_the_confidence(
    last_page, identified, confidence, disagrees, may_disagree
):
    found = rank_document(Told(), [(0, 0.99), (0, 0.99), last_page])
    assert (found.ranking.identified, found.disagrees, found.may_disagree) == (identified, disagrees, may_disagree)
    assert found.ranking.confidence == pytest.approx(confidence)
