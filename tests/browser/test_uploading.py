"""No file that is dropped may go missing without a word."""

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
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for event in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": event, "x": 600, "y": 200, "data": data})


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


def test_an_upload_is_tried_again_and_one_that_never_arrives_gets_a_failed_row(page, service, tmp_path, complaints):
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
    complaints[:] = [said for said in complaints if "Failed to load resource: net::" not in said]


def test_a_refusal_keeps_the_files_and_a_list_gives_the_ids(page, service, tmp_path, complaints):
    scan = pages.save(tmp_path / "1.png", pages.page(1, 1))
    (tmp_path / "list.csv").write_text("file,id\n1.png,MS 1\n")
    drop(page, scan, tmp_path / "list.csv")
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("Type the name of the writer")
    page.get_by_label("The writer's name").fill("writer-a")
    start(page, "enrol")
    assert [reference.id for reference in service.client.references("writer-a")] == ["MS 1"]
    complaints[:] = [said for said in complaints if "status of 422" not in said]
