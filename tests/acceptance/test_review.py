import io
import json
import re
import threading
import zipfile

import pytest
from PIL import Image

from tests.visiting import Visitor, text
from whosehand import Archive, Choice
from whosehand.catalogue import sessions, tokens
from whosehand.evidence import pictures
from whosehand.evidence.wording import percent, plain
from whosehand_services.app import create_app

SIGNING = ("review.sign_in.form", "review.sign_in.sign_in", "review.sign_in.sign_out")
PUBLIC = ("review.static", "review.leaflet.static", "review.layout.common_style", *SIGNING[:2])


def token_for(archive, name="desk", writable=True):
    with archive.stores.catalogue.writing() as connection:
        return tokens.create(connection, name, writable)[1]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("reviewed"), workers=1) as archive:
        yield archive


@pytest.fixture(scope="module")
def rows(archive, scans):
    return archive.identify(scans / "asked", scans / "known")


@pytest.fixture(scope="module")
def app(archive, rows):
    return create_app(archive)


@pytest.fixture
def visitor(app, archive):
    return Visitor(app, token_for(archive))


def addresses(app, rows, method, but=()):
    values = {"key": rows[-1].key, "job_id": rows.job.id, "rank": 1, "number": 2, "action": "confirm", "decision_id": 1}
    found = [
        rule.build({name: values[name] for name in rule.arguments})[1]
        for rule in app.url_map.iter_rules()
        if rule.endpoint.startswith("review.") and method in rule.methods and rule.endpoint not in (*PUBLIC, *but)
    ]
    assert len(found) > 5
    return found


def job_of(archive, response):
    assert response.status_code == 303, response.text
    return archive.results(response.location.rpartition("/")[2])


def attached(scans, name, called=None):
    return io.BytesIO((scans / name).read_bytes()), called or name


def test_nothing_is_shown_or_done_without_signing_in(app, rows, visitor):
    stranger = app.test_client()
    for method in ("GET", "POST"):
        for address in addresses(app, rows, method):
            response = stranger.open(address, method=method, data={"csrf": visitor.csrf})
            assert (response.status_code, response.location.partition("?")[0]) == (303, "/sign-in"), address


def test_every_change_needs_the_proof_of_its_own_session(app, archive, rows, visitor):
    other = Visitor(app, token_for(archive))
    for address in [*addresses(app, rows, "POST"), "/sign-in"]:
        for proof in ("", "é", other.csrf):
            assert visitor.post(address, csrf=proof).status_code == 403, address


def test_a_read_only_token_sees_all_and_changes_nothing(app, archive, rows):
    reader = Visitor(app, token_for(archive, writable=False))
    for address in addresses(app, rows, "POST", but=SIGNING):
        assert reader.post(address).status_code == 403, address
    for address in ("/queue", "/pages", "/hands", "/writers", "/decisions", f"/jobs/{rows.job.id}"):
        assert reader.open(address).xpath("//form[@method='post']/@action") == ["/sign-out"]
    assert reader.http.get(f"/pages/{rows[-1].key}/scan").mimetype == "image/jpeg"


def test_a_session_outlasts_its_process_but_not_its_token(app, archive):
    secret = token_for(archive, "leaving")
    cookie = Visitor(app, secret).http.get_cookie("whosehand")
    assert (cookie.http_only, cookie.same_site, secret in cookie.value) == (True, "Lax", False)
    restarted = create_app(archive).test_client()
    restarted.set_cookie("whosehand", cookie.value)
    assert restarted.get("/jobs").status_code == 200
    with archive.stores.catalogue.writing() as connection:
        tokens.revoke(connection, "leaving")
    assert restarted.get("/jobs").status_code == 303


def test_signing_out_and_time_each_end_a_session(app, archive, visitor, monkeypatch):
    visitor.post("/sign-out")
    assert visitor.http.get("/jobs").status_code == 303
    late = Visitor(app, token_for(archive))
    now = sessions.time.time()
    monkeypatch.setattr(sessions.time, "time", lambda: now + sessions.SECONDS + 1)
    assert late.http.get("/jobs").status_code == 303


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/pages?search=a", "/pages?search=a"), ("//example.org", "/"), ("/\\example.org", "/"), ("/%09/a", "/")],
)
def test_signing_in_leads_only_to_this_site(archive, visitor, wanted, reached):
    assert visitor.post("/sign-in", person="reviewer", token="wrong").status_code == 401
    assert visitor.post(f"/sign-in?next={wanted}", person="reviewer", token=token_for(archive)).location == reached


