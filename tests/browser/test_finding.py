"""Finding one's way in an archive that has many jobs and hands, and a file whose pages share one id."""

import re

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests import pages
from tests.browser.steps import downloaded, drag, ended, exported, follow, go, key, press, sign_in, viewer_ready
from tests.serving import served
from whosehand import Archive, Choice, Client
from whosehand.catalogue import tokens
from whosehand.curation.grouping import regroup
from whosehand.pipeline import planning
from whosehand.records.entries import Entry
from whosehand.records.jobs import Request
from whosehand.synthetic.pages import blank_page

LIST = "file,id,document\nletter.tif,MS_Add_04002_f006r,Égerton 12\n"
SCRAPS = 13  # each is a hand, and they are more than one sheet holds

pytestmark = pytest.mark.usefixtures("signed_in")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finding")
    for name, writer in pages.WRITERS.items():
        pages.save(folder / "known" / name / "1.png", pages.page(writer, 1))
    pages.save(folder / "letter.tif", blank_page(1), pages.page(1, 2), pages.page(1, 3))
    (folder / "list.csv").write_text(LIST, encoding="utf-8")
    for number in range(SCRAPS):
        pages.save(folder / "scraps" / f"{number}.png", blank_page(1)[: 8 + number, :8])
    with Archive(folder / "archive", workers=1) as archive:
        scraps, rows = archive.add(folder / "scraps"), archive.identify(folder / "list.csv", folder / "known")
        with archive.stores.catalogue.writing() as connection:
            hands = {row.key: 0 for row in rows[1:]} | {row.key: number for number, row in enumerate(scraps, 1)}
            regroup(connection, hands, {})
            read_only = tokens.create(connection, "reading", False)[1]
    with served(folder / "archive") as service, Client(service.url, service.token) as service.client:
        service.rows, service.scraps, service.folder, service.read_only = rows, scraps, folder, read_only
        yield service


def decide(service, action, person="colleague", **choice):
    return service.client.decide(Choice(action=action, person=person, **choice))


def search(page, typed):
    page.get_by_label("Find an id or document").fill(typed)
    key(page, "Enter")
    return page.locator(".tile > a")


def test_a_page_is_found_by_its_document_or_a_part_of_its_id_and_told_apart_by_its_number(page, service):
    names = {f"MS_Add_04002_f006r, page {number}" for number in (1, 2, 3)}
    for typed, found in (("Add 4002", names), ("add. 4002 f6", names), ("égerton 12", names), ("Add 400", set())):
        assert set(search(page, typed).all_inner_texts()) == found, typed
    page.goto(f"{service.url}/jobs/{service.rows.job.id}")
    expect(page.locator("tbody th")).to_have_text(sorted(names))


def test_a_jobs_table_can_be_read_on_a_phone(page, service):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{service.url}/jobs/{service.rows.job.id}")
    assert page.locator("tbody th").first.bounding_box()["height"] < 50
    assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_decided_page_moves_to_the_tab_of_its_new_verdict(page, service):
    blank, named, _ = service.rows
    assert (blank.verdict, named.verdict) == ("too_little_writing", "identified")
    decide(service, "name", pages=[blank.key], writer="writer-b")
    decide(service, "reject", pages=[named.key])
    page.goto(f"{service.url}/jobs/{service.rows.job.id}")
    expect(page.locator(".tabs a")).to_have_text(["All 3", "Identified 2", "Unknown 1"])
    follow(page, "Unknown 1")
    expect(page.locator("tbody th")).to_have_text([re.compile("page 2")])
    service.client.wait(service.client.rerun(service.rows.job.id))  # its rows are no longer the latest
    page.reload()
    expect(page.locator(".tabs a")).to_have_text(["All 3", "Identified 2", "Unknown 1"])


def test_hands_are_counted_found_and_merged_across_sheets_or_by_name(page, service):
    decide(service, "name", hands=["Hand 5"], writer="Émile")
    go(page, "Hands")
    expect(page.locator("h1")).to_have_text(f"{SCRAPS + 1} hands")
    page.get_by_label("Tick Hand 2", exact=True).check()
    follow(page, "Next →")
    page.get_by_label("Tick Hand 14").check()
    expect(page.locator(".ticked")).to_contain_text("2 ticked, 1 of them not shown here")
    press(page, "Merge the ticked hands")
    expect(page.locator(".tile")).to_have_count(2)
    page.get_by_label("Another hand's number or name").fill("emile")
    key(page, "Enter")
    expect(page.locator(".tile")).to_have_count(3)
    go(page, "Hands")
    expect(page.locator(".ticked")).to_be_hidden()
    page.get_by_label("Find a hand by name or number").fill("emi")
    key(page, "Enter")
    expect(page.locator(".groups h2")).to_have_text([re.compile("Émile 3 pages")])


