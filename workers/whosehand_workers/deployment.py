"""Opens the stores and the archive of a deployment."""

import hashlib
from pathlib import Path

from platformdirs import user_cache_path
from sqlalchemy import exc, make_url
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from whosehand.archive.local import DirectArchive
from whosehand.blobs.minio import MinioStore
from whosehand.catalogue.database import Catalogue
from whosehand.errors import Unreachable, UsageError
from whosehand.stores import Stores
from whosehand_workers.queues import Queues
from whosehand_workers.runner import CeleryRunner
from whosehand_workers.settings import Settings

_START_SECONDS = 10.0  # for servers that were started together with this process


def open_archive(settings: Settings | None = None) -> DirectArchive:
    """Open the archive that the environment describes. Its jobs go to the Celery workers."""
    settings = settings or Settings.from_environment()
    queues = Queues(settings.redis_url)
    prepare(settings)
    stores = connect(settings)
    return DirectArchive(stores, CeleryRunner(stores.catalogue, queues))


def connect(settings: Settings) -> Stores:
    """Set up the stores. No server is contacted until they are used."""
    return Stores(_catalogue(settings), _store(settings), _shard_folder(settings))


def prepare(settings: Settings) -> None:
    """Migrate the catalogue and make the bucket. It leaves no connection open, so the process may then fork."""
    catalogue = _catalogue(settings)
    patiently = Retrying(
        retry=retry_if_exception_type(Unreachable),
        stop=stop_after_delay(_START_SECONDS),
        wait=wait_fixed(0.25),
        reraise=True,
    )
    try:
        patiently(catalogue.migrate)
    finally:
        catalogue.close()
    patiently(_store(settings).prepare)


def _catalogue(settings: Settings) -> Catalogue:
    try:
        url = make_url(settings.catalogue_url)
        if url.get_backend_name() in ("postgresql", "postgres", "sqlite") and url.database:
            return Catalogue(url)
    except (exc.ArgumentError, ValueError):
        pass
    raise UsageError(
        "WHOSEHAND_CATALOGUE_URL must have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE or sqlite:///FILE."
    )


def _shard_folder(settings: Settings) -> Path:
    """Give the folder that is set, or else one for this catalogue in the user's cache."""
    if settings.shard_folder:
        return Path(settings.shard_folder)
    catalogue = make_url(settings.catalogue_url).render_as_string(hide_password=True)
    return (
        user_cache_path("whosehand", appauthor=False) / "shards" / hashlib.sha256(catalogue.encode()).hexdigest()[:16]
    )


def _store(settings: Settings) -> MinioStore:
    return MinioStore(settings.store_url, settings.store_access_key, settings.store_secret_key, settings.store_region)
