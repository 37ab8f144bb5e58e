import base64
import csv
import io
from types import SimpleNamespace

import numpy as np
import pytest
from lxml import html
from PIL import Image

from tests import pages
from tests.serving import served
from tests.visiting import text
from whosehand import Archive
from whosehand.blobs.protocol import DERIVED, derived_prefix
from whosehand.errors import UnusableInput
from whosehand.evidence import pictures, report
from whosehand.methods.protocol import Page, Reference, Seen, sign
from whosehand.methods.registry import method_for
from whosehand.synthetic.pages import write_words


@pytest.fixture
def archive(tmp_path):
    with Archive(tmp_path / "archive", workers=1) as archive:
        yield archive


def reported(archive, job, page=None):
    out = io.BytesIO()
    archive.report(out, job.id, page)
    return html.fromstring(out.getvalue().decode())


def stored_bytes(archive, prefix):
    for name in archive.stores.blobs.keys(prefix):
        with archive.stores.blobs.open(name) as file:
            yield file.read()


@pytest.mark.parametrize("method", ["strokes", "patterns"])
def test_the_evidence_is_the_methods_own_against_the_references_of_the_time(archive, tmp_path, method):
    for writer in (1, 2):
        pages.save(tmp_path / f"known/{writer}/1.png", pages.page(writer, 1))
    (row,) = rows = archive.identify(
        pages.save(tmp_path / "q.png", pages.page(1, 3)), tmp_path / "known", method=method
    )
    archive.enrol(pages.save(tmp_path / "later/3/1.png", pages.page(3, 1)).parents[1])

    scorer = method_for(rows.job.options)
    known = [Page(pages.page(writer, 1)) for writer in (1, 2)]
    gallery = scorer.gallery([Reference(str(n), str(n), sign(scorer, page)) for n, page in enumerate(known, 1)])
    for candidate in row.candidates:
        why, index = archive.explainer.why(0, row, candidate), int(candidate.writer) - 1
        expected = gallery.explain(Page(pages.page(1, 3)), known[index], index)[: len(why.pairs)]
        assert why.pairs or candidate.writer != row.nearest
        assert [(pair.here.box, pair.there.box) for pair in why.pairs] == [(each.here, each.there) for each in expected]
        assert [pair.weight for pair in why.pairs] == pytest.approx([each.weight for each in expected])
        assert all((pair.here.key, pair.there.key) == (row.key, candidate.reference) for pair in why.pairs)
        assert len(why.patterns) == (2 if method == "patterns" else 0)


def test_words_are_shown_across_the_pages_of_a_document(archive, tmp_path):
    said = ["harvest", "remember", "quarter", "evening"]
    for name, documents in (("known", [(1, 1), (2, 1)]), ("asked", [(2, 2)])):
        with (tmp_path / f"{name}.csv").open("w") as file:
            listed = csv.writer(file)
            listed.writerow(["file", "writer", "document", "word"])
            for writer, seed in documents:
                written = write_words(writer, seed, lines=1, text=" ".join(said))
                for word, (x, y, width, height) in written.words[: len(said)]:
                    image = np.pad(written.grey[y : y + height, x : x + width], 8, constant_values=written.grey.max())
                    path = pages.save(tmp_path / name / f"{writer}-{word}.png", image)
                    listed.writerow([path, f"writer-{writer}", f"letter {writer}.{seed}", word])
    (row,) = rows = archive.identify(tmp_path / "asked.csv", tmp_path / "known.csv", method="words")
    why = archive.explainer.why(0, row, row.candidates[0])
    assert sorted(pair.label for pair in why.pairs) == sorted(word for word, _ in why.words) == sorted(said)
    for pair in why.pairs:
        assert pair.here.name.endswith(f"asked/2-{pair.label}.png")
        assert pair.there.name.endswith(f"known/2-{pair.label}.png")
        assert dict(why.words)[pair.label][0] == pytest.approx(pair.weight)
    (table,) = reported(archive, rows.job, why.pairs[-1].here.key).find_class("words")
    assert len(table.xpath("tbody/tr")) == len(said)


