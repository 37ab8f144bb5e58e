"""Two colleagues at the review pages, and a script beside them."""

import pytest
from lxml import html
from sqlalchemy import delete

from tests.pages import page, save
from tests.visiting import Visitor, text
from whosehand.catalogue import reservations, schema, tokens
from whosehand_services.app import create_app


@pytest.fixture
def rows(archive, scans):
    return archive.identify([scans / "asked/writer-a.png", scans / "asked/writer-b.png"])


@pytest.fixture
def token(archive):
    with archive.stores.catalogue.writing() as connection:
        return tokens.create(connection, "desk", writable=True)[1]


@pytest.fixture
def colleagues(archive, token):
    app = create_app(archive)
    return [Visitor(app, token, person) for person in ("first", "second", "third")]


def press(visitor, view, label, **typed):
    """Send the form of the button with this text, as a browser would."""
    (button,) = [each for each in view.xpath("//button") if text(each).startswith(label)]
    (form,) = button.xpath("ancestor::form")
    pressed = {button.get("name"): button.get("value")} if button.get("name") else {}
    return visitor.http.post(button.get("formaction") or form.action, data=dict(form.form_values()) | pressed | typed)


def test_colleagues_get_different_pages_until_one_leaves(colleagues, rows, monkeypatch):
    first, second, third = colleagues
    given = [each.http.get("/queue").location for each in (first, second, first)]
    assert given[0] == given[2] != given[1]
    assert "Colleagues have the waiting pages open" in text(third.open("/queue"))
    assert "first has this page open too" in text(third.open(given[0]))
    first.post("/sign-out")
    assert third.http.get("/queue").location == given[0]
    now = reservations.time.time()
    monkeypatch.setattr(reservations.time, "time", lambda: now + reservations.SECONDS + 1)
    assert second.http.get("/queue").location == given[0]


def test_a_decision_on_a_stale_view_is_stopped_here_and_over_the_api(archive, colleagues, rows, token):
    (first, second, _), row = colleagues, rows[0]
    views = [each.open(f"/queue/{row.key}") for each in (first, second)]
    assert press(first, views[0], "Confirm writer-a", reference="on", note="Signed.").status_code == 303
    late = press(second, views[1], "writer-b")
    assert (late.status_code, "now a reference of writer-a" in late.text, "first" in late.text) == (409, True, True)
    choice = {"action": "name", "person": "script", "pages": [row.key], "writer": "writer-b", "seen": row.revision}
    answer = second.http.post("/api/v1/decisions", json=choice, headers={"Authorization": f"Bearer {token}"})
    assert (answer.status_code, answer.json["type"]) == (409, "urn:whosehand:Conflict")
    assert [decision.note for decision in archive.decisions()] == ["Signed."]

    fresh = second.open(html.fromstring(late.text).xpath("//a[text()='See it as it is now']/@href")[0])
    assert press(second, fresh, "writer-b").status_code == 303
    assert "attributed to writer-b, in place of writer-a" in text(second.open("/decisions"))


def test_a_reference_is_withdrawn_by_a_button_and_the_answer_offers_to_run_again(archive, colleagues, rows):
    visitor, reference = colleagues[0], rows[0].candidates[0].reference
    press(visitor, visitor.open(f"/pages/{reference}"), "Withdraw as a reference of writer-a")
    view = visitor.open(f"/pages/{rows[0].key}")
    assert "has since been withdrawn" in text(view)
    again = archive.results(press(visitor, view, "Run its job again").location.rpartition("/")[2])
    assert (again.job.id != rows.job.id, again[0].outdated) == (True, False)


def test_a_typed_name_is_suggested_and_another_spelling_of_it_is_queried(archive, colleagues, rows):
    visitor = colleagues[0]
    press(visitor, visitor.open(f"/pages/{rows[0].key}"), "Name", typed="Émile Zola")
    assert visitor.http.get("/writers/suggestions?named=emile").json == ["Émile Zola"]
    asked = press(visitor, visitor.open(f"/pages/{rows[1].key}"), "Name", typed="emile zola")
    assert (asked.status_code, "`" in asked.text) == (409, False)
    press(visitor, html.fromstring(asked.text), "I mean Émile Zola")
    assert [row.writer for row in archive.attributions()] == ["Émile Zola"] * 2


def test_a_writer_is_merged_and_linked_from_their_page(archive, colleagues, rows):
    visitor = colleagues[0]
    asked = press(visitor, visitor.open("/writer?writer=writer-a"), "Rename writer-a", to="writer-b")
    view = visitor.open(press(visitor, html.fromstring(asked.text), "Merge writer-a into writer-b").location)
    assert "writer-a merged into writer-b" in text(view)
    view = visitor.open(press(visitor, view, "Link writer-b", authority="https://d-nb.info/gnd/118554654").location)
    assert view.xpath("//a[@rel='noreferrer']/@href") == [archive.attributions()[0].authority]
    assert visitor.open(f"/pages/{rows[0].key}/why/1").xpath("string(//h1)") == "Why writer-b"


def test_the_strip_of_a_volume_keeps_its_hands_when_the_first_pages_of_runs_go(archive, colleagues, tmp_path):
    found = archive.changes(save(tmp_path / "volume.tif", *(page(writer, n) for writer in (1, 2) for n in (1, 2, 3))))
    for gone, letters in ((found[3:4], ["A", "B"]), (found[:3], ["B"])):
        archive.remove(*(row.key for row in gone))
        assert colleagues[0].open(f"/jobs/{found.job.id}").xpath("//*[@class='letter']/text()") == letters


def test_pages_can_be_decided_on_after_their_signatures_are_cleared_but_a_blank_one_is_no_reference(
    archive, colleagues, scans
):
    blank, written = archive.identify([scans / "asked/blank.png", scans / "asked/writer-a.png"])
    with archive.stores.catalogue.writing() as connection:
        connection.execute(delete(schema.signatures))
    visitor = colleagues[0]
    for row, status in ((blank, 422), (written, 303)):
        assert (
            press(visitor, visitor.open(f"/pages/{row.key}"), "Name", typed="writer-a", reference="on").status_code
            == status
        )
    assert [page.key for page in archive.references() if page.key in (blank.key, written.key)] == [written.key]