@pytest.mark.parametrize(
    ("headers", "secure"),
    [
        ({}, False),
        ({"X-Forwarded-Proto": "https"}, True),
        ({"Forwarded": "for=192.0.2.1;proto=https"}, True),
        ({"Origin": "https://localhost"}, True),
    ],
)
def test_the_session_cookie_is_secure_behind_a_proxy_with_tls(archive, visitor, headers, secure):
    form = {"csrf": visitor.csrf, "person": "reviewer", "token": token_for(archive)}
    signed_in = visitor.http.post("/sign-in", data=form, headers=headers)
    assert (signed_in.status_code, "Secure" in signed_in.headers["Set-Cookie"]) == (303, secure)


def test_every_view_answers_under_a_strict_policy(app, rows, visitor):
    for address in addresses(app, rows, "GET"):
        box = "?x=0&y=0&width=0.5&height=0.5" if address.endswith(("/detail", "/excerpt")) else ""
        response = visitor.http.get(address + box, follow_redirects=True)
        assert response.status_code == (404 if address.endswith(("/hand", "/likeness")) else 200), address
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert re.search("no-store|private", response.headers["Cache-Control"]), address


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/nothing", 404),
        ("/jobs/none", 404),
        ("/pages/none", 404),
        ("/pages/none/ink", 404),
        ("/pages/none/why/1", 404),
        ("/export?format=doc", 400),
        ("/decisions?before=x", 400),
        ("/jobs?decided=99999999999999999999", 400),
        ("/pages?search=%00", 400),
    ],
)
def test_errors_are_pages_that_advise_no_command(visitor, address, status):
    response = visitor.http.get(address)
    assert (response.status_code, response.mimetype) == (status, "text/html")
    assert "`" not in response.text


def test_empty_views_say_what_to_do_next(tmp_path):
    with Archive(tmp_path) as archive:
        visitor = Visitor(create_app(archive), token_for(archive))
        for address in ("/jobs", "/queue", "/pages", "/hands", "/writers", "/decisions"):
            (step,) = visitor.open(address).xpath("//*[contains(@class, 'empty')]//a/@href")
            visitor.open(step)


def test_a_picture_is_made_once(rows, visitor, monkeypatch):
    address = f"/pages/{rows[-1].key}/thumbnail"
    first = visitor.http.get(address)
    assert max(Image.open(io.BytesIO(first.data)).size) == pictures.THUMBNAIL
    monkeypatch.delattr(pictures, "open_scan")
    assert visitor.http.get(address).data == first.data
    assert visitor.http.get(address, headers={"If-None-Match": first.headers["ETag"]}).status_code == 304
    assert visitor.http.get(f"/pages/{rows[1].key}/thumbnail").mimetype == "image/svg+xml"  # the broken file


def test_evidence_is_put_off_while_too_much_is_being_worked_out(rows, visitor, monkeypatch):
    address, turns = f"/pages/{rows[-1].key}/why/1?bare=1", threading.BoundedSemaphore(1)
    monkeypatch.setattr("whosehand_services.review.page_views._explaining", turns)
    with turns:
        assert visitor.http.get(address).status_code == 202
    assert visitor.open(address).find_class("crop")


def test_files_can_be_attached_as_a_zip_file_whose_folders_name_writers(archive, scans, visitor):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for name in ("known/writer-a/1.png", "known/writer-b/1.png"):
            zipped.write(scans / name, name)
    enrolled = job_of(
        archive, visitor.post("/submit", kind="enrol", files=(io.BytesIO(packed.getvalue()), "known.zip"))
    )
    writers = {page.key: page.writer for page in archive.references()}
    assert [(row.verdict, writers[row.key]) for row in enrolled] == [("enrolled", "writer-a"), ("enrolled", "writer-b")]


def test_a_large_scan_uploads_and_two_files_of_one_name_are_both_kept(archive, scans, visitor):
    large = (scans / "asked/writer-a.png").read_bytes() + bytes(3 * 2**20)
    receipt = visitor.http.post("/uploads", data=large, headers={"X-CSRF-Token": visitor.csrf}).json
    twice = json.dumps([{"path": "a.png", **receipt}] * 2)
    other = attached(scans, "asked/writer-b.png", "a.png")
    added = job_of(archive, visitor.post("/submit", kind="add", uploads=twice, files=other))
    assert sorted((row.source, row.verdict) for row in added) == [("a (2).png", "added"), ("a.png", "added")]


