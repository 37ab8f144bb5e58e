import stat
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import entries, fetched, left_out, scan, sources, write, writers, zipped
from whosehand.errors import PageFailed, TooLarge, UnusableInput
from whosehand.sources import limits
from whosehand.sources.gather import gather


def test_a_zip_file_reads_like_the_folder_it_was_made_from():
    write(others={"v.zip": zipped("v/10.tif", "v/2.tif", "v/0001", "__MACOSX/v/._2.tif", others={"v/a.txt": "a"})})
    with gather(["v.zip"]) as gathered:
        assert [(f.entry.source, fetched(f)) for f in gathered.found] == [
            (f"v.zip/{name}", scan(name)) for name in ("v/0001", "v/2.tif", "v/10.tif")
        ]
        with gathered.found[0].fetch() as copy:
            assert copy.exists()
        assert not copy.exists()
    assert set(left_out("v.zip")) == {"v.zip/__MACOSX", "v.zip/v/a.txt"}


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        (["writer-a/1.png", "writer-b/x/1.png"], ["writer-a", "writer-b"]),
        (["all/writer-a/1.png", "all/writer-b/1.png", "__MACOSX/._all", ".DS_Store"], ["writer-a", "writer-b"]),
        (["all\\writer-a\\1.png", "all\\x\\1.png"], ["writer-a", "x"]),
        (["all/writer-a/1.png", "all/writer-b/1.png", "README.txt"], ["writer-a", "writer-b"]),
        (["writer-a/1.png", "writer-a/2.png"], ["writer-a", "writer-a"]),
    ],
)
def test_writers_are_found_inside_a_wrapper_folder(members, expected):
    write(others={"k.zip": zipped(others=dict.fromkeys(members, "bytes"))})
    assert writers("k.zip") == expected


def test_a_wrapper_called_like_the_zip_file_is_no_writer():
    write(others={"scans.zip": zipped("scans/1.png")})
    with pytest.raises(UnusableInput, match="has a writer"):
        writers("scans.zip")


def test_zip_files_in_a_folder_are_opened_or_fail_by_name():
    inner = zipped("3.png")
    write("v/1.png", others={"v/2.zip": zipped("a.png", others={"inner.zip": inner}), "v/3.zip": inner[:-30]})
    assert [(e.source, bool(e.failure)) for e in entries("v")] == [
        ("v/1.png", False),
        ("v/2.zip/a.png", False),
        ("v/2.zip/inner.zip", True),
        ("v/3.zip", True),
    ]
    with pytest.raises(UnusableInput, match="cannot be read as a ZIP file"):
        gather(["v/3.zip"])


def test_many_zip_files_are_read_from_many_threads_with_few_open_files():
    write(others={f"v/{n}.zip": zipped(f"{n}a.png", f"{n}b.png") for n in range(100)})
    before = psutil.Process().num_fds()
    with gather(["v"]) as gathered, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(fetched, gathered.found)) == [scan(f"{n}{s}.png") for n in range(100) for s in "ab"]
        assert psutil.Process().num_fds() < before + 20
    assert psutil.Process().num_fds() <= before


def test_no_member_reaches_outside():
    write("outside.png")
    link = zipfile.ZipInfo("link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile("v.zip", "w") as packed:
        packed.writestr("../up.png", "up")
        packed.writestr("/rooted.png", "rooted")
        packed.writestr(link, "outside.png")
    with gather(["v.zip"]) as gathered:
        failures = {found.entry.source: found.entry.failure for found in gathered.found}
        assert fetched(gathered.found[-1]) == b"rooted"
    assert "out of the ZIP file" in failures["v.zip/../up.png"]
    assert "out of the ZIP file" in failures["v.zip/link.png"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_members_with_one_name_get_different_sources():
    with zipfile.ZipFile("v.zip", "w") as packed:
        packed.writestr("1.png", "first")
        packed.writestr("1.png", "second")
    with gather(["v.zip"]) as gathered:
        assert sorted({f.entry.source: fetched(f) for f in gathered.found}.values()) == [b"first", b"second"]


@pytest.mark.parametrize(("system", "name"), [(3, "é".encode()), (0, b"\x82_")])
def test_names_without_the_utf8_flag_are_read_as_their_system_writes_them(system, name):
    member = zipfile.ZipInfo("QQ.png")
    member.create_system = system
    write(others={"v.zip": zipped(others={member: "bytes"}).replace(b"QQ.png", name + b".png")})
    assert sources("v.zip")[0].startswith("v.zip/é")


def test_a_damaged_member_fails_alone():
    write(others={"v.zip": zipped("1.png", others={"2.png": "intact"}, method=0).replace(b"intact", b"broken")})
    with gather(["v.zip"]) as gathered:
        assert fetched(gathered.found[0]) == scan("1.png")
        with pytest.raises(PageFailed, match="damaged"):
            fetched(gathered.found[1])


def test_members_that_cannot_be_unpacked_say_why():
    locked = bytearray(zipped("1.png"))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    write(others={"locked.zip": bytes(locked), "bzip2.zip": zipped("1.png", method=zipfile.ZIP_BZIP2)})
    assert "password" in entries("locked.zip")[0].failure
    assert "Deflate" in entries("bzip2.zip")[0].failure


def declaring(size):
    data = bytearray(zipped(others={"1.png": bytes(2**20)}))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, size)
    return bytes(data)


def test_the_unpacked_size_is_limited_before_anything_is_unpacked():
    write(others={"v.zip": declaring(3 * 2**30)})
    with pytest.raises(TooLarge, match="limit is 1,024 MiB or 200 times"):
        gather(["v.zip"])


def test_a_member_cannot_unpack_to_more_than_it_declares():
    write(others={"v.zip": declaring(10)})
    with gather(["v.zip"]) as gathered, pytest.raises(PageFailed, match="damaged"):
        fetched(gathered.found[0])


def test_members_and_depth_are_limited(monkeypatch):
    write(others={"v.zip": zipped("1.png", "d/" * 5000 + "2.png")})
    assert "limit of 100 folders" in entries("v.zip")[1].failure
    monkeypatch.setattr(limits, "MAX_ZIP_MEMBERS", 1)
    with pytest.raises(TooLarge, match="limit of 1 files"):
        gather(["v.zip"])


@given(st.sets(st.text("ab1 é./\\", max_size=8), min_size=1, max_size=8))
def test_whatever_members_are_called_none_is_lost_or_mixed_up(stems):
    names = [f"{stem}p.png" for stem in stems]
    write(others={"v.zip": zipped("p0.png", *names)})
    with gather(["v.zip"]) as gathered:
        hidden = [file.source for file in gathered.left_out]
        assert len({found.entry.source for found in gathered.found}) == len(gathered.found)
        assert hidden or len(gathered.found) == len(names) + 1
        read = [fetched(found) for found in gathered.found if not found.entry.failure]
        assert len(set(read)) == len(read)


@given(st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_damage_anywhere_gives_a_message_or_the_right_bytes(place, junk):
    data = bytearray(zipped("a/1.png", "a/2.png"))
    place %= len(data)
    data[place : place + len(junk)] = junk
    Path("v.zip").write_bytes(data)
    with suppress(UnusableInput), gather(["v.zip"]) as gathered:
        assert {fetched(found) for found in gathered.found} <= {scan("a/1.png"), scan("a/2.png")}
