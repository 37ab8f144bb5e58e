import numpy as np

from tests.unit.strokes.pages import ink, page
from whosehand.fitting.strokes import fit
from whosehand.fitting.variants import Original
from whosehand.methods.strokes import gradients
from whosehand.methods.strokes.geometry import standardise
from whosehand.methods.strokes.model import Model


def test_a_model_refitted_on_synthetic_pages_tells_other_hands_apart(tmp_path):
    rng = np.random.default_rng(0)
    fit([Original.of(page(writer, 0), rng) for writer in range(6, 14)], 120, rng).save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")

    def vectors(seed):
        described = (gradients.describe(standardise(ink(writer, seed).view(np.uint8)).cover)[1] for writer in range(5))
        return model.vectors(np.array([model.codebook.pool(model.codebook.code(each)) for each in described]))

    assert (vectors(0) @ vectors(1).T).argmax(axis=1).tolist() == list(range(5))