def test_a_page_and_its_tile_show_their_named_hand(page, service):
    decide(service, "name", hands=["Hand 2"], writer="Émile")
    search(page, "scraps/0")
    expect(page.locator(".tile")).to_contain_text("Hand 2: Émile")
    page.locator(".tile > a").click()
    expect(page.locator(".side h2")).to_have_text("In the hand named Émile")


def test_a_split_leaves_no_tick_behind_and_no_dead_link_once_undone(page, service):
    page.goto(f"{service.url}/hand?hand=Hand+1")
    page.get_by_role("checkbox").first.check()
    with page.expect_navigation():
        press(page, "Split off")
    split = service.client.decisions()[0]
    page.go_back()
    expect(page.get_by_role("button", name="Split off")).to_be_disabled()
    expect(page.locator("input:checked")).to_have_count(0)
    decide(service, "name", hands=split.hands, writer="Émile")
    service.client.undo(split.id, "reviewer")
    go(page, "Decisions")
    expect(page.locator("tbody")).to_contain_text(split.hands[0])
    expect(page.get_by_role("link", name=split.hands[0])).to_have_count(0)


def test_a_decision_after_the_sign_in_has_ended_is_said_to_be_lost(page, service):
    page.goto(address := f"{service.url}/queue/{service.rows[1].key}")
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    proof = page.get_by_role("button", name="Sign out").get_attribute("value")
    assert httpx.post(f"{service.url}/sign-out", data={"csrf": proof}, cookies=cookies, timeout=None).is_redirect
    key(page, "c")
    expect(page.get_by_role("alert")).to_contain_text("your decision was not saved")
    page.get_by_label("Your name").fill("reviewer")
    page.get_by_label("Token").fill(service.token)
    key(page, "Enter")
    assert page.url == address


def test_undo_in_the_queue_outlasts_the_decisions_of_others_and_gives_notice(page, service):
    own = decide(service, "confirm", "reviewer", pages=[service.rows[1].key])
    for _ in range(51):
        decide(service, "name", "Reviewer", pages=[service.scraps[0].key], writer="writer-b")
    go(page, "Queue")
    key(page, "u")
    expect(page.get_by_role("status").filter(has_text="Undone")).to_contain_text("page 2 confirmed as by writer-a")
    assert service.client.decisions(1, own.id + 1)[0].undone


def test_a_report_shows_its_progress(page, service):
    page.goto(f"{service.url}/jobs/{service.rows.job.id}")
    held = []
    page.route("**/why/*", lambda route: held.append(route), times=1)
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#reported")).to_contain_text("page 1 of 2")
    with page.expect_download() as download:
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()
    assert download.value.path().read_text(encoding="utf-8").count("<dt>SHA-256</dt>") == len(service.rows)


def test_scores_are_explained_and_the_form_for_a_box_lies_below_the_scan(page, service):
    page.goto(f"{service.url}/pages/{service.rows[1].key}")
    expect(page.locator(".side")).to_contain_text("from -1 to 1, whatever the verdict. Scores rank the writers")
    press(page, "Draw a box")
    drag(page, page.locator(".paper"), (0.1, 0.5), (0.9, 0.95))
    viewer = page.locator("#viewer").bounding_box()
    assert page.locator("#box").bounding_box()["y"] >= viewer["y"] + viewer["height"]


FROM_MIDDLE_TO_LAST_DARK_LINE = """() => {
    const [detail, paper] = [".detail", ".paper"].map((selector) => document.querySelector(selector));
    const canvas = new OffscreenCanvas(detail.naturalWidth, 1).getContext("2d");
    canvas.drawImage(detail, 0, 0);
    const row = canvas.getImageData(0, 0, detail.naturalWidth, 1).data.filter((_, index) => index % 4 === 0);
    const { x, width } = detail.getBoundingClientRect();
    const { left, right } = paper.getBoundingClientRect();
    return x + (width * (row.findLastIndex((grey) => grey < 50) + 1)) / row.length - (left + right) / 2;
}"""


def test_zooming_reaches_lines_that_only_the_scans_own_pixels_hold(page, service, tmp_path):
    scan = np.full((2400, 7200), 255, np.uint8)
    scan[:, 1:3600:2] = 0  # the left half, which is plain grey once it is reduced
    (row,) = service.client.add(pages.save(tmp_path / "fine.png", scan))
    page.goto(f"{service.url}/pages/{row.key}")
    viewer_ready(page)
    for _ in range(8):
        page.keyboard.press("+")
    expect(page.locator(".detail")).to_be_visible()
    assert page.evaluate(FROM_MIDDLE_TO_LAST_DARK_LINE) == pytest.approx(0, abs=3)


def test_the_strip_leads_past_a_blank_leaf_to_the_first_page_of_a_hand(page, service):
    page.goto(f"{service.url}/jobs/{service.client.changes(service.folder / 'list.csv').job.id}")
    page.locator(".strip a").first.click()
    expect(page.locator(".tile:target")).to_contain_text("page 2")


