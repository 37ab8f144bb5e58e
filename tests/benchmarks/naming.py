"""How often `strokes` gives the right name, a wrong one, or a stranger one: `python -m tests.benchmarks.naming`."""

from dataclasses import dataclass

import numpy as np

from tests.benchmarks import labelled
from tests.benchmarks.signed_sets import by_writer, run_parts
from tests.conftest import DATA
from whosehand.evaluation.measures import calibration_error
from whosehand.methods.protocol import Reference
from whosehand.methods.strokes.method import Strokes


@dataclass(frozen=True)
class Rates:
    """Shares of the questions by enrolled writers and of those by strangers."""

    nearest: float
    named: float
    misnamed: float
    strangers_named: float
    calibration_error: float
    asked: tuple[int, int]

    def __str__(self):
        return (
            f"nearest right {self.nearest:.1%}, named rightly {self.named:.1%}, wrongly {self.misnamed:.1%} of "
            f"{self.asked[0]}; strangers named {self.strangers_named:.1%} of {self.asked[1]}; "
            f"calibration error {self.calibration_error:.3f}"
        )


def answers(references, asked):
    """Rows of: whether the writer is enrolled, whether the nearest is right, the confidence, whether it was named."""
    enrolled, readable = {page.writer for page in references}, [page for page in references if page.signature]
    gallery = Strokes().gallery(readable) if readable else None
    for page in asked:
        if page.signature and gallery:
            ranking = gallery.rank([page.signature])
            right = gallery.writers[ranking.writers.argmax()] == page.writer
            yield page.writer in enrolled, right, ranking.confidence, ranking.identified
        else:
            yield page.writer in enrolled, False, 0, False


def rates(rows):
    """The calibration error is that of a mix in which half of the questions are by strangers, if any are."""
    known, right, confidence, named = map(np.array, zip(*rows, strict=True))
    most = max(known.sum(), (~known).sum())
    mix = np.concatenate([np.resize(np.flatnonzero(part), most) for part in (known, ~known) if part.any()])
    return Rates(
        *(values[known].mean() for values in (right, named & right, named & ~right)),
        named[~known].sum() / max((~known).sum(), 1),
        calibration_error(confidence[mix], right[mix]),
        (int(known.sum()), int((~known).sum())),
    )


def enrolled_and_asked(pages, first_document=False):
    """For each writer, the first page (or all of the first document) and the others."""
    for own in by_writer(pages).values():
        enrolled = [page for page in own if page.document == own[0].document] if first_document else own[:1]
        yield enrolled, [page for page in own if page not in enrolled]


def small_galleries(writers, size, strangers=(), most=25):
    """Every writer is enrolled in turn, with those listed next. The strangers are the set's own other writers."""
    rng, rows = np.random.default_rng(0), []
    for start in range(len(writers)):
        turned = writers[start:] + writers[:start]
        others = [*strangers, *(page for parts in turned[size:] for part in parts for page in part)]
        asked = [page for _, own in turned[:size] for page in own] + [
            others[i] for i in rng.permutation(len(others))[:most]
        ]
        rows += answers([page for own, _ in turned[:size] for page in own], asked)
    return rates(rows)


def full_gallery(writers, strangers=()):
    """All are enrolled. Their pages are also asked as strangers', of galleries that lack a quarter of the writers."""
    everyone = [page for own, _ in writers for page in own]
    rows = list(answers(everyone, [*strangers, *(page for _, own in writers for page in own)]))
    for fold in range(4):
        absent = {own[0].writer for own, _ in writers[fold::4]}
        asked = [page for _, own in writers[fold::4] for page in own]
        rows += answers([page for page in everyone if page.writer not in absent], asked)
    return rates(rows)


def one_reference(sets):
    for name in ("books", "archive", "iam", "arabic", "arabic-lines", "icdar13-train"):
        if writers := list(enrolled_and_asked(sets.load(name), first_document=name == "arabic-lines")):
            strangers = sets.load(f"{name}-strangers")
            for size in (1, 2, 5):
                if size < len(writers):
                    print(f"{name}, {size} enrolled: {small_galleries(writers, size, strangers)}")
            print(f"{name}, all {len(writers)} enrolled: {full_gallery(writers, strangers)}", flush=True)


def only_f10r(pages):
    (reference,) = (page for page in pages if page.name.endswith("f10r.jpg"))
    return rates(
        answers([reference], [page for own in by_writer(pages).values() for page in own if page is not reference])
    )


def a_page_for_each_scribe(pages, choices):
    """The rates for each of so many seeded choices of the four references."""
    scribes, rng = list(by_writer(pages).values()), np.random.default_rng(0)
    for _ in range(choices):
        chosen = [own[rng.integers(len(own))] for own in scribes]
        yield rates(answers(chosen, [page for own in scribes for page in own if page not in chosen]))


def volume(sets):
    print(f"only f10r enrolled: {only_f10r(sets.load('volume'))}")
    each = list(a_page_for_each_scribe(sets.load("volume"), 100))
    nearest, named, misnamed = np.array([[one.nearest, one.named, one.misnamed] for one in each]).T
    print(
        f"a page for each scribe, 100 choices: nearest right {nearest.mean():.1%} (worst {nearest.min():.1%}, "
        f"{(nearest >= 0.95).sum()} choices at 95% or more), named rightly {named.mean():.1%}, "
        f"wrongly {misnamed.mean():.2%} (in {(misnamed > 0).sum()} choices)"
    )


def across_documents(sets):
    """Each page of a writer with several documents is the reference in turn; the other documents are asked about."""
    writers = by_writer(sets.load("years") + sets.load("archive"))
    several = [name for name, own in writers.items() if len({page.document for page in own}) > 1]
    for size in (10, len(writers)):
        for name in several:
            own, rivals = writers[name], [pages[0] for other, pages in writers.items() if other != name][: size - 1]
            each = [
                list(answers([page, *rivals], [other for other in own if other.document != page.document]))
                for page in own
            ]
            first, every = rates(each[0]), rates(row for rows in each for row in rows)
            print(
                f"{name}, among {size}: first page enrolled, nearest {first.nearest * first.asked[0]:.0f} and named "
                f"{first.named * first.asked[0]:.0f} of {first.asked[0]}; any page, nearest {every.nearest:.1%}, "
                f"named {every.named:.1%}, wrongly {every.misnamed:.1%}"
            )


def _strip(grey):
    return grey[len(grey) * 2 // 5 : len(grey) * 12 // 25]


def _blotted(grey):
    return labelled.thicker(labelled.thicker(labelled.compressed(labelled.smaller(grey))))


def poor_references(sets):
    """Each writer of `archive` with three pages also gets a spoilt copy of the third; the second is asked about."""
    writers = [own for own in by_writer(sets.load("archive")).values() if len(own) > 2]
    good, asked = [own[0] for own in writers], [own[1] for own in writers]
    print(f"one good reference: {rates(answers(good, asked))}")
    for spoil in (_strip, _blotted):
        scans = (labelled.Labelled(DATA / "archive" / own[2].name, own[2].writer, "poor") for own in writers)
        poor = [Reference(scan.writer, scan.document, labelled.signature_of(scan, spoil)) for scan in scans]
        print(f"and a poor one ({spoil.__name__.strip('_')}): {rates(answers(good + poor, asked))}")


if __name__ == "__main__":
    run_parts(__doc__, one_reference, volume, across_documents, poor_references)
