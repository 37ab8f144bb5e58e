"""Starting jobs: on files from the browser, on stored pages, or on a box drawn on a page."""

from collections import Counter
from pathlib import PurePosixPath
from posixpath import commonpath

from flask import Blueprint, jsonify, redirect, render_template, request, url_for
from pydantic import TypeAdapter, ValidationError
from werkzeug import Response
from werkzeug.datastructures import FileStorage

from whosehand.archive.reader import PageFilter
from whosehand.archive.upload import check_size
from whosehand.errors import NotFound, ReadOnly, UnusableInput, UsageError
from whosehand.evidence import pictures
from whosehand.methods.registry import DEFAULT_METHOD
from whosehand.questions import BY, Question, question_for
from whosehand.records.base import explain
from whosehand.records.entries import Entry, LeftOut
from whosehand.records.jobs import Options, Request
from whosehand.sources.files import IMAGE_SUFFIXES
from whosehand.sources.gather import without_writer
from whosehand.sources.lists.scan_list import LIST_SUFFIXES
from whosehand_services.access import archive, reader
from whosehand_services.review.auth import visitor
from whosehand_services.review.dropped_files import Upload, preview_dropped, read_dropped
from whosehand_services.review.forms import DrawnBox, is_from_script, typed_name
from whosehand_services.uploads import receive

blueprint = Blueprint("submit", __name__)

_FILTER_FIELDS = ("search", "hand", "writer", "document")
_PLACES = 24


@blueprint.get("/submit")
def form() -> str:
    """Show the Submit form. With `stored` in the address, it is about stored pages: see `_stored`."""
    if not visitor().writable:
        raise ReadOnly("You signed in with a read-only token, which cannot submit pages.")
    return render_template(
        "submit.html",
        stored=_count() if "stored" in request.args else None,
        has_references=reader().has_references(),
        scan_suffixes=sorted(IMAGE_SUFFIXES),
        list_suffixes=(*LIST_SUFFIXES, ".txt"),
    )


@blueprint.post("/uploads")
def upload() -> dict[str, str]:
    """Store one scan from the browser, and answer with its checksum."""
    check_size(request.content_length or 0)
    return {"checksum": receive(request.stream)}


@blueprint.post("/submit")
def start() -> Response:
    """Start the job that the Submit form asks for."""
    if "stored" in request.args:
        return _begin([] if _writer_sought() else _stored())
    known = _question().labelled and not typed_name("writer")
    return _begin(*read_dropped(archive(), *_dropped(), known=known))


@blueprint.post("/submit/writers")
def preview_writers() -> dict[str, object]:
    """Tell whose references the files would become: as they are, and once a name is typed, which stands as null."""
    by_folder, plain = preview_dropped(archive(), *_dropped())
    nameless = [PurePosixPath(entry.source) for entry in plain if not entry.writer]
    return {
        "untyped": _count_by_writer(by_folder),
        "typed": _count_by_writer(plain),
        "folders": list(dict.fromkeys(str(path.parent) for path in nameless)),
        "top": _shared_folder(nameless),
    }


def _shared_folder(paths: list[PurePosixPath]) -> str | None:
    """Name the innermost folder, or else ZIP file, that holds all these files. It may be called after their writer."""
    shared = PurePosixPath(commonpath([path.parent.as_posix().lstrip("/") for path in paths] or [""])).parts
    folders = [name for name in shared if not name.lower().endswith(".zip")]
    return folders[-1] if folders else PurePosixPath(shared[0]).stem if shared else None


def _count_by_writer(entries: list[Entry]) -> list[tuple[str | None, int]]:
    return list(Counter(entry.writer for entry in entries).items())


def _dropped() -> tuple[list[Upload], list[FileStorage], str]:
    """Read from the form the scans that it names, the files that are attached, and the path of the chosen list."""
    try:
        uploads = TypeAdapter(list[Upload]).validate_json(request.form.get("uploads") or "[]")
    except ValidationError as error:
        raise UsageError(explain(error)) from None
    attached = [file for file in request.files.getlist("files") if file.filename]
    if not uploads and not attached:
        raise UnusableInput("Choose some files first.")
    return uploads, attached, request.form.get("list", "")


