"""Parses XML so that no entity is followed and nothing is fetched."""

from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from whosehand.errors import TooLarge, UnusableInput
from whosehand.sources import limits
from whosehand.sources.files import File

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"

XML_SUFFIXES = (".xml", ".alto", ".mets", ".page")


def parse_xml(file: File, *, with_comments: bool = False) -> Element:
    from lxml import etree

    data = file.read()
    if data.count(b"<") > limits.MAX_XML_TAGS:
        raise TooLarge(f"{file.source} has more than the limit of {limits.MAX_XML_TAGS:,} XML tags. Split it.")
    bare = not with_comments
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=bare, remove_pis=bare, strip_cdata=bare
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        _refuse_depth(error.msg, file.source)
        raise UnusableInput(f"{file.source} is not well-formed XML ({error.msg}). Export it again.") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():  # type: ignore[union-attr]
        raise UnusableInput(f"{file.source} declares XML entities, which are not followed. Export it without them.")
    return root


def check_depth(stream: IO[bytes], source: str) -> None:
    """Refuse XML that nests too deeply, before it goes to a parser without that limit. Other faults pass."""
    from lxml import etree

    nothing: Any = SimpleNamespace(close=lambda: None)
    try:
        etree.parse(stream, etree.XMLParser(resolve_entities=False, no_network=True, target=nothing))
    except etree.XMLSyntaxError as error:
        _refuse_depth(error.msg, source)


def _refuse_depth(complaint: str, source: str) -> None:
    if "depth" in complaint.lower():
        raise TooLarge(f"{source} nests deeper than the limit of {limits.MAX_XML_DEPTH} levels.")


def tag(element: Element) -> str:
    """Give the name without its namespace, which changes with each version of a schema."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    return (element.get(name) or "").strip()
