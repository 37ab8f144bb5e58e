"""Looking up one page, and choosing attributions, in a folder and through a service. All pages are synthetic."""

import io
from datetime import UTC, date, datetime, timedelta, timezone

import httpx
import pytest

from tests.pages import rows, whosehand
from tests.serving import served
from whosehand import Choice, Client
from whosehand.errors import NotFound, UsageError
from whosehand.records.lookup import RowFilter

ODD_ID = "box 1/é #2?&+"


@pytest.mark.parametrize(
    ("given", "since", "until"),
    [
        ("2026-03-31", "2026-03-31T00:00:00Z", "2026-03-31T23:59:59.999999Z"),
        (date(2026, 3, 31), "2026-03-31T00:00:00Z", "2026-03-31T23:59:59.999999Z"),
        (" 2026-03-31 00:00 ", "2026-03-31T00:00:00Z", "2026-03-31T00:00:00Z"),
        ("2026-03-31T14:00+02:00", "2026-03-31T12:00:00Z", "2026-03-31T12:00:00Z"),
    ],
)
def test_a_day_is_whole_and_a_time_is_in_utc_unless_it_says_otherwise(given, since, until):
    wanted = RowFilter.checked(since=given, until=given)
    assert (wanted.since, wanted.until) == (datetime.fromisoformat(since), datetime.fromisoformat(until))


@pytest.mark.parametrize("given", ["2026", "03/04/2026", "yesterday", ""])
def test_an_unclear_date_is_refused(given):
    with pytest.raises(UsageError, match="ISO 8601"):
        RowFilter.checked(since=given)


def test_pages_are_looked_up_and_chosen_alike_in_every_mode(archive, folder, scans, tmp_path):
    (tmp_path / "a.png").write_bytes((scans / "asked/writer-a.png").read_bytes())
    (tmp_path / "list.csv").write_text(f"file,id,shelfmark\na.png,{ODD_ID},0012\n", encoding="utf-8")
    archive.add(tmp_path / "list.csv")
    assert (archive.lookup(ODD_ID).attribution, archive.attributions()) == (None, [])
    blank, broken, a, b, c = answered = archive.identify(scans / "asked")
    archive.decide(Choice(action="reject", pages=[b.id], writer="writer-b", person="reviewer"))
    archive.decide(Choice(action="rename", writer="writer-a", to="Hugo", person="reviewer"))
    second = timedelta(seconds=1)
    with served(folder) as service, Client(service.url, service.token) as client:
        for place in (archive, client):

            def chosen(*job, place=place, **conditions):
                return [row.id for row in place.attributions(*job, **conditions)]

            found = place.lookup(ODD_ID)
            assert (found.id, found.columns, found.writer, found.key) == (ODD_ID, {"shelfmark": "0012"}, "Hugo", a.key)
            assert place.lookup(b.key).attribution.rejected == ("writer-b",)
            assert place.lookup(str(scans / "known/writer-c/1.png")).attribution.is_reference
            with pytest.raises(NotFound):
                place.lookup("absent")
            assert chosen(writer="Hugo") == chosen(writer="writer-a") == chosen(answered.job, writer="Hugo") == [a.id]
            assert chosen(writer="writer-b") == chosen(writer="Hugo", verdict="unknown") == []
            assert (chosen(verdict="unknown"), chosen(verdict="failed")) == ([b.id], [broken.id])
            assert len(chosen(since=blank.date.date(), until=datetime.now(UTC).date())) == 5
            moment = c.date.astimezone(timezone(timedelta(hours=2)))
            assert c.id in chosen(since=moment, until=moment)
            assert c.id not in chosen(since=moment + second) + chosen(until=moment - second)
            place.export(file := io.BytesIO(), "jsonl", verdict="identified")
            assert len(file.getvalue().splitlines()) == 2
        assert [row["id"] for row in rows(whosehand("export", "--writer", "Hugo", env=service.env))] == [a.id]
        assert rows(whosehand("lookup", ODD_ID, "--format", "csv", "--archive", folder))[0]["writer"] == "Hugo"
        token = {"Authorization": f"Bearer {service.token}"}
        for query in ("attributions?verdict=sure", "attributions?since=2026", "page", "page?name=%00"):
            assert httpx.get(f"{service.url}/api/v1/{query}", headers=token).status_code == 400
