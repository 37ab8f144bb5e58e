"""Letters of several pages: one verdict for each, and a queue that goes by them."""

import pytest
from playwright.sync_api import expect

from tests import pages
from tests.browser.steps import follow, go, key, start
from tests.serving import served
from whosehand import Choice, Client
from whosehand.synthetic.pages import blank_page

LIST = "file,id,document\n" + "".join(f"{leaf}.png,{leaf}r,Letter 7\n" for leaf in (1, 2, 3))

pytestmark = pytest.mark.usefixtures("signed_in")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Letter 7 has two pages by writer-a and an enclosure by writer-c. The will is one file by writer-b."""
    folder = tmp_path_factory.mktemp("documents")
    for name, writer in pages.WRITERS.items():
        pages.save(folder / "known" / name / "1.png", pages.page(writer, 1))
    for leaf, (writer, seed) in enumerate(((1, 2), (1, 3), (3, 2)), 1):
        pages.save(folder / f"{leaf}.png", pages.page(writer, seed))
    (folder / "list.csv").write_text(LIST)
    will = pages.save(folder / "will.tif", pages.page(2, 2), blank_page(1), pages.page(2, 3))
    with served(folder / "archive") as service, Client(service.url, service.token) as service.client:
        service.rows, service.will = service.client.identify([folder / "list.csv", will], folder / "known"), will
        yield service


def standing(service):
    names = {row.key: row.id.rpartition("/")[2] for row in service.rows}
    return {names[each.pages[0]]: each.writer for each in service.client.decisions() if not each.undone}


def test_the_queue_meets_each_document_once_and_decides_and_undoes_its_pages_together(page, service):
    go(page, "Queue")
    follow(page, "Go by document")
    met = []
    for _ in range(3):
        met.append(page.locator("h1").inner_text())
        key(page, "j")
    assert (met[0], set(met)) == (met[2], {"Letter 7", str(service.will)})

    decided = [{}]
    for _ in range(3):  # the enclosure is not ticked with its letter, so it waits for a turn of its own
        key(page, "c")
        decided.append(standing(service))
    letter, will = {"1r": "writer-a", "2r": "writer-a"}, {"will.tif#1": "writer-b", "will.tif#3": "writer-b"}
    assert decided[-1] == letter | will | {"3r": "writer-c"}
    assert decided[1] in (letter, will)
    expect(page.get_by_role("heading", name="Nothing is waiting")).to_be_visible()
    for before in reversed(decided[:-1]):
        key(page, "u")
        assert standing(service) == before
    expect(page.get_by_role("status")).to_contain_text("Undone: 2 pages of a document confirmed as by")


def test_nothing_is_saved_if_a_colleague_has_decided_on_any_ticked_page(page, service, provoked):
    page.goto(f"{service.url}/pages/{service.rows[0].key}")
    follow(page, "Letter 7")
    expect(page.locator(".verdict")).to_contain_text("Its pages disagree")
    service.client.decide(Choice(action="name", person="colleague", pages=["2r"], writer="writer-b"))
    key(page, "c")
    expect(page.get_by_role("alert")).to_contain_text("colleague")
    assert standing(service) == {"2r": "writer-b"}
    follow(page, "See it as it is now")
    expect(page.locator(".tile").nth(1)).to_contain_text("Decided writer-b")
    expect(page.get_by_label("Tick 2r")).not_to_be_checked()
    provoked.append("status of 409")


def test_the_submit_form_gives_one_verdict_for_a_document(page, service):
    go(page, "Submit")
    page.get_by_label("Choose files").set_input_files(service.will)
    page.get_by_label("Give one verdict for each document").check()
    start(page, "identify")
    expect(page.locator("tbody th")).to_have_text(["will.tif 2 pages with writing"])
    follow(page, "will.tif")
    expect(page.locator(".verdict h2")).to_have_text("Written by writer-b")
    expect(page.locator(".tile .badge")).to_have_text(["Identified", "Too little writing", "Identified"])
    expect(page.locator(".why .crop").first).to_be_visible()
    page.locator(".tile > a").last.click()
    expect(page.locator(".side .note").first).to_contain_text("A decision here is on this page only.")
    key(page, "r")
    assert standing(service) == {"will.tif#3": "writer-b"}
    service.client.wait(service.client.rerun(service.rows.job.id))  # the other tests meet the answers page by page
