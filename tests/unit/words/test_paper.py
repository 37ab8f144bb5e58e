import csv

import cv2
import numpy as np
import pytest

from whosehand.fitting.words import LETTERS, locate
from whosehand.methods.words.method import Words
from whosehand.papers.words import reproduce
from whosehand.papers.words_experiments import WordResults, across_days, leave_one_out, read_pages
from whosehand.synthetic.pages import write_words


def test_accuracy_is_averaged_over_all_choices_of_words_and_a_missing_word_is_wrong():
    logs = np.log([[[0.9, 0.1], [0.4, 0.6], [np.nan, np.nan]]])
    results = WordResults(["a", "b", "c"], logs, np.array([0]))
    assert [results.alone(word) for word in "abc"] == [100, 0, 0]
    assert [results.together(count) for count in (1, 2, 3)] == pytest.approx([100 / 3, 200 / 3, 100])


def test_reproduce_writes_the_tables_and_the_plot(tmp_path):
    lists = {"arabic-words": [["file", "writer", "document", "word"]], "same-text": [["file", "writer", "day"]]}
    for name in lists:
        (tmp_path / name).mkdir()
    for writer, day in np.ndindex(2, 2):
        page, name = write_words(writer, day, text="every spring the ferry brought salt"), f"{writer}-{day}"
        cv2.imwrite(str(tmp_path / "same-text" / f"{name}.png"), page.grey)
        lists["same-text"].append([f"{name}.png", f"writer-{writer}", day])
        for text, (x, y, width, height) in page.words[:2]:
            cv2.imwrite(str(tmp_path / "arabic-words" / f"{name}-{text}.png"), page.grey[y : y + height, x : x + width])
            lists["arabic-words"].append([f"{name}-{text}.png", f"writer-{writer}", name, text])
    for name, rows in lists.items():
        with (tmp_path / name / "pages.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)

    text = reproduce(tmp_path, tmp_path / "out")
    assert "The script differs" in text
    assert "| day 0 | 2 | 100.0 |" in text
    with (tmp_path / "out" / "words-table-2.csv").open(newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["words"], first["opening (paper)"], first["fused"]) == ("1", "71.7", "100.0")
    assert cv2.imread(str(tmp_path / "out" / "words-table-2.png")).std() > 0


def test_the_sentence_for_fitting_is_found_by_its_lengths_and_another_is_not():
    boxes = [(at, 0, round(30 * letters), 40) for at, letters in enumerate((9, 4, *LETTERS, 5, 5))]
    found = locate(boxes)
    assert len(found) > 40
    assert all(box[0] == word + 2 for word, box in found.items())
    assert locate(sorted(boxes, key=lambda box: box[2])) == {}


@pytest.mark.parametrize(("features", "targets"), [("opening", (66, 97, 99)), ("fused", (85, 99, 99))])
def test_arabic_words_reach_the_targets(data, features, targets):
    method = Words(features)
    results = leave_one_out(method, [page.signed(method) for page in read_pages(data / "arabic-words")])
    assert np.greater_equal([results.together(count) for count in (1, 5, 10)], targets).all()


def test_whole_pages_of_one_day_find_their_writer_on_the_other(data):
    days = across_days(Words(), [page.signed(Words()) for page in read_pages(data / "same-text")]).values()
    assert sum(asked * right for asked, right, _, _ in days) / sum(asked for asked, *_ in days) >= 95
    assert not any(misnamed for *_, misnamed in days)
