"""An archive that is answered from its shards. Windows will not delete or shorten a file that a process has mapped."""

import pytest

from tests.planted import VERSION, entry_of, hands_of, plant, signatures
from whosehand import Archive, Options, settings
from whosehand.pipeline.large import tables
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Request

PAGES = settings.IN_MEMORY + 2
HANDS = hands_of(PAGES)


def test_shards_are_made_appended_to_and_erased_from_while_the_workers_live(tmp_path):
    def ask(kind, *numbers, **options):
        request = Request(kind=kind, scans=list(map(entry_of, numbers)), options=Options(**options))
        return archive.results(archive.start(request))

    def is_in_shards(key):
        return any(key.encode() in path.read_bytes() for path in (tmp_path / "shards").rglob("key"))

    with Archive(tmp_path, workers=2) as archive:
        keys = plant(archive.stores.catalogue, signatures(HANDS), [f"writer-{hand}" for hand in HANDS])
        assert len({row.hand for row in ask("group")}) == pytest.approx(HANDS[-1] + 1, rel=0.01)
        before = ask("similar", 0, top=1)[0].match_id

        (key,) = plant(archive.stores.catalogue, signatures(HANDS[:1]), first=PAGES)
        assert ask("similar", 0, top=1)[0].match_id == entry_of(PAGES).id
        assert ask("identify", PAGES)[0].writer == "writer-0"
        assert is_in_shards(key)

        archive.remove(key)
        assert not is_in_shards(key)
        assert ask("similar", 0, top=1)[0].match_id == before

        mapped = tables.embedded(WorkerCache(archive.stores), VERSION)[0].shard(0)  # as a busy worker would have it
        archive.remove(min(keys))  # the sample that `similar` learns from has the lowest keys
        assert not list((tmp_path / "shards").glob("*/embedded-*/embedding"))
        assert not is_in_shards(min(keys))
        assert mapped["key"][0].decode() == keys[0]
        assert ask("similar", 0, top=1)[0].match_id == before
