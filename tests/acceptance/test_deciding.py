"""People's words on pages, hands and writers, as rows and exports show them."""

import csv
import io
import shutil

import pytest

from tests.pages import page, rows, save, whosehand
from whosehand import Choice
from whosehand.errors import Conflict, NotFound, UnusableInput, UsageError, WhichWriter
from whosehand.methods.strokes import questions
from whosehand.pipeline.execute import Executor
from whosehand.pipeline.pool_process import PoolProcess

HUGO = "https://www.wikidata.org/entity/Q535"


def decide(archive, action, **more):
    return archive.decide(Choice.checked(action=action, person="reviewer", **more))


def exported(archive):
    archive.export(file := io.BytesIO())
    return list(csv.DictReader(io.StringIO(file.getvalue().decode())))


def names(archive):
    return {writer.writer: writer.references for writer in archive.writers(unenrolled=True)}


def test_a_wrong_reference_is_withdrawn_and_the_answers_that_rested_on_it_say_so(archive, folder, scans, tmp_path):
    wrong = save(tmp_path / "more/writer-b/wrong.png", page(1, 7))
    archive.enrol(tmp_path / "more")
    asked = archive.identify([wrong, scans / "asked/writer-b.png", scans / "asked/writer-c.png"])
    assert (asked[0].writer, "The machine would name writer-a" in asked[0].reason) == ("writer-b", True)
    done = whosehand("decide", "withdraw", wrong, "--archive", folder, "--format", "csv")
    assert (rows(done)[0]["writer"], "jobs rerun" in done.stderr) == ("writer-b", True)
    now = list(archive.rows(asked.job))
    assert [(row.writer, row.outdated) for row in now] == [("writer-a", False), ("writer-b", True), ("writer-c", False)]
    assert f"`whosehand jobs rerun {asked.job.id}`" in now[1].reason
    assert not any(row.outdated for row in archive.results(archive.rerun(asked.job.id)))
    again = archive.enrol(tmp_path / "more")
    assert (again.job.account, names(archive)["writer-b"]) == ({"added": 1}, 2)
    with pytest.raises(UnusableInput, match="not a reference"):
        decide(archive, "withdraw", pages=[str(wrong)])


def test_reject_acts_on_the_writer_that_stands_and_a_withdrawn_page_keeps_its_attribution(archive, tmp_path):
    wrong, lone = save(tmp_path / "writer-b/1.png", page(1, 7)), save(tmp_path / "lone/1.png", page(7, 1))
    (listed := tmp_path / "list.csv").write_text(f"file,writer\n{wrong},writer-b\n{lone},lone\n")
    archive.identify(listed)
    archive.enrol(listed)
    assert [row["writer"] for row in exported(archive)] == ["writer-b", "lone"]
    assert decide(archive, "reject", pages=[str(wrong)]).writer == "writer-b"
    decide(archive, "withdraw", pages=[str(lone)])
    assert [
        [row[name] for name in ("writer", "rejected", "is_reference", "your_writer")] for row in exported(archive)
    ] == [
        ["writer-a", "writer-b", "false", "writer-b"],
        ["lone", "", "false", "lone"],
    ]


def test_a_name_given_to_a_page_that_was_never_identified_is_exported_with_its_note(archive, scans):
    scan = archive.add(scans / "asked/writer-a.png")[0].id
    decide(archive, "name", pages=[scan], writer="Victor Hugo", note="=Signed on the verso")
    decide(archive, "authority", writer="Victor Hugo", authority=HUGO)
    (row,) = exported(archive)
    assert [row[name] for name in ("id", "writer", "authority", "decision_note", "decided_by", "job")] == [
        *(scan, "Victor Hugo", HUGO, "'=Signed on the verso", "person", "")
    ]
    archive.export(file := io.BytesIO(), "iiif")
    assert HUGO.encode() in file.getvalue()
    assert decide(archive, "name", pages=[scan], writer="writer-a").overrules == "Victor Hugo"
    assert "Victor Hugo" not in names(archive)


def test_a_writer_is_renamed_everywhere_and_their_old_folder_still_leads_to_them(archive, folder, scans):
    answer = archive.identify(scans / "asked/writer-a.png")
    archive.group()
    decide(archive, "name", hands=["Hand 1"], writer="writer-a")
    done = whosehand("decide", "rename", "--writer", "writer-a", "--to", "Hugo", "--archive", folder, "--format", "csv")
    (row,) = archive.rows(answer.job)
    assert (row.writer, row.nearest, row.candidates[0].writer, row.outdated) == ("Hugo", "Hugo", "Hugo", False)
    assert "Hugo" in [hand.writer for hand in archive.hands()]
    assert "writer-a is now called Hugo" in archive.enrol(scans / "known")[0].reason
    assert names(archive) == {"Hugo": 2, "writer-b": 2, "writer-c": 2}
    with pytest.raises(NotFound, match="Did you mean Hugo"):
        decide(archive, "rename", writer="writer-a", to="anyone")
    archive.undo(int(rows(done)[0]["id"]), "reviewer")
    hand = {"hand": "Hand 1", "hand_writer": "writer-a", "hand_person": "reviewer"}
    assert list(archive.rows(answer.job)) == [answer[0].model_copy(update=hand)]


