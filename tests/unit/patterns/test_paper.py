import csv

import cv2
import numpy as np
import pytest

from whosehand.errors import UnusableInput
from whosehand.fitting.patterns import refit
from whosehand.methods.patterns.evidence import evidence
from whosehand.methods.patterns.method import Patterns
from whosehand.methods.patterns.model import load_model, save_model
from whosehand.papers import patterns
from whosehand.papers.patterns_pages import read_samples
from whosehand.papers.patterns_trials import sign_groups, top1
from whosehand.synthetic.pages import blank_page, write_page


def write_set(folder, pages):
    """`pages` holds (writer, group, image)."""
    folder.mkdir()
    for index, (_, _, image) in enumerate(pages):
        cv2.imwrite(str(folder / f"{index}.png"), image)
    lines = [f"{index}.png,writer-{writer},{group}\n" for index, (writer, group, _) in enumerate(pages)]
    (folder / "pages.csv").write_text("".join(["file,writer,group\n", *lines]))


def test_one_call_writes_the_tables_and_the_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(patterns, "WINDOWS", {"paper": (13,), "best": (21,)})
    monkeypatch.setattr(patterns, "FEW_WRITERS", (1,))
    pages = [(writer, "ab"[writer % 2], write_page(writer, seed, lines=4)) for writer in range(4) for seed in (0, 1)]
    pages[-1] = (3, "b", blank_page(0))
    write_set(tmp_path / "iam", pages)
    write_set(tmp_path / "iam-strangers", [(9, "", write_page(9, 0, lines=4))])

    out = tmp_path / "out"
    markdown = patterns.reproduce(tmp_path, out)

    assert markdown == (out / "patterns.md").read_text(encoding="utf-8")
    assert "iam, iam-strangers" in markdown
    with (out / "patterns-departures.csv").open() as file:
        assert list(csv.reader(file))[-1][1:] == ["100.0", "50.0", "75.0"]  # the blank page counts as missed
    assert "Window size" in (out / "patterns-figure-4.svg").read_text(encoding="utf-8")


def test_a_folder_without_the_set_is_refused_by_name(tmp_path):
    with pytest.raises(UnusableInput, match=r"iam/pages\.csv"):
        patterns.reproduce(tmp_path, tmp_path / "out")


def test_a_refitted_model_favours_a_close_fit_and_survives_storage(tmp_path):
    write_set(tmp_path / "set", [(writer, "", write_page(writer, 0, lines=12)) for writer in range(6)])
    model = refit(Patterns(rivals=False), read_samples(tmp_path / "set"), np.random.default_rng(0))
    near, far = evidence(np.array([1, 2]) * model.typical_score, np.array([1, 2]) * model.typical_gap, 500, -9, -9)
    assert model.calibration.log_ratios(near) > model.calibration.log_ratios(far)
    save_model(model, tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz") == model


def test_real_writers_are_identified(data, tmp_path):
    lines = (data / "iam" / "pages.csv").read_text().splitlines()[1:25]
    pages = [(line.split(",")[1], "", cv2.imread(str(data / "iam" / line.split(",")[0]), 0)) for line in lines]
    write_set(tmp_path / "iam", pages)
    assert top1(Patterns(), sign_groups(Patterns(), read_samples(tmp_path / "iam")))[0] > 90