def test_an_uploaded_list_reaches_nothing_but_the_files_that_came_with_it(archive, scans, visitor):
    listed = f"file,id\na.png,MS 1\n{scans / 'asked/writer-b.png'},MS 2\nhttps://scans.invalid/c.png,MS 3\n"
    files = [(io.BytesIO(listed.encode()), "box/list.csv"), attached(scans, "asked/writer-a.png", "box/a.png")]
    uploads = json.dumps([{"path": "elsewhere/d.png", "checksum": "0" * 64}])
    added = job_of(archive, visitor.post("/submit", kind="add", files=files, list="box/list.csv", uploads=uploads))
    assert [(row.id, row.verdict) for row in added] == [("MS 1", "added"), ("MS 2", "failed"), ("MS 3", "failed")]
    assert "fetches no address" in added[2].reason
    assert [file.source for file in added.job.left_out] == ["elsewhere/d.png"]


@pytest.mark.parametrize("kind", ["similar", "group", "changes", "audit"])
def test_each_question_can_be_asked_of_stored_pages(archive, visitor, kind):
    found = job_of(archive, visitor.post("/submit?stored=1", kind=kind))
    shown = visitor.open(f"/jobs/{found.job.id}")
    assert all(row.id in text(shown) for row in found[:3])
    if kind != "audit":
        (failed,) = visitor.open(f"/jobs/{found.job.id}?outcome=failed").xpath("//tbody/tr")
        assert re.search("broken.png Failed The PNG", text(failed))


def test_a_search_picks_the_pages_of_a_job_and_finds_earlier_names(archive, scans, visitor):
    found = job_of(archive, visitor.post("/submit?stored=1&search=KNOWN/writer-c", kind="changes"))
    assert [row.source for row in found] == [str(scans / f"known/writer-c/{number}.png") for number in (1, 2)]
    job_of(archive, visitor.post("/submit", kind="add", files=attached(scans, "known/writer-c/1.png", "copy.png")))
    assert visitor.open("/pages?search=copy.png").xpath("//li/a/@href") == [f"/pages/{found[0].key}"]


@pytest.mark.parametrize(
    ("address", "form", "said"),
    [
        ("/submit", {"kind": "add"}, "Choose some files"),
        ("/submit", {"kind": "add", "uploads": "["}, "JSON"),
        ("/submit", {"kind": "add", "uploads": '[{"path": "._a.png"}]'}, "no scan among"),
        ("/submit?stored=1", {"kind": "enrol", "writer": "a"}, "Tick the pages"),
        ("/submit?stored=1&page=none", {"kind": "group"}, "no longer"),
        ("/pages/KEY/box", {"x": 0.5, "y": 0, "width": 0.6, "height": 1}, "must lie on the page"),
        ("/pages/KEY/box", {"x": "nan", "y": 0, "width": 1, "height": 1}, "finite"),
        ("/decisions/name", {"page": "KEY", "typed": " "}, "name first"),
        ("/decisions/name", {"page": "KEY", "typed": "x" * 501}, "500"),
        ("/decisions/merge", {"hand": ["Hand 1", "1"]}, "two hands"),
    ],
)
def test_a_form_that_is_of_no_use_says_why(rows, visitor, address, form, said):
    key = rows[-1].key
    response = visitor.post(address.replace("KEY", key), **{n: key if v == "KEY" else v for n, v in form.items()})
    assert response.status_code in (400, 422)
    assert said in response.text


def test_an_earlier_answer_shows_the_decision_made_since(archive, rows, visitor):
    decision = archive.decide(Choice(action="reject", person="colleague", pages=[rows[-1].key]))
    (verdict,) = visitor.open(f"/pages/{rows[-1].key}?job={rows.job.id}").find_class("verdict")
    archive.undo(decision.id, "colleague")
    assert "The writer is unknown Rejected as writer-c's by colleague." in text(verdict)


def test_wording_claims_no_certainty_and_advises_no_command():
    assert [percent(share) for share in (0.001, 0.5, 0.999)] == ["under 1%", "50%", "over 99%"]
    assert plain("failed: The job was cancelled. `whosehand jobs retry 1` takes it up.") == "The job was cancelled."