def test_two_writers_can_swap_names_and_that_is_undone_in_turn(archive, scans):
    swaps = [("writer-a", "spare"), ("writer-b", "writer-a"), ("spare", "writer-b")]
    made = [decide(archive, "rename", writer=old, to=new) for old, new in swaps]
    archive.enrol(scans / "known")
    assert archive.identify(scans / "asked/writer-a.png")[0].writer == "writer-b"
    with pytest.raises(Conflict, match="Undo that first"):
        archive.undo(made[1].id, "reviewer")
    for decision in reversed(made):
        archive.undo(decision.id, "reviewer")
    assert archive.attributions()[0].writer == "writer-a"


def test_merging_writers_needs_leave_and_undoing_it_parts_their_pages_again(archive, scans):
    with pytest.raises(WhichWriter, match="--merge"):
        decide(archive, "rename", writer="writer-a", to="writer-b")
    decide(archive, "authority", writer="writer-a", authority=HUGO)
    merge = decide(archive, "rename", writer="writer-a", to="writer-b", merge=True)
    assert [tuple(dict(each).values()) for each in archive.writers()] == [("writer-b", 4, HUGO), ("writer-c", 2, None)]
    (row,) = archive.identify(scans / "asked/writer-a.png")
    archive.undo(merge.id, "reviewer")
    assert (row.nearest, names(archive)["writer-a"], next(archive.rows(row.job)).outdated) == ("writer-b", 2, True)


@pytest.mark.parametrize("typed", ["Writer-A", "wrìter-a", "writer -a"])
def test_a_name_that_is_almost_a_known_one_is_queried(archive, scans, tmp_path, typed):
    scan = str(scans / "known/writer-c/1.png")
    (tmp_path / "more" / typed).mkdir(parents=True)
    shutil.copy(scan, tmp_path / "more" / typed)
    attempts = (
        lambda: decide(archive, "name", pages=[scan], writer=typed),
        lambda: decide(archive, "rename", writer="writer-c", to=typed),
        lambda: archive.enrol(tmp_path / "more"),
    )
    for attempt in attempts:
        with pytest.raises(WhichWriter, match='differs from "writer-a" only'):
            attempt()
    decide(archive, "name", pages=[scan], writer=typed, new_writer=True)
    assert names(archive)[typed] == 1


def test_two_spellings_in_one_list_are_queried_unless_they_are_said_to_be_two_writers(folder, scans, tmp_path):
    a, b = scans / "asked/writer-a.png", scans / "asked/writer-b.png"
    (listed := tmp_path / "list.csv").write_text(f"file,writer\n{a},Müller\n{b},muller\n", encoding="utf-8")
    refused = whosehand("enrol", listed, "--archive", folder)
    assert (refused.returncode, "--new-writer" in refused.stderr) == (3, True)
    assert whosehand("enrol", listed, "--archive", folder, "--workers", 1, "--new-writer").returncode == 0


@pytest.mark.parametrize("address", ["Q535", "javascript:alert(1)", "https://viaf.org"])
def test_an_authority_is_the_web_address_of_a_record(archive, address):
    with pytest.raises(UsageError, match="whole address"):
        decide(archive, "authority", writer="writer-a", authority=address)


def test_new_pages_of_a_scribe_who_was_split_off_join_them(archive, scans, monkeypatch):
    executor = Executor(archive.stores)
    monkeypatch.setattr(PoolProcess, "run", lambda process, task: executor.execute(task.id) is not None)
    monkeypatch.setattr(questions, "group", lambda signatures: [0] * len(signatures))  # it cannot tell them apart
    rows = archive.group([scans / "known/writer-a", scans / "known/writer-b"])
    decide(archive, "name", hands=["Hand 1"], writer="the elder")
    split = decide(archive, "split", pages=[row.key for row in rows[2:]])
    new = [scans / "asked/writer-a.png", scans / "asked/writer-b.png"]
    for _ in range(2):
        assert [(row.hand, row.writer) for row in archive.group(new)] == [("Hand 1", "the elder"), ("Hand 2", None)]
    archive.undo(split.id, "reviewer")
    assert [(hand.hand, hand.pages) for hand in archive.hands()] == [("Hand 1", 6)]


def test_merging_named_hands_asks_whose_it_is_and_a_stale_view_names_no_hand(archive):
    archive.group()
    seen = archive.hands()[0].revision
    for hand, writer in (("Hand 1", "the elder"), ("Hand 2", "the younger")):
        decide(archive, "name", hands=[hand], writer=writer, seen=seen)
    with pytest.raises(Conflict, match="now named the elder"):
        decide(archive, "name", hands=["Hand 1"], writer="a third", seen=seen)
    with pytest.raises(WhichWriter, match="the elder and the younger"):
        decide(archive, "merge", hands=["Hand 1", "Hand 2"])
    assert decide(archive, "merge", hands=["Hand 1", "Hand 2"], writer="the younger").overrules == "the elder"
    assert (archive.hands()[0].writer, archive.hands()[0].pages) == ("the younger", 4)
