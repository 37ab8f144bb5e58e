"""What questions and methods declare must agree with the records, the verbs and the templates that follow from it."""

import re
from importlib.resources import files
from typing import get_args

import pytest

from whosehand import Archive, Options
from whosehand.archive.common import MethodOptions
from whosehand.errors import UsageError
from whosehand.methods.registry import DEFAULT_METHOD, METHODS, method_for
from whosehand.questions import all_questions, question_for
from whosehand.records.entries import Entry
from whosehand.records.jobs import MethodName, Request
from whosehand.records.rows import ROW_TYPES, Kind, Row

SCAN = Entry(source="a.png", checksum="0" * 64)
DECLARED = [option for owner in (*METHODS.values(), *all_questions().values()) for option in owner.options]


def test_every_kind_has_a_question_and_a_row():
    assert set(get_args(Kind)) == set(ROW_TYPES) == set(all_questions())
    assert set(ROW_TYPES.values()) == set(get_args(Row))


@pytest.mark.parametrize("kind", ROW_TYPES)
def test_a_question_has_its_verb_its_columns_and_its_layout(kind):
    question = question_for(kind)
    layouts = (files("whosehand_services.review") / "templates/rows.html").read_text(encoding="utf-8")
    assert question.kind == kind
    assert callable(getattr(Archive, kind))
    assert set(question.columns) <= set(ROW_TYPES[kind].model_fields)
    assert f"macro {question.layout}(job, lines" in layouts


def test_every_method_can_be_named_in_options_and_loaded():
    assert list(METHODS) == list(get_args(MethodName))
    assert Options().method == DEFAULT_METHOD
    assert [method_for(Options(method=name)).version.split("-")[0] for name in METHODS] == list(METHODS)
    declared = {option.name for method in METHODS.values() for option in method.options}
    assert set(MethodOptions.__annotations__) == {"method", "batch_size", "new_writer", *declared}


@pytest.mark.parametrize("option", DECLARED, ids=lambda option: option.name)
def test_a_declared_option_has_the_values_and_default_of_its_field(option):
    field = Options.model_fields[option.name]
    assert option.values == (get_args(field.annotation) if isinstance(option.values, tuple) else field.annotation)
    for stated in re.findall(r"\[default: (\w+)\]", option.help):
        assert stated == ("yes" if field.default is True else str(field.default))


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (Request(kind="group", known=[SCAN]), "only identify.* takes known pages"),
        (Request(kind="similar", options=Options(method="words")), "similar works with the method strokes only"),
        (Request(kind="compare", scans=[SCAN]), "compare takes two pages, not 1"),
        (Request(kind="add"), "add needs at least one scan"),
        (Request(kind="evaluate", scans=[SCAN]), "a.png has no writer"),
        (Request(kind="identify", known=[SCAN]), "a.png has no writer"),
    ],
)
def test_a_request_that_its_question_cannot_take_starts_no_job(request_, message):
    with Archive() as archive:
        with pytest.raises(UsageError, match=message):
            archive.start(request_)
        assert archive.jobs() == []


def test_a_dry_run_reports_a_scan_that_is_too_large_to_send(tmp_path, monkeypatch):
    (tmp_path / "large.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    monkeypatch.setattr("whosehand.archive.upload.MAX_SCAN_BYTES", 50)
    with Archive() as archive:
        (refused,) = archive.dry_run("add", tmp_path).unusable
        assert [refused.reason] == [row.reason for row in archive.add(tmp_path)]
    assert "past the limit" in refused.reason
