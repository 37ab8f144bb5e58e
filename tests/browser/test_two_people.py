"""Two people at once, on the whole service: its intake, MinIO, Redis and a worker."""

from concurrent.futures import ThreadPoolExecutor

import httpx
from playwright.sync_api import expect

from tests.browser.steps import go, key, sign_in
from tests.cluster.up import up
from whosehand import Client

FORM = "(form) => Object.fromEntries(new FormData(form))"


def test_two_people_see_evidence_decide_and_undo_without_overwriting_each_other(open_window, scans, tmp_path):
    with up(tmp_path / "data", "--workers", 1) as service, Client(service.url, service.token) as client:
        rows = client.identify([scans / "asked" / f"writer-{name}.png" for name in "abc"], scans / "known")
        windows = {person: open_window() for person in ("first", "second")}
        for person, page in windows.items():
            sign_in(page, service, person=person)
            go(page, "Queue")
        given = {person: page.locator("h1").inner_text() for person, page in windows.items()}
        assert len(set(given.values())) == 2
        for page in windows.values():
            expect(page.locator(".why .crop").first).to_be_visible()
            key(page, "c")
        key(windows["first"], "u")  # their own decision, though it is not the latest
        decided = {row.id: row.person for row in client.rows(rows.job) if row.person}
        assert decided == {given["second"]: "second"}

        def name_it(form_and_cookies):
            form, cookies = form_and_cookies
            return httpx.post(f"{service.url}/decisions/name", data=form, cookies=cookies, timeout=None).status_code

        contested, sent = next(row for row in rows if row.id not in given.values()), []
        for person, page in windows.items():
            page.goto(f"{service.url}/pages/{contested.key}")
            cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
            sent.append((page.locator(".decide").evaluate(FORM) | {"typed": f"The {person} clerk"}, cookies))
            page.close()
        with ThreadPoolExecutor() as pool:
            statuses = dict(zip(pool.map(name_it, sent), windows, strict=True))
        assert statuses.keys() == {303, 409}
        assert client.lookup(contested.key).writer == f"The {statuses[303]} clerk"
