"""The lists of a large archive, in SQLite and in PostgreSQL."""

import uuid
from contextlib import closing
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import make_url, text

from tests.benchmarks.review import VIEWS, filled
from whosehand.archive.local import DirectArchive
from whosehand.blobs.folder import FolderStore
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.ordering import sorts_as
from whosehand.catalogue.searching import searched_as
from whosehand.pipeline.local import LocalRunner
from whosehand.stores import Stores


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def visitor(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    url = f"sqlite:///{folder}/catalogue.sqlite"
    if request.param == "postgresql":
        url = make_url(server := request.getfixturevalue("postgres_url")).set(database=f"test_{uuid.uuid4().hex}")
        with closing(Catalogue(server)) as admin, admin.reading() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").execute(text(f"CREATE DATABASE {url.database}"))
    catalogue = Catalogue(url)
    catalogue.migrate()
    with DirectArchive(Stores(catalogue, FolderStore(folder)), LocalRunner(folder, catalogue, 1)) as archive:
        yield filled(archive, 1_200)


@pytest.mark.parametrize("address", VIEWS.values(), ids=VIEWS)
def test_no_view_grows_with_the_archive(visitor, address):
    assert len(visitor.open(address).xpath("//img | //tr")) < 120


def test_the_parts_of_a_list_hold_every_page_once_in_natural_order(visitor):
    names, address = [], "/pages?search=ms+03"
    while address:
        shown = visitor.open(address)
        names += shown.xpath("//li/a/bdi/text()")
        address = next(iter(shown.xpath("//a[@rel='next']/@href")), None)
    assert names == [f"MS 3 f{number}" for number in range(200)]


def test_a_search_has_no_wild_cards(visitor):
    assert visitor.http.get("/writers/suggestions?named=WRITER-23").json == ["writer-23"]
    assert visitor.http.get("/writers/suggestions?named=writer_").json == []
    assert visitor.open("/pages?search=M%25f").xpath("//li") == []


@pytest.mark.parametrize(
    ("typed", "count"), [("ms_3.F007", 1), ("MS3 f7", 1), ("3 f", 48), ("ms 3 (f7", 0), ('"\\', 0), ("_", 0)]
)
def test_a_search_passes_over_separators_alone(visitor, typed, count):
    assert len(visitor.open(f"/pages?{urlencode({'search': typed})}").xpath("//li")) == count


def test_the_queue_goes_forth_and_back(visitor):
    first = visitor.open("/queue")
    second = visitor.open(*first.xpath("//*[@data-key='j']/@href"))
    again = visitor.open(*second.xpath("//*[@data-key='k']/@href"))
    assert again.xpath("//h1//text()") == first.xpath("//h1//text()") != second.xpath("//h1//text()")


def test_the_queue_by_document_meets_each_at_its_most_doubtful_page(visitor):
    reader = visitor.http.application.extensions["archive"].reader

    def walk(most, **how):
        keys = [reader.next_in_queue(**how)]
        while len(keys) < most:
            keys.append(reader.next_in_queue(keys[-1], **how))
        return reader.summaries(keys)

    first_met = {}
    for page in walk(80):
        first_met.setdefault(page.document_name, page.key)
    assert len(first_met) < 80
    assert [page.key for page in walk(len(first_met), by_document=True)] == list(first_met.values())


def test_a_long_volume_is_shown_in_stretches_that_join_up(visitor):
    first, second = (visitor.open(f"/jobs/changes?part={part}").xpath("//svg//title/text()") for part in (20, 21))
    assert (first[-1], second[0]) == ("Hand B: pages 951 to 960", "Hand B: pages 961 to 1000")
    (address,) = visitor.open("/jobs/changes").xpath("//a[.='Show the names of the hands']/@href")
    assert visitor.open(address).xpath("//input[@name='hand']/@value") == ["Hand A", "Hand B", "Hand C"]


def test_the_tabs_of_a_job_count_the_rows_that_they_list(visitor):
    tabs = visitor.open("/jobs/identify").xpath("//*[@class='tabs']/a")
    everything, *counts = (int(tab.findtext("span")) for tab in tabs)
    assert everything == sum(counts) == 1_080
    last = visitor.open(f"{tabs[-1].get('href')}&part={(counts[-1] - 1) // 48 + 1}")
    assert len(last.xpath("//tbody/tr")) == (counts[-1] - 1) % 48 + 1


@given(st.integers(0, 10**9), st.integers(0, 10**9), st.integers(0, 4))
def test_numbers_in_ids_sort_by_value(a, b, zeros):
    assert (sorts_as(f"F{'0' * zeros}{a}r") < sorts_as(f"f{b}r")) == (a < b)


@given(st.integers(0, 10**4), st.integers(0, 10**4), st.integers(0, 4), st.text(" _.,:;/#-"), st.text(" _.-"))
def test_a_search_finds_only_whole_numbers_however_they_are_set_off(a, b, zeros, stored, typed):
    name = searched_as(f"Add{stored}{'0' * zeros}{a}{stored}r")
    assert (searched_as(f"ADD{typed}{b}") in name, searched_as(f"{typed}{a}{typed}R") in name) == (a == b, True)
