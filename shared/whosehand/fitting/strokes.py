"""Refit the model and the calibration of `strokes`: `python -m whosehand.fitting.strokes DATA CLONES WORK`.

It takes about twelve minutes on one core. Run again with the same WORK, it goes on from where it was stopped.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whosehand.fitting import variants
from whosehand.fitting.arguments import parse_folders
from whosehand.fitting.calibration import Collection, collections_of, mock_trials
from whosehand.fitting.corpus import open_pages
from whosehand.fitting.documents import FOLDS, Document, kept, read_documents
from whosehand.fitting.network import fit_network
from whosehand.fitting.projection import fit_codebook, fit_projection, pooled_pairs
from whosehand.fitting.specimens import Specimen, make_specimens
from whosehand.matching.network import Network
from whosehand.matching.whitening import unit
from whosehand.methods.strokes import calibration, model
from whosehand.methods.strokes.method import Strokes
from whosehand.methods.strokes.model import Model
from whosehand.methods.strokes.texture import REACH, texture

_PAIRS = 9000
_FERNS = 16
_PROBES = 8
_TEXTURES = 64


def fit(documents: Sequence[Document], pairs: int, work: Path) -> tuple[Model, Network]:
    """Fit a model on so many `pairs` of redrawn pieces, and calibrate it. Each stage is kept in `work`.

    A model tells the hands that it was fitted on apart too well. So the calibration comes from further models, each
    fitted without one fold of the documents and asked about that fold alone.
    """
    seeded = np.random.default_rng
    codebook = kept(work / "codebook.pickle", lambda: fit_codebook(documents, seeded(0)))
    sums, sources = kept(work / "pairs.pickle", lambda: pooled_pairs(documents, codebook, pairs, seeded(1)))
    specimens = kept(work / "specimens.pickle", lambda: make_specimens(documents, codebook, seeded(2)))
    folds, ferns = np.array([document.fold for document in documents]), draw_ferns(seeded(3))
    textures = _textures(documents, ferns, seeded(4))

    def without(fold: int) -> Model:
        mean, projection = fit_projection(sums[folds[sources] != fold])
        steps, spreads = np.abs(projection).max(axis=1) / 127, 1 / np.linalg.norm(projection, axis=1)
        axes = np.round(projection / steps[:, None]).astype(np.int8)
        bare = Model(codebook, mean, axes, steps, spreads / spreads.mean(), ferns, np.empty(0, np.float32), textures)
        known = [each for each in specimens if folds[each.document] != fold]
        return replace(bare, background_vectors=_background(bare, known, documents))

    collections: list[Collection] = []
    for fold in range(FOLDS):
        asked = [each for each in specimens if folds[each.document] == fold]
        collections += collections_of(asked, documents, kept(work / f"fold-{fold}.pickle", partial(without, fold)))
    network = fit_network(mock_trials(collections, seeded(5)), seeded(6))
    return kept(work / "model.pickle", partial(without, FOLDS)), network


def draw_ferns(rng: np.random.Generator) -> NDArray[np.int8]:
    """Draw ferns from tight to wide, each with distinct probes, none at the centre, which is always ink."""
    grid = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1).T
    distances = np.square(grid).sum(axis=1)
    chances = [np.exp(-distances / (2 * spread**2)) * (distances > 0) for spread in np.geomspace(1.3, 6, _FERNS)]
    return np.array([rng.choice(grid, _PROBES, replace=False, p=each / each.sum()) for each in chances], np.int8)


def _textures(documents: Sequence[Document], ferns: NDArray[np.int8], rng: np.random.Generator) -> NDArray[np.float32]:
    pages = (documents[index].pages[0] for index in rng.integers(len(documents), size=_TEXTURES))
    enlarged = variants.AS_WRITTEN / 1.4  # to the size of ordinary writing at 300 dpi
    return np.array([texture(variants.other_pen(page.cut(page.places[0], enlarged), rng), ferns) for page in pages])


def _background(bare: Model, specimens: Sequence[Specimen], documents: Sequence[Document]) -> NDArray[np.float32]:
    """Return the mean vector of each real document as it was written."""
    plain = [each for each in specimens if each.is_plain and documents[each.document].real]
    vectors = bare.vectors(np.array([each.halves.sum(axis=0) for each in plain]), [each.amount for each in plain])
    owners = np.array([each.document for each in plain])
    return unit(np.array([vectors[owners == owner].mean(axis=0) for owner in np.unique(owners)]))


def main() -> None:
    folders = parse_folders(__doc__)
    pages = open_pages(folders.data, folders.clones)
    documents = kept(folders.work / "documents.pickle", lambda: read_documents(pages, folders.fonts))
    fitted, network = fit(documents, _PAIRS, folders.work)
    fitted.save(model.FILE)
    real = sum(document.real for document in documents)
    shipped = calibration.Shipped(Strokes().version, real, network)
    text = json.dumps(asdict(shipped), default=lambda array: array.round(5).tolist())
    Path(str(calibration.FILE)).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
