"""Opens a BagIt bag (RFC 8493) as a folder whose files verify their checksums when they are read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import unquote

from whosehand.errors import UnusableInput
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder, Names, Tree, is_sidecar, join

_ALGORITHMS = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
_PAYLOAD = "data/"


def is_bag(folder: Folder) -> bool:
    return "bagit.txt" in folder.listing.files.exact


def open_bag(bag: Folder) -> tuple[Tree, list[File]]:
    """Give the payload, and the files around it."""
    present = dict(_files_below(bag))
    names = Names({path: path for path in present})
    digests: dict[str, dict[str, str]] = defaultdict(dict)
    for algorithm, digest, path in _manifest_lines(bag, present):
        # RFC 8493 has line ends and "%" escaped, but many tools leave "%" as it is.
        unescaped = re.sub("%(0A|0D|25)", lambda escape: unquote(escape[0]), path, flags=re.IGNORECASE)
        digests[names.match(unescaped) or names.match(path) or unescaped][algorithm] = digest

    payload: dict[str, File] = {}
    for path in present.keys() | digests.keys():
        source = join(bag.source, path)
        if path not in present:
            file = File.failed(source, "The bag's manifest lists it, but it is not in the bag. Complete the bag.")
        elif not path.startswith(_PAYLOAD):
            continue
        elif path in digests or present[path].failure or is_sidecar(path.rpartition("/")[2]):
            file = replace(present[path], digests=digests.get(path, {}))
        else:
            failure = "The bag's manifest has no checksum for it. Make the bag again, or name its data folder."
            file = replace(present[path], failure=failure)
        payload[path.removeprefix(_PAYLOAD)] = file
    around = [file for path, file in sorted(present.items()) if not path.startswith(_PAYLOAD)]
    return Tree(join(bag.source, "data"), payload), around


def _files_below(bag: Folder) -> Iterator[tuple[str, File]]:
    link = "It is a link, which may lead out of the bag. Put the file itself there."
    waiting = [("", bag)]
    while waiting:
        prefix, folder = waiting.pop()
        if folder.listing.failure:
            raise UnusableInput(f"{folder.source} is part of a bag. {folder.listing.failure}")
        for name, file in folder.listing.files.exact.items():
            yield prefix + name, File.failed(file.source, link) if file.is_link else file
        for name, inner in folder.listing.folders.exact.items():
            if inner.is_link:
                yield prefix + name, File.failed(inner.source, link)
            else:
                waiting.append((f"{prefix}{name}/", inner))


def _manifest_lines(bag: Folder, files: dict[str, File]) -> Iterator[tuple[str, str, str]]:
    """Yield the algorithm, checksum and path of each line of each payload manifest."""
    manifests = {name: file for name in _ALGORITHMS if (file := files.get(f"manifest-{name}.txt"))}
    if not manifests:
        raise UnusableInput(
            f"{bag.source} is a bag without a manifest such as manifest-sha256.txt, so it cannot be verified. "
            "Get a fresh copy, or name its data folder."
        )
    declared = re.search(rb"Tag-File-Character-Encoding:\s*([\w.:-]+)", files["bagit.txt"].read())
    encoding = declared[1].decode() if declared else "utf-8"
    for algorithm, manifest in manifests.items():
        try:
            text = manifest.read().decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise UnusableInput(f"{manifest.source} is not {encoding} text. Make the bag again.") from error
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            if match := re.fullmatch(r"([0-9a-fA-F]+)[ \t]+\*?(?:\./)?(data[/\\][^\0]+)", line):
                yield algorithm, match[1].lower(), match[2] if match[2] in files else match[2].replace("\\", "/")
            elif line.strip():
                raise UnusableInput(
                    f"{manifest.source}, line {number}, is not a checksum and a path under data/. Make the bag again."
                )
