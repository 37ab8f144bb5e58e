"""The whole method, on synthetic writers who all copy one text."""

import unicodedata
from functools import cache

import numpy as np
import pytest

from whosehand.errors import PageFailed, TooLittleWriting, UsageError
from whosehand.methods.protocol import Page, Reference, sign
from whosehand.methods.words import MOST_WORDS
from whosehand.methods.words.method import Words
from whosehand.methods.words.vectors import FEATURES
from whosehand.synthetic import damage
from whosehand.synthetic.pages import blank_page, write_words

TEXT = "every spring the ferry brought salt and paper from the harbour while eight boys kept watch upon the quay"
OTHER = "nobody would think of digging up that old garden just because a map said gold lay hidden by its wall"
WORDS = TEXT.split()
METHOD = Words()
WRITERS = range(4)


@cache
def written(writer, seed, text=TEXT, width=1000):
    return write_words(writer, seed, text=text, width=width)


def marked(writer, seed, labels=WORDS[:10]):
    page = written(writer, seed)
    return Page(page.grey, tuple((label, box) for label, (_, box) in zip(labels, page.words, strict=False) if label))


def word_images(writer, seed):
    grey = written(writer, seed).grey
    return [
        Page(grey[y : y + height, x : x + width], ((text, (0, 0, width, height)),))
        for text, (x, y, width, height) in marked(writer, seed).words
    ]


WAYS = {
    "images": word_images,
    "boxes": lambda writer, seed: [marked(writer, seed)],
    "page": lambda writer, seed: [Page(written(writer, seed).grey)],
}


@cache
def signatures(way, writer, seed):
    return [sign(METHOD, page) for page in WAYS[way](writer, seed)]


def gallery(way, writers=WRITERS):
    return METHOD.gallery([Reference(f"writer-{w}", "one", s) for w in writers for s in signatures(way, w, 0)])


@pytest.mark.parametrize("asked", WAYS)
@pytest.mark.parametrize("known", WAYS)
def test_the_writer_is_found_however_the_words_arrive(known, asked):
    assert [gallery(known).rank(signatures(asked, writer, 1)).writers.argmax() for writer in WRITERS] == list(WRITERS)


@pytest.mark.parametrize("features", FEATURES)
def test_each_feature_set_finds_the_writer(features):
    method = Words(features)
    known = method.gallery([Reference(f"writer-{w}", "one", sign(method, marked(w, 0))) for w in WRITERS])
    assert known.rank([sign(method, marked(2, 1))]).writers.argmax() == 2


@pytest.mark.parametrize("way", ["boxes", "page"])
@pytest.mark.parametrize("writers", [[0], [0, 1], [0, 1, 2]])
def test_a_known_writer_is_named_and_a_stranger_is_not(way, writers):
    known = gallery(way, writers)
    assert known.rank(signatures(way, 0, 1)).identified
    assert known.rank(signatures(way, 3, 1)).confidence < 0.5


@pytest.mark.parametrize("way", ["boxes", "page"])
@pytest.mark.parametrize("batch_size", [1, 7])
def test_the_batch_size_never_changes_the_signature(way, batch_size):
    (page,), (whole,) = WAYS[way](0, 0), signatures(way, 0, 0)
    assert len(METHOD.split(page, batch_size)) > 1
    batched = sign(METHOD, page, batch_size)
    assert {k: (a.dtype, a.tobytes()) for k, a in batched.items()} == {
        k: (a.dtype, a.tobytes()) for k, a in whole.items()
    }


def test_the_score_is_the_product_of_the_first_ten_words_probabilities():
    known, question = gallery("page"), signatures("page", 1, 1)
    words = known.word_probabilities(question)
    assert len(words) == 10
    assert [sum(chances.values()) for _, chances in words] == pytest.approx([1] * 10)
    assert sum(np.log(chances["writer-1"]) for _, chances in words) == pytest.approx(known.rank(question).writers[1])


def test_first_sets_how_many_words_of_a_page_are_scored():
    method = Words(first=3)
    known = method.gallery([Reference("writer-0", "one", sign(method, Page(written(0, 0).grey)))])
    found = known.word_probabilities([sign(method, Page(written(0, 1).grey))])
    assert [word for word, _ in found] == ["1.1", "1.2", "1.3"]


def text_at(page, box):
    """The written words whose middle lies in a box, run together."""
    x, y, width, height = box
    return "".join(t for t, (a, b, w, h) in page.words if x < a + w / 2 < x + width and y < b + h / 2 < y + height)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("spring", "spr ing"),
        TEXT.replace("the ferry", "theferry"),
        TEXT.replace("spring ", ""),
        "copy 2\n" + TEXT,
    ],
    ids=["split", "merged", "missing", "heading"],
)
def test_a_word_cut_differently_does_not_shift_the_later_ones(text):
    asked, known = written(1, 1, text), written(1, 0)
    pairs = gallery("page").explain(Page(asked.grey), Page(known.grey), 1)
    texts = {(text_at(asked, pair.here), text_at(known, pair.there)) for pair in pairs}
    assert {"brought", "salt"} <= {here for here, _ in texts}
    assert all(here in there or there in here for here, there in texts if here not in ("copy", "2"))


