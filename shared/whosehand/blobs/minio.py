"""A blob store in a bucket of MinIO, or of any server that speaks plain S3."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, cast
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

import urllib3
from minio import Minio
from minio.error import MinioException, S3Error
from minio.helpers import check_bucket_name

from whosehand.blobs.protocol import Readable
from whosehand.certificates import certificate_fault, trusting_context
from whosehand.errors import NotFound, Unreachable, UsageError

CONNECT_SECONDS = 5.0
SILENT_SECONDS = 20.0
"""How long the server may say nothing. The SDK's own defaults wait half an hour for one that is frozen."""

_PART_BYTES = 16 * 2**20  # an upload holds one part in memory
_IN_MEMORY_BYTES = 32 * 2**20  # larger downloads go to a temporary file


class MinioStore:
    """A blob store that keeps one object for each key.

    Its address is like `http://host:9000/bucket` or `http://host:9000/bucket/prefix`.
    """

    is_shared = True

    def __init__(self, url: str, access_key: str, secret_key: str, region: str = "") -> None:
        """Set up a client for the bucket at an address.

        Without a `region`, the one in the host's name is used, or else the server is asked for the bucket's.
        """
        try:
            address = urlsplit(url)
            bucket, *folders = unquote(address.path).strip("/").split("/")
            self._url, self._bucket, self._prefix = url, bucket, "".join(f"{folder}/" for folder in folders)
            if address.scheme not in ("http", "https") or address.username or {"", ".", ".."} & set(folders):
                raise ValueError
            check_bucket_name(self._bucket, strict=True)
            self._client = Minio(
                endpoint=address.netloc,
                access_key=access_key,
                secret_key=secret_key,
                secure=address.scheme == "https",
                region=region or None,
                http_client=_connections(address),
            )
        except ValueError:
            raise UsageError(
                "The store's address must have the form http://HOST:PORT/BUCKET[/PREFIX], or https."
            ) from None

    def prepare(self) -> None:
        """Make the bucket if it is not there. Safe while others do the same."""
        with self._reaching():
            if not self._client.bucket_exists(bucket_name=self._bucket):
                try:
                    self._client.make_bucket(bucket_name=self._bucket)
                except S3Error as error:
                    if error.code != "BucketAlreadyOwnedByYou":
                        raise

    def put(self, key: str, stream: Readable, size: int) -> str:
        with self._reaching():
            written = self._client.put_object(
                bucket_name=self._bucket,
                object_name=self._prefix + key,
                data=cast(BinaryIO, stream),
                length=size,
                part_size=_PART_BYTES,
                num_parallel_uploads=1,
            )
        return written.etag or ""

    def stamp(self, key: str) -> str | None:
        with suppress(NotFound), self._reaching(key):
            return self._client.stat_object(bucket_name=self._bucket, object_name=self._prefix + key).etag or ""
        return None

    def open(self, key: str) -> BinaryIO:
        """Fetch the whole object, and open it.

        Otherwise an outage inside a decoder's read would pass for a damaged scan.
        """
        with (
            self._reaching(key),
            self._client.get_object(bucket_name=self._bucket, object_name=self._prefix + key) as response,
        ):
            if int(response.headers["Content-Length"]) <= _IN_MEMORY_BYTES:
                return io.BytesIO(response.read())
            return _spooled(response)

    def keys(self, prefix: str) -> Iterator[str]:
        with self._reaching():
            for found in self._client.list_objects(
                bucket_name=self._bucket, prefix=self._prefix + prefix, recursive=True
            ):
                yield cast(str, found.object_name).removeprefix(self._prefix)

    def delete(self, key: str) -> None:
        with suppress(NotFound), self._reaching(key):
            self._client.remove_object(bucket_name=self._bucket, object_name=self._prefix + key)

    @contextmanager
    def _reaching(self, key: str | None = None) -> Iterator[None]:
        """Turn the SDK's errors into ours.

        The SDK's errors are not chained: they are frozen, and neither pickle nor take a traceback.
        """
        try:
            yield
        except S3Error as error:
            if key and error.code == "NoSuchKey":
                raise NotFound(f"The store has no {key}.") from None
            raise Unreachable(f"The store at {self._url} cannot be used: {error.message} ({error.code}).") from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            if fault := certificate_fault(error):
                raise Unreachable(f"The store at {self._url} cannot be used. {fault}") from None
            raise Unreachable(f"The store at {self._url} does not answer: {error}") from None


def _connections(address: SplitResult) -> urllib3.PoolManager:
    """Make a pool that goes through the proxy which the environment names, if the store is beyond this network."""
    settings: dict[str, Any] = {
        "maxsize": 32,
        "timeout": urllib3.Timeout(connect=CONNECT_SECONDS, read=SILENT_SECONDS),
        "retries": False,  # the sweep and the client try again, and they know how long to wait
        "ssl_context": trusting_context() if address.scheme == "https" else None,
    }
    host, proxy = address.hostname or "", getproxies_environment().get(address.scheme)
    is_near = "." not in host or host == "127.0.0.1"  # such as Compose's `minio`, which no proxy could find
    if not proxy or is_near or proxy_bypass(address.netloc):
        return urllib3.PoolManager(**settings)
    parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    signing_in = urllib3.make_headers(proxy_basic_auth=unquote(parts.auth)) if parts.auth else None
    return urllib3.ProxyManager(parts.url, proxy_headers=signing_in, **settings)


def _spooled(stream: Readable) -> BinaryIO:
    try:
        with ExitStack() as unless_whole:
            file = unless_whole.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, file, 2**20)
            file.seek(0)
            unless_whole.pop_all()
            return file
    except OSError as error:
        raise Unreachable(f"A scan cannot be fetched into {tempfile.gettempdir()}: {error.strerror}.") from error
