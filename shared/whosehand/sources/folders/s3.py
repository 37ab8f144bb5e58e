"""A prefix in an S3 bucket as a folder. Objects are listed and read, and nothing else."""

import configparser
import os
from functools import partial
from urllib.parse import urlsplit

from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.sources.files import CHUNK_BYTES, Chunks, File
from whosehand.sources.folders.folder import Folder, Listing, Located, Names

try:
    import urllib3
    from minio import Minio
    from minio.credentials.providers import AWSConfigProvider, ChainedProvider, EnvAWSProvider, Provider
    from minio.error import MinioException, S3Error
except ImportError as error:
    raise UnusableInput("Reading from S3 needs the minio package. Install it with: pip install minio") from error

CONNECT_TIMEOUT, READ_TIMEOUT = 10.0, 60.0


class S3:
    """A connection, set up by the AWS_* variables."""

    def __init__(self) -> None:
        self.endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or "https://s3.amazonaws.com"
        self._pool = urllib3.PoolManager(
            maxsize=16,
            timeout=urllib3.Timeout(connect=CONNECT_TIMEOUT, read=READ_TIMEOUT),
            retries=urllib3.Retry(total=3, backoff_factor=0.2, status_forcelist=(500, 502, 503, 504)),
            ca_certs=_variable("AWS_CA_BUNDLE"),
        )
        try:
            address = urlsplit(self.endpoint)
            if address.scheme not in ("http", "https") or address.path.strip("/"):
                raise ValueError("it must be http:// or https://, a host and perhaps a port")
            self.client = Minio(
                endpoint=address.netloc,
                secure=address.scheme == "https",
                region=_variable("AWS_REGION", "AWS_DEFAULT_REGION"),
                credentials=_credentials(),
                http_client=self._pool,
            )
        except ValueError as error:
            raise UnusableInput(f"AWS_ENDPOINT_URL or AWS_REGION cannot be used: {error}.") from error

    def close(self) -> None:
        self._pool.clear()

    def open(self, source: str) -> Folder | Located:
        """The folder that `s3://bucket/prefix` names, or else the object and its folder."""
        bucket, _, key = source[len("s3://") :].partition("/")
        folder = Prefix(self, bucket, key if key.endswith("/") or not key else key + "/")
        if folder.listing.files.exact or folder.listing.folders.exact:
            return folder
        above, slash, name = key.rpartition("/")
        if name and (located := Prefix(self, bucket, above + slash).locate(name)):
            return located
        raise UnusableInput(f"{source} holds nothing. Check the prefix: it must be a whole folder or object name.")


class Prefix(Folder):
    def __init__(self, s3: S3, bucket: str, prefix: str, parent: Folder | None = None) -> None:
        super().__init__(f"s3://{bucket}/{prefix}", parent)
        self._s3, self._bucket, self._prefix = s3, bucket, prefix

    def _list(self) -> Listing:
        try:
            objects = list(self._s3.client.list_objects(bucket_name=self._bucket, prefix=self._prefix))
        except (S3Error, ValueError) as error:
            raise UnusableInput(
                f"{self.source} cannot be listed ({_cause(error)}). Check the bucket's name, AWS_ACCESS_KEY_ID, "
                "AWS_SECRET_ACCESS_KEY and AWS_ENDPOINT_URL."
            ) from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            raise Unreachable(
                f"{self._s3.endpoint} does not answer as an S3 store ({_cause(error)}). Check AWS_ENDPOINT_URL."
            ) from error
        files: dict[str, File] = {}
        folders: dict[str, Folder] = {}
        for item in objects:
            key = item.object_name or ""
            name = key.removeprefix(self._prefix)
            if name.endswith("/"):
                folders[name[:-1]] = Prefix(self._s3, self._bucket, key, self)
            elif name:
                files[name] = File(self.source + name, partial(self._stream, key), item.size or 0)
        return Listing(Names(files), Names(folders))

    def _stream(self, key: str) -> Chunks:
        try:
            with self._s3.client.get_object(bucket_name=self._bucket, object_name=key) as response:
                yield from response.stream(CHUNK_BYTES)
        except (MinioException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise PageFailed(f"The object cannot be fetched ({_cause(error)}).") from error


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _credentials() -> Provider | None:
    """Keys from the variables or the shared credentials file, else none. No metadata service is asked."""
    providers = ChainedProvider([EnvAWSProvider(), AWSConfigProvider()])
    try:
        providers.retrieve()
    except ValueError:
        return None
    except configparser.Error as error:  # its message may quote a key
        raise UnusableInput("The AWS credentials file is not in INI form. Correct it, or set the keys.") from error
    return providers


def _cause(error: Exception) -> str:
    if isinstance(error, S3Error):
        return f"{error.code}: {error.message}"
    return str(getattr(error, "reason", None) or error)