def test_writing_from_right_to_left_is_scored_from_the_right():
    def mirrored(writer, seed, width):
        return sign(METHOD, Page(written(writer, seed, width=width).grey[:, ::-1].copy()))

    known = METHOD.gallery([Reference(f"writer-{w}", "one", mirrored(w, 0, 1000)) for w in WRITERS])
    question = mirrored(2, 1, 600)
    assert known.rank([question]).writers.argmax() == 2
    assert "2.1" not in [word for word, _ in known.word_probabilities([mirrored(2, 1, 1000)])]


def test_labels_are_any_text_compared_in_nfc_and_may_repeat():
    labels = ["కైలాసం", "été", "été", "=A1|<b>"]
    known = METHOD.gallery([Reference(f"writer-{w}", "one", sign(METHOD, marked(w, 0, labels))) for w in WRITERS])
    question = sign(METHOD, marked(3, 1, [unicodedata.normalize("NFD", label) + " " for label in labels]))
    assert [word for word, _ in known.word_probabilities([question])] == labels
    assert known.rank([question]).writers.argmax() == 3


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_writer_who_lacks_most_words_wins_only_their_own_document(lacking):
    labels = [[None] * 6 + WORDS[6:10] if writer == lacking else WORDS[:10] for writer in WRITERS]
    known = METHOD.gallery([Reference(f"writer-{w}", "one", sign(METHOD, marked(w, 0, labels[w]))) for w in WRITERS])
    assert known.rank(signatures("boxes", 0, 1)).writers.argmax() == 0


def test_no_label_in_common_fails():
    with pytest.raises(PageFailed, match="no word in common"):
        gallery("boxes").rank([sign(METHOD, marked(0, 1, ["unheard", "of"]))])


@pytest.mark.parametrize("writer", WRITERS)
def test_a_page_with_another_text_fails_even_by_a_known_writer(writer):
    with pytest.raises(PageFailed, match="no word in common"):
        gallery("page").rank([sign(METHOD, Page(written(writer, 1, OTHER).grey))])


@pytest.mark.parametrize("way", WAYS)
def test_references_that_are_set_aside_count_as_never_enrolled(way):
    count, question = len(signatures(way, 0, 0)), signatures(way, 1, 1)
    hidden, absent = gallery(way).rank(question, range(count)), gallery(way, WRITERS[1:]).rank(question)
    assert hidden.writers.tolist() == pytest.approx([-np.inf, *absent.writers])
    assert hidden.references.tolist() == pytest.approx([-np.inf] * count + absent.references.tolist())
    assert hidden.confidence == pytest.approx(absent.confidence)


@pytest.mark.parametrize("way", ["boxes", "page"])
@pytest.mark.parametrize("harm", [damage.negative, damage.ruled_lines, damage.uneven_light])
def test_the_paper_does_not_change_the_answer(way, harm):
    (page,) = WAYS[way](2, 1)
    ranking = gallery(way).rank([sign(METHOD, Page(harm(page.grey, np.random.default_rng(0)), page.words))])
    assert ranking.writers.argmax() == 2
    assert ranking.identified


@pytest.mark.parametrize("words", [(), (("word", (0, 0, 300, 100)),), (("word", (10, 10, 50, 20)),)])
def test_blank_paper_is_too_little_writing(words):
    with pytest.raises(TooLittleWriting):
        sign(METHOD, Page(blank_page(0, height=100, width=300), words))


def test_boxes_that_are_blank_or_off_the_page_are_left_out():
    page = marked(0, 0, WORDS[:2])
    odd = (("blank", (0, 0, 30, 12)), ("outside", (5000, 5, 40, 40)), ("flat", (60, 60, 40, 0)))
    assert sign(METHOD, Page(page.grey, odd + page.words), 1)["text"].tolist() == WORDS[:2]


def test_see_gives_the_boxes_their_labels_and_only_their_ink():
    page = marked(0, 0, WORDS[:2])
    seen = METHOD.see(page)
    assert [(mark.label, mark.box) for mark in seen.marks] == list(page.words)
    for _, (x, y, width, height) in page.words:
        assert seen.ink[y : y + height, x : x + width].any()
        seen.ink[y : y + height, x : x + width] = False
    assert not seen.ink.any()


def test_explain_pairs_each_word_with_its_copy_and_gives_its_probability():
    known, question, reference = gallery("boxes"), marked(1, 1, WORDS[:5]), marked(1, 0)
    pairs = known.explain(question, reference, 1)
    chances = {word: each["writer-1"] for word, each in known.word_probabilities([sign(METHOD, question)])}
    assert {pair.label: pair.weight for pair in pairs} == pytest.approx(chances)
    assert all(
        (pair.label, pair.here) in question.words and (pair.label, pair.there) in reference.words for pair in pairs
    )
    assert [pair.weight for pair in pairs] == sorted(chances.values(), reverse=True)


@pytest.mark.parametrize("options", [{"features": "colour"}, {"first": 0}, {"first": MOST_WORDS + 1}])
def test_bad_options_are_refused(options):
    with pytest.raises(UsageError):
        Words(**options)


def test_the_version_tells_apart_whatever_changes_signatures():
    assert len({Words().version, Words("opening").version, Words(first=5).version}) == 3
