"""Keeps ZIP files, buckets and the HTTP client open from gathering until the last fetch."""

from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

from whosehand.errors import PageFailed, UnusableInput
from whosehand.sources.files import File
from whosehand.sources.folders.folder import Folder
from whosehand.sources.folders.zips import Zips
from whosehand.sources.web.downloads import Web

if TYPE_CHECKING:
    from whosehand.sources.folders.s3 import S3


class Connections(ExitStack):
    """Each is opened when a source first needs it."""

    def __init__(self) -> None:
        super().__init__()
        self.folders: dict[str, Folder] = {}
        """The folders of files that were named one by one, so that each is listed once."""

    @cached_property
    def web(self) -> Web:
        return self.enter_context(closing(Web()))

    @cached_property
    def s3(self) -> "S3":
        from whosehand.sources.folders.s3 import S3

        return self.enter_context(S3())

    @cached_property
    def _zips(self) -> Zips:
        return self.enter_context(closing(Zips()))

    def unzip(self, file: File) -> Folder:
        """Open a ZIP file as a folder. One that is in a bag is verified first, and one in a bucket is downloaded."""
        try:
            plain = file.path if not file.digests and not file.failure else None
            if plain is None:
                plain = self.enter_context(file.fetch())
                self.callback(self._zips.close)  # before the copy is erased, which Windows refuses while it is open
            return self._zips.folder(file.source, plain)
        except PageFailed as error:
            raise UnusableInput(f"{file.source} cannot be read. {error}") from error
