from dataclasses import dataclass, field

import numpy as np
import pytest
from PIL import Image

from whosehand.errors import PageFailed, UnusableInput, UsageError
from whosehand.evaluation import figures as module
from whosehand.evaluation.figures import evaluate, retrieval
from whosehand.evaluation.plot import reliability_plot
from whosehand.methods.protocol import Ranking, Reference


@dataclass
class Ruler:
    """A method whose signature is a point on a line, so that every figure can be worked out by hand."""

    per_document: bool = False
    asked: list = field(default_factory=list)

    def gallery(self, references):
        return RulerGallery(references, self.asked)


class RulerGallery:
    def __init__(self, references, asked):
        self.references, self.asked = references, asked
        self.writers = sorted({reference.writer for reference in references})

    def rank(self, question, without=()):
        shown = [reference.signature for index, reference in enumerate(self.references) if index not in without]
        self.asked.append((question, shown))
        at = np.mean([page["at"] for page in question])
        if np.isnan(at) or not shown:
            raise PageFailed("nothing to compare")
        scores = np.nan_to_num([-abs(at - reference.signature["at"]) for reference in self.references], nan=-1e9)
        scores[list(without)] = -np.inf
        writers = np.array([scores[[r.writer == w for r in self.references]].max() for w in self.writers])
        close = bool(writers.max() > -2)
        return Ranking(writers, scores, 0.9 if close else 0.1, close)


def pages(*rows):
    return [
        Reference(writer, document[0] if document else f"page-{index}", {"at": np.float64(at)})
        for index, (writer, at, *document) in enumerate(rows)
    ]


def table(figures):
    return {(row.protocol, row.figure): (pytest.approx(row.value), row.pages) for row in figures}


LINE = pages(("a", 0), ("b", 10), ("c", 20), ("a", 1), ("b", 14), ("c", 11), ("d", 100))


def test_one_reference_enrols_first_pages_and_asks_about_the_rest():
    found = table(evaluate(Ruler(), LINE))
    assert found["one_reference", "top1"] == (2 / 3, 3)
    assert found["one_reference", "top5"] == (1, 3)
    assert found["one_reference", "mAP"] == (2.5 / 3, 3)
    assert found["one_reference", "named_rightly"] == (1 / 3, 3)
    assert found["one_reference", "named_wrongly"] == (1 / 3, 3)
    assert found["one_reference", "strangers_named"] == (1 / 3, 3)
    assert found["one_reference", "right_at_confidence_0.900"] == (1 / 3, 3)
    assert found["one_reference", "calibration_error"] == ((1.7 + 0.7) / 6, 6)


def test_leave_one_out_skips_writers_of_one_page():
    assert table(evaluate(Ruler(), LINE))["leave_one_out", "top1"] == (2 / 6, 6)


@pytest.mark.parametrize("per_document", [False, True])
def test_a_question_never_meets_itself(per_document):
    method = Ruler(per_document)
    evaluate(method, pages(*[(w, 10 * i + j, f"{w}{j // 2}") for i, w in enumerate("abc") for j in range(4)]))
    assert {len(question) for question, _ in method.asked} == {2 if per_document else 1}
    assert not any(page is other for question, shown in method.asked for page in question for other in shown)


def test_matches_within_a_document_do_not_count_across_documents():
    same_paper = [("a", 0, "x"), ("a", 1, "x"), ("a", 50, "y"), ("a", 51, "y"), ("b", 20, "z"), ("b", 21, "z")]
    found = table(evaluate(Ruler(), pages(*same_paper)))
    assert found["leave_one_out", "top1"] == (1, 6)
    assert found["leave_one_out_across_documents", "top1"] == (0, 4)
    assert found["one_reference_across_documents", "top1"] == (0, 2)


def test_nothing_is_claimed_across_documents_that_nobody_named():
    assert {row.protocol for row in evaluate(Ruler(), LINE)} == {"one_reference", "leave_one_out"}
    assert len({row.protocol for row in evaluate(Ruler(), LINE, documents_given=True)}) == 4


def test_a_page_that_cannot_be_compared_is_a_miss():
    found = table(evaluate(Ruler(), pages(("a", 0), ("b", 9), ("a", 1), ("b", np.nan))))
    assert found["one_reference", "top5"] == (0.5, 2)


def test_a_large_collection_is_sampled(monkeypatch):
    monkeypatch.setattr(module, "MOST_QUESTIONS", 10)
    method = Ruler()
    found = table(evaluate(method, pages(*[(f"w{index % 20}", index % 20 * 10) for index in range(100)])))
    assert found["leave_one_out", "top1"] == (1, 10)
    assert len(method.asked) == 40


@pytest.mark.parametrize(
    ("rows", "advice"),
    [([], "two writers"), ([("a", 0), ("a", 1)], "two writers"), ([("a", 0), ("b", 1)], "Add a second page")],
)
def test_pages_that_support_no_figure_get_advice(rows, advice):
    with pytest.raises(UnusableInput, match=advice):
        evaluate(Ruler(), pages(*rows))


def test_the_plot_shows_the_figures(tmp_path):
    reliability_plot(evaluate(Ruler(), LINE), tmp_path / "full.png")
    reliability_plot([], tmp_path / "empty.png")
    full, empty = (np.ptp(Image.open(tmp_path / name).convert("RGB"), axis=2) for name in ("full.png", "empty.png"))
    assert full.any()
    assert not empty.any()


@pytest.mark.parametrize(("name", "cause"), [("plot.docx", ".png"), ("missing/plot.png", "No such file")])
def test_a_plot_that_cannot_be_written_says_why(tmp_path, name, cause):
    with pytest.raises(UsageError, match=cause):
        reliability_plot([], tmp_path / name)


def test_retrieval_counts_only_pages_that_have_a_fellow():
    orders = {0: [1, 2], 1: [2, 0]}  # the first finds its fellow at once, the second in second place
    found = retrieval(["a", "a", "b"], lambda index: np.array(orders[index]))
    assert [(row.figure, row.value, row.pages) for row in found] == [("top1", 0.5, 2), ("top5", 1, 2), ("mAP", 0.75, 2)]
