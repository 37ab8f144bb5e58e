"""No file that is dropped may go missing without a word."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import pages
from tests.browser.steps import ended, follow, go, press, sign_in, start
from tests.serving import served
from whosehand import Client

MANY = 130  # a browser lists a dropped folder a hundred at a time


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with served(tmp_path_factory.mktemp("uploads")) as service, Client(service.url, service.token) as service.client:
        yield service


@pytest.fixture(autouse=True)
def _at_the_form(page, service):
    sign_in(page, service)
    go(page, "Submit")


def drop(page, *paths):
    """As the desktop does it, so that folders arrive as folders."""
    summary = page.locator("#summary")
    before = summary.text_content()
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for event in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": event, "x": 600, "y": 200, "data": data})
    expect(summary).not_to_have_text(before)
    expect(summary).to_contain_text(" MB")  # the folders have been looked through


def small(path, number):
    return pages.save(path, np.full((8, 8), number, np.uint8))


def rows(service):
    return list(service.client.rows(service.client.jobs(1)[0]))


def test_every_file_of_a_large_dropped_folder_is_accounted_for(page, service, tmp_path):
    for number in range(MANY):
        small(tmp_path / "box" / "volume" / f"f{number}.png", number)
    for name in ("notes.txt", "._f1.png"):
        (tmp_path / "box" / name).write_text("not a scan")
    twins = [small(tmp_path / side / "same name.png", number) for number, side in enumerate("ab")]
    drop(page, tmp_path / "box", *twins)
    expect(page.locator("#summary")).to_contain_text(f"{MANY + 4} files")
    start(page, "add")
    in_order = [f"box/volume/f{number}.png" for number in range(MANY)]
    added = rows(service)
    assert [row.source for row in added[:MANY]] == in_order
    assert len({row.key for row in added[MANY:]}) == len(twins)
    follow(page, "Last")
    expect(page.locator("tbody tr")).to_have_count((MANY + 2) % 48)
    follow(page, "See which, and why")
    expect(page.locator("tbody th")).to_have_text(["box/._f1.png", "box/notes.txt"])


def test_an_upload_is_tried_again_and_one_that_never_arrives_gets_a_failed_row(page, service, tmp_path, provoked):
    files = [small(tmp_path / f"{number}.png", 200 + number) for number in range(3)]
    page.get_by_label("Choose files").set_input_files(files)
    files[1].unlink()
    page.clock.install()
    page.route("**/uploads", lambda route: route.abort(), times=1)
    page.locator("[name=kind][value=add]").check()
    press(page, "Start")
    while not page.get_by_role("alert").is_visible():
        page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("1.png")
    press(page, "Go on, and list those files as failed")
    page.clock.resume()
    ended(page)
    assert [(row.source, "could not be uploaded" in row.reason) for row in rows(service)] == [
        ("0.png", False),
        ("1.png", True),
        ("2.png", False),
    ]
    provoked.append("Failed to load resource: net::")


def test_a_refusal_keeps_the_files_and_a_list_gives_the_ids(page, service, tmp_path, provoked):
    scan = pages.save(tmp_path / "1.png", pages.page(1, 1))
    (tmp_path / "list.csv").write_text("file,id\n1.png,MS 1\n")
    drop(page, scan, tmp_path / "list.csv")
    page.locator("[name=kind][value=enrol]").check()
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("The list list.csv names no writer")
    page.get_by_label("The writer's name").fill("writer-a")
    start(page, "enrol")
    assert [reference.id for reference in service.client.references("writer-a")] == ["MS 1"]
    provoked.append("status of 422")


def writers_shown(page, *dropped):
    page.locator("[name=kind][value=enrol]").check()
    drop(page, *dropped)
    return page.locator("#writers li")


def test_the_writers_are_shown_before_an_enrolment_starts_and_on_each_row(page, service, tmp_path):
    for seed, name in enumerate(("Letters", "Will"), 1):
        pages.save(tmp_path / "Victor Hugo" / name / "1.png", pages.page(2, seed))
    shown = writers_shown(page, tmp_path / "Victor Hugo")
    expect(shown).to_have_text(["Letters: 1 scan", "Will: 1 scan"])
    press(page, "They are all by one writer, “Victor Hugo”")
    expect(shown).to_have_text(["Victor Hugo: 2 scans"])
    expect(page.locator("#writers p")).to_contain_text("2 folders: Victor Hugo/Letters, Victor Hugo/Will")
    start(page, "enrol")
    expect(page.locator("tbody td a")).to_have_text(["Victor Hugo"] * 2)
    assert len(service.client.references("Victor Hugo")) == 2


@pytest.mark.parametrize(
    ("inside", "writers"),
    [(("a/1.png", "b/1.png"), ["a: 1 scan", "b: 1 scan"]), (("1.png", "2.png"), ["box: 2 scans"])],
)
def test_a_zip_file_in_a_folder_names_writers_if_it_has_subfolders(page, tmp_path, inside, writers):
    for number, name in enumerate(inside):
        small(tmp_path / "packed" / name, number)
    shutil.make_archive(tmp_path / "box" / "scans", "zip", tmp_path / "packed")
    expect(writers_shown(page, tmp_path / "box")).to_have_text(writers)


def test_an_inventory_is_named_as_the_cause_and_no_list_stays_chosen(page, tmp_path):
    for number, name in enumerate("abc"):
        small(tmp_path / "known" / name / "1.png", number)
    (tmp_path / "known" / "inventory.csv").write_text("file,shelf\na/1.png,1\nb/1.png,2\n")
    shown = writers_shown(page, tmp_path / "known")
    expect(page.locator("#writers p")).to_contain_text("The list known/inventory.csv names no writer")
    page.locator("#list").select_option("")
    expect(shown).to_have_text([f"{name}: 1 scan" for name in "abc"])
    drop(page, (tmp_path / "known" / "inventory.csv").with_name("a"))
    expect(page.locator("#summary")).to_contain_text("5 files")
    expect(page.locator("#list")).to_have_value("")


def test_a_list_beside_the_folder_of_its_scans_is_matched_unless_two_folders_fit(page, service, tmp_path, provoked):
    for number, name in enumerate(("scans/1.png", "scans/2.png", "copies/1.png")):
        small(tmp_path / name, 220 + number)
    (tmp_path / "list.csv").write_text("file,id\n1.PNG,MS 9\n")
    page.locator("[name=kind][value=add]").check()
    drop(page, tmp_path / "list.csv", tmp_path / "scans", tmp_path / "copies")
    expect(page.locator("#summary")).to_contain_text("4 files")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("Its rows fit files in both")
    press(page, "Clear")
    drop(page, tmp_path / "list.csv", tmp_path / "scans")
    expect(page.locator("#summary")).to_contain_text("3 files")
    start(page, "add")
    assert [(row.id, bool(row.key)) for row in rows(service)] == [("MS 9", True)]
    follow(page, "See which, and why")
    expect(page.locator("tbody th")).to_have_text(["scans/2.png"])
    provoked.append("status of 422")
