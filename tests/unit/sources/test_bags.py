import hashlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import bag, entries, fetched, left_out, scan, write, writers, zipped
from whosehand.errors import PageFailed, UnusableInput
from whosehand.sources.gather import gather


@pytest.mark.parametrize("algorithm", ["md5", "sha512"])
@pytest.mark.parametrize("name", ["b", "b.zip"])
def test_the_payload_is_read_and_verified(name, algorithm):
    files = bag("b", "writer-a/1.png", "writer-b/1.png", algorithm=algorithm)
    files["b/data/writer-b/1.png"] += b"rot"
    write(others=files | {"b.zip": zipped(others=files)})
    assert writers(name) == ["writer-a", "writer-b"]
    assert [Path(source).name for source in left_out(name)] == ["bagit.txt", f"manifest-{algorithm}.txt"]
    with gather([name]) as gathered:
        good, rotten = gathered.found
        assert (good.path, fetched(good)) == (None, scan("writer-a/1.png"))
        with pytest.raises(PageFailed, match=f"{algorithm} checksum"):
            fetched(rotten)


def test_files_that_are_missing_or_unlisted_fail_by_name():
    write("b/data/3.png", "b/data/.DS_Store", "b/logo.png", others=bag("b", "1.png", "2.png"))
    Path("b/data/2.png").unlink()
    good, missing, unlisted = entries("b")
    assert good.failure is None
    assert (missing.source, unlisted.source) == ("b/data/2.png", "b/data/3.png")
    assert "not in the bag" in missing.failure
    assert "no checksum" in unlisted.failure
    assert {"b/data/.DS_Store", "b/logo.png"} <= set(left_out("b"))


def test_a_manifest_matches_as_other_systems_write_it():
    def line(name, written):
        return f"{hashlib.md5(scan(name)).hexdigest().upper()} {written}\r\n"

    names = ["100%.png", "5%25.png", "a b/1.png", "e\u0301.png"]
    spellings = ["data/100%25.png", "data/5%25.png", "*data\\a b\\1.png", "./data/é.png"]
    manifest = "\ufeff" + "".join(map(line, names, spellings))
    write(others=bag("b", *names, algorithm="md5") | {"b/manifest-md5.txt": manifest})
    assert sorted(fetched(found) for found in gather(["b"]).found) == sorted(map(scan, names))


def test_nothing_leads_out_of_a_bag():
    files = bag("b", "1.png", "link.png")
    files["b/manifest-sha256.txt"] += f"{hashlib.sha256(scan('out.png')).hexdigest()} data/../../out.png\n"
    write("out.png", others=files)
    Path("b/data/link.png").rename("link.png")
    Path("b/data/link.png").symlink_to("../../link.png")
    assert [entry.source for entry in entries("b") if not entry.failure] == ["b/data/1.png"]


def test_bags_in_a_folder_are_verified_and_a_broken_one_fails_by_name():
    write(others=bag("k/writer-a", "x/1.png") | bag("k/writer-b", "1.png"))
    Path("k/writer-b/manifest-sha256.txt").write_text("not a manifest")
    good, broken = entries("k", known=True)
    assert (good.source, good.writer) == ("k/writer-a/data/x/1.png", "writer-a")
    assert "line 1" in broken.failure
    Path("k/writer-b/manifest-sha256.txt").unlink()
    with pytest.raises(UnusableInput, match="without a manifest"):
        gather(["k/writer-b"])


@given(st.integers(0, 12), st.integers(1, 255))
def test_any_changed_byte_is_noticed(place, change):
    files = bag("b", "1.png")
    data = bytearray(files["b/data/1.png"])
    data[place] ^= change
    write(others=files | {"b/data/1.png": bytes(data)})
    with pytest.raises(PageFailed, match="checksum"):
        fetched(gather(["b"]).found[0])
