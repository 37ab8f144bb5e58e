import numpy as np
import pytest

from tests.unit.strokes.pages import ink
from whosehand.fitting import calibration, strokes
from whosehand.fitting.documents import Document, kept
from whosehand.fitting.variants import Original
from whosehand.matching.candidates import Candidates
from whosehand.methods.strokes.calibration import profiles
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.model import Model
from whosehand.synthetic.pages import write_page


def test_a_model_refitted_on_synthetic_pages_tells_other_hands_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "_ARCHIVES", 100)
    documents = [
        Document("corpus", f"book {writer}", [Original.of(write_page(writer, 0) < 150)]) for writer in range(10, 34)
    ]
    fitted, network = strokes.fit(documents, 150, tmp_path)
    fitted.save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")

    def signed(seed):
        described = [describe_ink(ink(writer, seed), model.codebook) for writer in range(5)]
        return profiles(
            model.signatures(np.array([each.halves() for each in described]), [d.amount for d in described])
        )

    candidates, asked = Candidates(signed(0), np.arange(5)), signed(1)
    assert [candidates.score(network, asked[[writer]]).writers.argmax() for writer in range(5)] == list(range(5))


def test_a_stage_is_made_once_and_an_interrupted_one_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError):
        kept(tmp_path / "stage", lambda: 1 / 0)
    assert [kept(tmp_path / "stage", lambda result=result: result) for result in ("first", "second")] == ["first"] * 2