@pytest.mark.parametrize("box", [(0, 0, 10, 10), (290, 190, 10, 10), (100, 80, 60, 40), (0, 0, 300, 200)])
def test_a_crop_shows_its_box_wherever_that_lies(archive, tmp_path, box):
    x, y, width, height = box
    page = np.full((200, 300), 255, np.uint8)
    page[y : y + height, x : x + width] = 0
    (row,) = archive.add(pages.save(tmp_path / "page.png", page))
    sees_all_black = SimpleNamespace(version="black", see=lambda page: Seen(page.grey < 128))
    (crop,) = pictures.crops(archive.stores, row.key, [box], sees_all_black)
    dark = np.array(Image.open(io.BytesIO(base64.b64decode(crop.partition(",")[2]))).convert("L")) < 150
    assert dark.any(axis=0).sum() / dark.any(axis=1).sum() == pytest.approx(width / height, rel=0.1)
    assert 0.005 < dark.mean() < 0.8


def test_crops_of_a_reference_are_erased_with_it(archive, scans):
    (row,) = archive.identify(scans / "asked/writer-a.png", scans / "known")
    reference, why = row.candidates[0].reference, archive.explainer.why(0, row, row.candidates[0])
    crop = why.pairs[0].there.crop.encode()
    assert any(crop in kept for kept in stored_bytes(archive, derived_prefix(reference)))
    archive.remove(reference)
    assert not any(crop in kept for kept in stored_bytes(archive, DERIVED))
    assert "has been removed" in archive.explainer.why(0, row, row.candidates[0]).obstacle
    assert archive.explainer.why(0, row, row.candidates[1]).pairs
    assert (
        "earlier model" in archive.explainer.why(0, row.model_copy(update={"model": "old"}), row.candidates[1]).obstacle
    )
    assert archive.check() == []


def test_a_long_report_lists_every_page_and_illustrates_the_most_doubtful(archive, scans, monkeypatch):
    monkeypatch.setattr(report, "MOST_ILLUSTRATED", 1)
    rows = archive.identify(scans / "asked", scans / "known")
    written = reported(archive, rows.job)
    assert written.xpath("(//table)[1]/tbody/tr/td[1]//bdi/text()") == [row.id for row in rows]
    doubtful = min((row for row in rows if row.nearest), key=lambda row: abs(row.confidence - 0.5))
    (article,) = written.xpath("//article")
    for fact in (doubtful.id, doubtful.checksum, doubtful.model, doubtful.references, doubtful.job):
        assert fact in text(article)
    assert written.xpath("//dt[.='SHA-256']/following-sibling::dd[1]/code/text()").count(rows[0].checksum) == 1
    assert len(written.find_class("facts")) == len(rows)
    assert "could not be judged" in text(reported(archive, rows.job, rows[1].id))
    with pytest.raises(UnusableInput, match="Only identify"):
        reported(archive, archive.group().job)


def test_the_command_line_writes_the_same_report_wherever_the_work_runs(scans, tmp_path):
    def pictures_in(name, *place, env=None):
        asked, out = scans / "asked/writer-b.png", tmp_path / f"{name}.html"
        done = pages.whosehand("identify", asked, "--known", scans / "known", "--report", out, *place, env=env)
        assert done.returncode == 0, done.stderr
        written = html.parse(out)
        assert "Written by writer-b" in text(written.getroot())
        assert not written.xpath("//script | //link | //a[not(starts-with(@href, '#'))]")
        return written.xpath("//@src")

    alone = pictures_in("alone", "--workers", "1")
    assert len(alone) > 2
    assert all(source.startswith("data:image/") for source in alone)
    assert pictures_in("kept", "--archive", tmp_path / "archive", "--workers", "1") == alone
    with served(tmp_path / "archive") as service:
        assert pictures_in("served", env=service.env) == alone
