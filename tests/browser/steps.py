"""What a person does again and again."""

import csv

from playwright.sync_api import expect


def sign_in(page, service, token=None, person="reviewer"):
    page.goto(service.url)
    page.get_by_label("Your name").fill(person)
    page.get_by_label("Token").fill(token or service.token)
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name).click()


def go(page, section):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def key(page, name):
    """Press a key that leads to another view, and wait until that view takes keys."""
    page.wait_for_load_state()
    with page.expect_navigation():
        page.keyboard.press(name)


def start(page, kind):
    page.locator(f"[name=kind][value={kind}]").check()
    press(page, "Start")
    ended(page)


def viewer_ready(page):
    """Wait until the scan has loaded and can be zoomed and drawn on."""
    expect(page.get_by_role("button", name="Fit")).to_be_visible()


def ended(page):
    expect(page.locator("h1 .badge")).to_have_text("Done")
    page.wait_for_load_state()


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value


def exported(page):
    page.wait_for_load_state()
    page.get_by_label("Export format").select_option("csv")
    with downloaded(page, page.get_by_role("button", name="Export")).path().open(encoding="utf-8-sig") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def drag(page, element, start, end):
    """From one point of an element to another, each in shares of its width and height."""
    frame = element.bounding_box()
    (x0, y0), (x1, y1) = ((frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]) for x, y in (start, end))
    page.mouse.move(x0, y0)
    page.mouse.down()
    page.mouse.move(x1, y1, steps=2)
    page.mouse.up()
