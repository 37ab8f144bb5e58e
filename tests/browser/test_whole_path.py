import re

from playwright.sync_api import expect

from tests.browser.steps import downloaded, ended, exported, follow, go, key, press, sign_in, start, viewer_ready
from tests.pages import WRITERS
from tests.serving import served

ARABIC = "كاتب الديوان"


def test_from_signing_in_to_exporting_a_correction_that_outlasts_a_rerun(page, scans, tmp_path):
    with served(tmp_path / "archive") as service:
        sign_in(page, service)
        follow(page, "Enrol pages")
        page.get_by_label("Choose a folder").set_input_files(scans / "known")
        start(page, "enrol")
        go(page, "Writers")
        expect(page.locator(".groups h2")).to_have_text(list(WRITERS))

        go(page, "Submit")
        page.get_by_label("Choose files").set_input_files(list((scans / "asked").iterdir()))
        start(page, "identify")
        job = page.url
        expect(page.locator("tbody .badge")).to_have_text(["Too little writing", "Failed", *["Identified"] * 3])
        follow(page, "Failed 1")
        expect(page.locator("tbody tr")).to_have_text([re.compile("broken.png.*damaged", re.DOTALL)])

        page.goto(job)
        follow(page, "writer-a.png")
        expect(page.locator(".verdict h2")).to_have_text("Written by writer-a")
        nearest, runner_up = page.locator(".why").all()[:2]
        expect(nearest.locator("thead")).to_contain_text("known/writer-a/")
        expect(runner_up.locator("thead")).to_contain_text(re.compile("known/writer-[bc]/"))
        viewer_ready(page)
        nearest.locator(".crop").first.click()
        expect(page.locator(".outline")).to_be_in_viewport()
        nearest.locator(".crop").nth(1).click()
        expect(page.locator("h1")).to_contain_text("known/writer-a/")
        expect(page.locator(".outline")).to_be_in_viewport()

        go(page, "Queue")
        corrected = page.locator("h1").inner_text()
        page.keyboard.press("n")
        page.keyboard.type(ARABIC)
        key(page, "Enter")
        expect(page.get_by_role("status").filter(has_text="Your last decision")).to_contain_text(ARABIC)

        page.goto(job)
        with page.expect_navigation():
            press(page, "Retry")
        ended(page)
        expect(page.get_by_role("row").filter(has_text=corrected)).to_contain_text(ARABIC)
        follow(page, "Ask something else")
        start(page, "identify")
        assert page.url != job
        rows = exported(page)
        assert len(rows) == 5
        assert [rows[corrected][column] for column in ("writer", "decided_by", "person")] == [
            ARABIC,
            "person",
            "reviewer",
        ]
        downloaded(page, page.get_by_role("link", name="Report")).save_as(tmp_path / "report.html")

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("article")).to_have_count(3)
    expect(page.locator("article").filter(has_text=corrected)).to_contain_text(f"Written by {ARABIC}")
    assert page.evaluate("() => document.images.length > 6 && [...document.images].every((each) => each.naturalWidth)")
