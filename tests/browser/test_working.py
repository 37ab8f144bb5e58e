"""A day's work in one archive, whose names are awkward."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests import pages
from tests.browser.steps import drag, ended, follow, go, key, press, start, viewer_ready
from tests.serving import served
from whosehand import Choice, Client
from whosehand.evidence.wording import percent

NAMES = {1: "<script>alert(1)</script>", 2: "סופר הקהילה", 3: "writer/c & co?"}
SHELFMARK = '"><img src=x onerror=alert(2)> f.'

pytestmark = pytest.mark.usefixtures("signed_in")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("working")
    for name, seeds in (("known", (1, 2)), ("asked", (3,))):
        with (folder / f"{name}.csv").open("w", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["file", "id", "writer"])
            for writer, seed in ((writer, seed) for writer in NAMES for seed in seeds):
                scan = pages.save(folder / name / f"{writer}-{seed}.png", pages.page(writer, seed))
                rows.writerow([scan, f"{SHELFMARK}{3 * writer + seed}", NAMES[writer]])
    with served(folder / "archive") as service, Client(service.url, service.token) as service.client:
        service.rows = service.client.identify(folder / "asked.csv", folder / "known.csv")
        yield service


def standing(service):
    return [(each.action, each.writer) for each in reversed(service.client.decisions()) if not each.undone]


def test_the_queue_is_worked_by_keyboard_with_the_most_doubtful_first(page, service):
    by_id, seen = {row.id: row for row in service.rows}, []
    go(page, "Queue")
    for _ in by_id:
        seen.append(by_id[page.locator("h1").inner_text()])
        key(page, "j")
    certainties = [abs(row.confidence - 0.5) for row in seen]
    assert certainties == sorted(certainties)
    assert len({row.id for row in seen}) == 3

    key(page, "j")
    key(page, "k")
    for pressed in "cr2":
        key(page, pressed)
    expect(page.get_by_role("heading", name="Nothing is waiting")).to_be_visible()
    made = [("confirm", seen[0].nearest), ("reject", seen[1].nearest), ("name", seen[2].candidates[1].writer)]
    assert standing(service) == made

    for row in (seen[2], seen[1]):
        key(page, "u")
        expect(page.locator("h1")).to_have_text(row.id)
    page.keyboard.press("e")
    page.keyboard.press("n")
    page.keyboard.type("cru j2")  # each of these is a key, but not while a name is typed
    key(page, "Enter")
    assert standing(service) == [made[0], ("name", "cru j2")]
    assert [reference.id for reference in service.client.references("cru j2")] == [seen[1].id]

    go(page, "Decisions")
    with page.expect_navigation():
        page.get_by_role("row").filter(has_text="cru j2").get_by_role("button", name="Undo").click()
    assert service.client.references("cru j2") == []


def test_the_scan_zooms_pans_and_shows_its_ink(page, service):
    page.goto(f"{service.url}/pages/{service.rows[0].key}")
    viewer_ready(page)
    paper, ink = page.locator(".paper"), page.locator(".ink")
    fitted = paper.bounding_box()
    page.keyboard.press("+")
    zoomed = paper.bounding_box()
    assert zoomed["width"] == pytest.approx(1.5 * fitted["width"], abs=2)
    drag(page, page.locator("#viewer"), (0.5, 0.5), (0.3, 0.5))
    assert paper.bounding_box()["x"] < zoomed["x"] - 100
    page.keyboard.press("i")
    expect(ink).to_have_js_property("naturalWidth", paper.evaluate("(picture) => picture.naturalWidth"))
    assert ink.bounding_box() == paper.bounding_box()
    expect(page.locator(".legend").get_by_text("Print")).to_be_visible()
    page.keyboard.press("0")
    assert paper.bounding_box() == fitted


def test_a_box_drawn_on_a_page_enrols_that_region(page, service):
    page.keyboard.press("/")
    page.keyboard.type("F.009")
    key(page, "Enter")
    expect(page.locator(".tile")).to_have_count(1)
    follow(page, f"{SHELFMARK}9")
    press(page, "Draw a box")
    drag(page, page.locator(".paper"), (0.05, 0.2), (0.95, 0.8))
    page.get_by_label("Whose writing is in the box?").fill("writer-d")
    press(page, "Enrol the box")
    ended(page)
    (reference,) = service.client.references("writer-d")
    page.close()  # or it may still ask for the thumbnail of what is removed
    service.client.remove(reference.key)
    height, width = pages.page(2, 3).shape
    box = [float(side) for side in reference.id.rpartition("@")[2].split(",")]
    assert box == pytest.approx([0.05 * width, 0.2 * height, 0.9 * width, 0.6 * height], abs=4)


def test_hands_are_named_merged_and_split(page, service):
    go(page, "Hands")
    press(page, "Group all pages")
    ended(page)
    follow(page, "See the hands")
    first, second, *_ = before = service.client.hands()
    for hand in (first, second):
        page.get_by_label(f"Tick {hand.hand}").check()
    press(page, "Merge the ticked hands")
    expect(page.locator(".tile")).to_have_count(first.pages + second.pages)
    page.get_by_label("Whose hand is it?").fill(NAMES[1])
    key(page, "Enter")
    expect(page.locator("h1")).to_have_text(f"{first.hand}: {NAMES[1]}")
    page.get_by_role("checkbox").first.check()
    press(page, "Split off")
    expect(page.locator(".tile")).to_have_count(1)
    assert len(service.client.hands()) == len(before)
    key(page, "u")
    expect(page.locator(".tile")).to_have_count(first.pages + second.pages)
    assert len(service.client.hands()) == len(before) - 1


def test_a_volume_is_a_strip_with_letters_and_its_changes(page, service, tmp_path):
    volume = pages.save(tmp_path / "volume.tif", *(pages.page(writer, seed) for writer in (1, 3) for seed in (1, 2, 3)))
    go(page, "Submit")
    page.get_by_label("Choose files").set_input_files(volume)
    start(page, "changes")
    expect(page.locator(".strip .letter")).to_have_text(["A", "B"])
    expect(page.locator(".tile").filter(has=page.locator(".change"))).to_have_text([re.compile("volume.tif#4")])
    chance = percent(list(service.client.rows(service.client.jobs(1)[0]))[3].confidence)
    expect(page.locator(".runs li")).to_contain_text(f"The chance that the writer changes here is {chance}.")
    expect(page.locator("#at-3")).to_contain_text(f"Chance {chance}")


def test_every_view_fits_a_tablet_and_keeps_names_as_text(page, service):
    page.set_viewport_size({"width": 768, "height": 1000})
    for view in ("/", "/submit", "/jobs", "/decisions", "/hands", "/pages", "/queue", f"/jobs/{service.rows.job.id}"):
        page.goto(service.url + view)
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), view
    for row in service.rows:
        expect(page.get_by_role("row").filter(has_text=row.id)).to_contain_text(row.nearest)
    for name in NAMES.values():
        go(page, "Writers")
        follow(page, name)
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator(".tile")).to_have_count(2)
        assert page.locator("h1 bdi").evaluate("(name) => name.matches(':dir(rtl)')") == (name == NAMES[2])


def test_a_key_pressed_on_a_stale_view_saves_nothing_and_a_misspelt_name_is_queried(page, service, provoked):
    row = service.rows[0]
    page.goto(f"{service.url}/queue/{row.key}")
    service.client.decide(Choice(action="name", person="colleague", pages=[row.key], writer="Émile"))
    key(page, "c")
    expect(page.get_by_role("heading", name="Your decision was not saved")).to_be_visible()
    assert standing(service) == [("name", "Émile")]
    follow(page, "See it as it is now")
    page.get_by_label("A note on the decision").fill("Signed.")
    page.get_by_label("Another writer, or a new one").fill("emile")
    key(page, "Enter")
    with page.expect_navigation():
        press(page, "I mean Émile")
    assert (standing(service), service.client.decisions()[0].note) == ([("name", "Émile")] * 2, "Signed.")
    provoked.append("status of 409")