def test_a_volumes_hands_are_named_and_exported(page, service):
    page.goto(f"{service.url}/jobs/{service.client.changes(service.folder / 'letter.tif').job.id}")
    page.get_by_label("Whose is Hand A?").fill("Émile")
    key(page, "Enter")
    expect(page.locator(".tile").filter(has_text="Émile")).to_have_count(2)
    assert [row["writer"] for row in exported(page).values()] == ["", "Émile", "Émile"]
    follow(page, "Hand A of a volume")
    page.locator(".tile > a").last.click()
    expect(page.get_by_role("link", name="Hand A of its volume: Émile")).to_be_visible()
    go(page, "Hands")
    assert exported(page)[service.scraps[0].id]["hand"] == "Hand 2"


def test_two_pages_from_two_searches_are_compared_side_by_side(page, service):
    for typed in ("known/writer-a", "known/writer-c"):
        expect(search(page, typed)).to_have_count(1)
        expect(page.get_by_role("button", name="Compare two")).to_be_disabled()
        page.get_by_role("checkbox").check()
    press(page, "Compare two")
    ended(page)
    said = service.client.compare(*(service.client.references(name)[0].key for name in ("writer-a", "writer-c")))
    expect(page.locator(".verdict")).to_contain_text(said.statement)
    expect(page.locator(".verdict h2")).to_contain_text({"different": "two writers"}.get(said.verdict, said.verdict))
    left, right = (viewer.bounding_box() for viewer in page.locator(".viewer").all())
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    expect(page.locator(".leaflet-image-layer")).to_have_count(2)
    page.locator(".crop").first.click()
    expect(page.locator(".outline:visible")).to_have_count(2)
    saved = downloaded(page, page.get_by_role("link", name="Export as CSV")).path()
    assert said.statement in saved.read_text(encoding="utf-8-sig")


def test_similar_pages_are_found_from_a_page_and_a_box_and_its_page_link_to_each_other(page, service):
    page.goto(whole := f"{service.url}/pages/{service.rows[1].key}")
    press(page, "Find similar")
    ended(page)
    expect(page.locator(".tile").nth(1)).to_contain_text(re.compile("page 3|writer-a"))
    page.goto(whole)
    press(page, "Draw a box")
    drag(page, page.locator(".paper"), (0.05, 0.2), (0.95, 0.8))
    press(page, "Identify it")
    ended(page)
    (box,) = service.client.rows(service.client.jobs(1)[0])
    page.goto(whole)
    page.get_by_role("link", name=box.id).click()
    expect(page.locator("h1")).to_contain_text(box.id)
    follow(page, "MS_Add_04002_f006r, page 2")
    expect(page.locator(".outline")).to_be_visible()
    page.goto(f"{service.url}/pages/{service.rows[2].key}")
    expect(page.get_by_role("link", name=box.id)).to_have_count(0)
    service.client.remove(box.key)


def test_a_writer_is_renamed_linked_and_merged(page, service, provoked):
    go(page, "Writers")
    follow(page, "writer-b")
    for label, typed in (("A new name", "Émile"), ("Address at GND", "https://authority.invalid/1")):
        page.get_by_label(label).fill(typed)
        key(page, "Enter")
    assert ("Émile", "https://authority.invalid/1") in [(w.writer, w.authority) for w in service.client.writers()]
    page.get_by_label("The same person as").fill("nobody")
    key(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("no writer called nobody")
    provoked.append("status of 404")
    page.go_back()
    page.get_by_label("The same person as").fill("writer-c")
    key(page, "Enter")
    expect(page.locator("h1")).to_have_text("writer-c")
    expect(page.locator(".tile")).to_have_count(2)


def test_a_read_only_visitor_is_offered_no_form_to_submit(page, service, provoked):
    with page.expect_navigation():
        press(page, "Sign out")
    sign_in(page, service, service.read_only)
    expect(page.locator("a[href^='/submit']")).to_have_count(0)
    page.goto(f"{service.url}/submit")
    expect(page.get_by_role("alert")).to_contain_text("read-only")
    provoked.append("status of 403")


def test_older_jobs_are_listed_and_a_cancelled_one_has_not_failed(page, service):
    with Archive(service.folder / "archive") as archive, archive.stores.catalogue.writing() as connection:
        for number in range(31):
            scan = Entry(source=f"{number}.png", checksum=service.rows[0].checksum)
            planning.cancel(connection, planning.submit(connection, Request(kind="add", scans=[scan])))
    go(page, "Jobs")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile(r"Cancelled\s+1 not done"))
    follow(page, "Older →")
    expect(page.locator("tbody tr").last).to_contain_text("scraps/0.png")
    follow(page, "Newest")
    page.locator("tbody a").first.click()
    expect(page.locator("tbody .badge")).to_have_text(["Cancelled"])
