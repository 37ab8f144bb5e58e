"""Reads a prefix in an S3 bucket as a folder. Objects are listed and read, and nothing else."""

import os
import ssl
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from botocore.session import Session

from whosehand.certificates import certificate_fault
from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.sources import limits
from whosehand.sources.files import CHUNK_BYTES, Chunks, File, spooled
from whosehand.sources.folders.folder import Folder, Listing, Located, Names

CONNECT_TIMEOUT, READ_TIMEOUT = 10.0, 60.0

_FAULTS = (exceptions.BotoCoreError, exceptions.ClientError, ResponseParserError, ValueError)


class S3(ExitStack):
    """A connection, set up as the AWS command line would be: by variables, profiles and proxy settings."""

    def __init__(self) -> None:
        super().__init__()
        try:
            self.client: Any = self.enter_context(closing(self._connect()))
        except exceptions.ConfigParseError as error:  # its cause may quote a key
            raise UnusableInput(f"{error}. Correct it: it must be in INI form.") from None
        except _FAULTS as error:
            raise UnusableInput(
                f"The S3 settings cannot be used ({error}). Check AWS_PROFILE, AWS_ENDPOINT_URL and AWS_REGION."
            ) from error

    def open(self, source: str) -> Folder | Located:
        """Find the folder that `s3://bucket/prefix` names, or else the object and its folder."""
        bucket, _, key = source[len("s3://") :].partition("/")
        folder = Prefix(self, bucket, key if key.endswith("/") or not key else key + "/")
        if folder.listing.files.exact or folder.listing.folders.exact:
            return folder
        above, slash, name = key.rpartition("/")
        if name and (located := Prefix(self, bucket, above + slash).locate(name)):
            return located
        raise UnusableInput(f"{source} holds nothing. Check the prefix: it must be a whole folder or object name.")

    def _connect(self) -> Any:
        session = Session()
        # Off Amazon's own machines, asking a metadata service for keys or a region would only stall.
        session.set_config_variable("defaults_mode", "legacy")
        for provider in ("iam-role", "container-role"):
            session.get_component("credential_provider").remove(provider)
        config = Config(
            connect_timeout=CONNECT_TIMEOUT,
            read_timeout=READ_TIMEOUT,
            max_pool_connections=16,
            retries={"mode": "standard"},
            signature_version=None if session.get_credentials() else UNSIGNED,
        )
        return session.create_client(
            "s3",
            region_name=os.environ.get("AWS_REGION") or None,
            verify=session.get_config_variable("ca_bundle") or self._system_authorities(),
            config=config,
        )

    def _system_authorities(self) -> str:
        """Write the system's certificate authorities and the public ones to a file, as botocore needs them."""
        import certifi

        context = ssl.create_default_context()
        context.load_verify_locations(os.environ.get("REQUESTS_CA_BUNDLE") or certifi.where())
        texts = (ssl.DER_cert_to_PEM_cert(each).encode() for each in context.get_ca_certs(binary_form=True))
        return str(self.enter_context(spooled(texts, limits.MAX_TEXT_BYTES)))


class Prefix(Folder):
    """The objects whose keys begin alike, up to a slash."""

    def __init__(self, s3: S3, bucket: str, prefix: str, parent: Folder | None = None) -> None:
        super().__init__(f"s3://{bucket}/{prefix}", parent)
        self._s3, self._bucket, self._prefix = s3, bucket, prefix

    def _list(self) -> Listing:
        files: dict[str, File] = {}
        folders: dict[str, Folder] = {}
        for page in self._pages():
            for key in (item["Prefix"] for item in page.get("CommonPrefixes", ())):
                folders[key.removeprefix(self._prefix)[:-1]] = Prefix(self._s3, self._bucket, key, self)
            for item in page.get("Contents", ()):
                if name := item["Key"].removeprefix(self._prefix):
                    files[name] = File(self.source + name, partial(self._stream, item["Key"]), item.get("Size", 0))
        return Listing(Names(files), Names(folders))

    def _pages(self) -> list[Any]:
        client = self._s3.client
        try:
            pages = client.get_paginator("list_objects_v2")
            return list(pages.paginate(Bucket=self._bucket, Prefix=self._prefix, Delimiter="/"))
        except (exceptions.ConnectionError, exceptions.HTTPClientError, ResponseParserError) as error:
            fault = certificate_fault(error, "AWS_CA_BUNDLE") or f"{_cause(error)}. Check AWS_ENDPOINT_URL."
            raise Unreachable(f"{client.meta.endpoint_url} does not answer as an S3 store. {fault}") from error
        except _FAULTS as error:
            raise UnusableInput(
                f"{self.source} cannot be listed at {client.meta.endpoint_url} ({_cause(error)}). Check the bucket's "
                "name, and AWS_PROFILE or else AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            ) from error

    def _stream(self, key: str) -> Chunks:
        try:
            with closing(self._s3.client.get_object(Bucket=self._bucket, Key=key)["Body"]) as body:
                yield from body.iter_chunks(CHUNK_BYTES)
        except _FAULTS as error:
            raise PageFailed(f"The object cannot be fetched ({_cause(error)}).") from error


def _cause(error: Exception) -> str:
    if isinstance(error, exceptions.ClientError):
        fault = error.response.get("Error", {})
        return f"{fault.get('Code')}: {fault.get('Message')}"
    return " ".join(str(error).split())[:200]