@blueprint.post("/pages/<key>/box")
def start_on_box(key: str) -> Response:
    """Start a job on a box that was drawn on a page."""
    if not request.form.get("width"):
        raise UnusableInput("Draw a box on the page first.")
    box = DrawnBox.checked(**{side: request.form.get(side) for side in DrawnBox.model_fields})
    region = pictures.region(archive().stores, key, box.shares)
    page = reader().summary(key).entry
    name = f"{page.names['id']}@{region.x:g},{region.y:g},{region.width:g},{region.height:g}"
    canvas = page.canvas if page.canvas and not page.canvas.part else None
    part = {"id": name, "region": region, "canvas": canvas, "word": None, "writer": None}
    return _begin([page.model_copy(update=part)])


@blueprint.post("/pages/<key>/passages/<int(min=1):number>")
def start_on_passage(key: str, number: int) -> Response:
    """Start a job on one passage of a page, as the job `divided` numbered them."""
    found = reader().passages(key, request.args.get("divided"))[number - 1 :]
    if not found or not found[0].box:
        raise NotFound("The page has no such passage.")
    return _begin([reader().summary(key).entry.passage(found[0].box)])


@blueprint.post("/compare")
def compare() -> Response:
    """Start a job that compares the two ticked pages."""
    if len(keys := request.form.getlist("page")) != 2:
        raise UnusableInput("Tick exactly two pages to compare.")
    job = archive().start(Request.checked(kind="compare", stored=keys))
    return redirect(url_for("review.jobs.show", job_id=job.id), 303)


def _begin(entries: list[Entry], left_out: list[LeftOut] | None = None) -> Response:
    question, left_out = _question(), left_out or []
    if question.known == "required" and not reader().has_references():
        raise UnusableInput("There are no references to compare with yet. Enrol some known pages first.")
    if document := typed_name("document"):
        entries = [entry.model_copy(update={"document": entry.document or document}) for entry in entries]
    if question.labelled and entries:
        entries, nameless = _with_writers(entries, typed_name("writer"))
        left_out += nameless
    method = request.form.get("method") if question.known and question.any_method else None
    by = request.form.get("by", "page") if BY in question.options else "page"
    options = Options.checked(method=method or DEFAULT_METHOD, by=by, new_writer="new_writer" in request.form)
    if question.searches:
        options = options.model_copy(update={"top": _PLACES, "writer": _writer_sought()})
    job = archive().start(Request.checked(kind=question.kind, scans=entries, options=options, left_out=left_out))
    address = url_for("review.jobs.show", job_id=job.id)
    return jsonify(job=address) if is_from_script() else redirect(address, 303)


def _question() -> Question:
    return question_for(request.form.get("kind", ""))


def _writer_sought() -> str:
    """Name the writer whose references are all to be the sample of a search, if that is what is asked."""
    return request.args.get("writer", "") if _question().searches and "page" not in request.args else ""


def _with_writers(entries: list[Entry], typed: str | None) -> tuple[list[Entry], list[LeftOut]]:
    """Give the name that was typed to the pages to which no list or subfolder gives one."""
    named = [entry.model_copy(update={"writer": entry.writer or typed}) for entry in entries]
    if not any(entry.writer for entry in named):
        if listed := request.form.get("list"):
            raise UnusableInput(
                f"The list {listed} names no writer. If each writer has a subfolder, choose “No list”. "
                "If one writer wrote all these pages, type the name."
            )
        raise UnusableInput("Type the name of the writer whose pages these are.")
    return [entry for entry in named if entry.writer], [without_writer(entry) for entry in named if not entry.writer]


def _stored() -> list[Entry]:
    """Choose the pages that are ticked, else those of a job or a filter. None at all stands for the whole archive."""
    if "page" not in request.args and "job" in request.args:
        entries = reader().job_entries(request.args["job"])
    elif "page" in request.args or _page_filter() != PageFilter():
        keys = request.args.getlist("page") or reader().page_keys(_page_filter())
        entries = reader().entries(keys)
    elif not _question().default_pages:
        raise UnusableInput(f"Tick the pages {'of the sample' if _question().searches else 'to enrol'} first.")
    else:
        return []
    if not entries:
        raise UnusableInput("These pages are no longer in the archive.")
    if "job" in request.args and _question().known:  # there, the writer is one of the user's own columns
        return entries
    return [entry.model_copy(update={"writer": None}) for entry in entries]


def _count() -> int:
    if "page" in request.args:
        return len(request.args.getlist("page"))
    if "job" in request.args:
        return sum(reader().job(request.args["job"]).account.values())
    return reader().count_pages(_page_filter())


def _page_filter() -> PageFilter:
    return PageFilter(**{name: request.args[name] for name in _FILTER_FIELDS if name in request.args})
