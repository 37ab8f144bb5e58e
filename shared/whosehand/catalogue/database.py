"""Connections and transactions."""

import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Insert,
    Table,
    create_engine,
    event,
    exc,
    inspect,
    make_url,
    select,
    text,
)

from whosehand.catalogue.schema import locks
from whosehand.errors import ReadOnly, TooLarge, Unreachable, UnusableInput

T = TypeVar("T")

REVISION = "0005"
"""The newest migration. Knowing it spares every start the import of Alembic."""

_BUSY_SECONDS = 60
_READING_KILOBYTES, _WRITING_KILOBYTES = 2_000, 128_000  # of SQLite's cache. Many connections read, but one writes.
_PATIENCE = {"connect_timeout": 5, "tcp_user_timeout": 30_000}
_PAST_A_LIMIT = "54000"  # PostgreSQL's code for, among others, a value too long for an index


class Catalogue:
    """A SQLite or PostgreSQL database. Using it raises `Unreachable` while it is down or full."""

    read_only = False

    def __init__(self, url: str | URL, *, durable: bool = True) -> None:
        address = make_url(url)
        self.closed = threading.Event()
        self._sqlite, self._durable = address.get_backend_name() == "sqlite", durable
        self._engine = _sqlite(address, durable) if self._sqlite else _postgresql(address)

    @classmethod
    def at(cls, path: Path, *, durable: bool = True) -> "Catalogue":
        """Open the SQLite catalogue in a file."""
        return cls(URL.create("sqlite", database=str(path)), durable=durable)

    @classmethod
    def read_only_at(cls, path: Path, scratch: Path) -> "Catalogue":
        """Open a SQLite catalogue that cannot be written, through an up-to-date copy in the folder `scratch`."""
        try:
            with (
                closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as original,
                closing(sqlite3.connect(scratch / path.name)) as copy,
            ):
                original.backup(copy)
        except sqlite3.DatabaseError:  # SQLite reads such a file only while its owner has it open
            for file in (path, path.with_name(f"{path.name}-wal")):
                if file.exists():
                    shutil.copyfile(file, scratch / file.name)
        catalogue = cls.at(scratch / path.name, durable=False)
        catalogue.migrate()
        catalogue.read_only = True
        return catalogue

    def insist_on_writing(self) -> None:
        """Raise `ReadOnly` if nothing can be changed."""
        if self.read_only:
            raise ReadOnly("This archive's folder is read-only. To change anything, work on a copy that you can write.")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a connection for queries."""
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError, exc.DataError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            said = str(cause).partition("\n")[0]
            if getattr(cause, "sqlstate", None) == _PAST_A_LIMIT:  # no outage: it would be tried again for ever
                raise TooLarge(f"A value is too long for the catalogue: {said}") from error
            raise Unreachable(f"The catalogue at {self._engine.url} cannot be used: {said}") from error

    @contextmanager
    def writing(self, *, durable: bool = True) -> Iterator[Connection]:
        """Open a transaction, which is committed at the end of the block.

        Args:
            durable: If false, SQLite does not wait for the disk, and a power cut may undo this one transaction.
        """
        self.insist_on_writing()
        with self.reading() as connection, connection.begin():
            if self._sqlite:
                with _sqlite_writing(connection, ("FULL" if durable else "NORMAL") if self._durable else "OFF"):
                    yield connection
            else:  # a frozen worker must not hold a job's lock
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")
                yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Open a connection whose queries all see the catalogue as it stood at the first. It holds up no writer."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN" if self._sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    def migrate(self) -> None:
        """Create the tables, or bring them up to this release. Safe while others do the same."""
        with self.reading() as connection:
            if _revision(connection) == REVISION:
                return
        from alembic import command, config, util

        settings = config.Config()
        settings.set_main_option("script_location", "whosehand.catalogue:migrations")
        with self.writing() as connection:
            if not self._sqlite:
                connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('whosehand migrations'))"))
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                raise UnusableInput("This archive was written by a newer whosehand. Upgrade to open it.") from error

    def forget_deleted(self) -> bool:
        """Empty SQLite's write-ahead log, which still holds copies of erased rows; false if a reader still needs it.

        Nobody can write while this waits for readers, so it waits only for a moment.
        """
        if not self._sqlite:
            return True
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout=100")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")

    def is_sound(self) -> bool:
        """Tell whether all of a SQLite file can be read. PostgreSQL looks after its own."""
        if not self._sqlite:
            return True
        with self.reading() as connection:
            return connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"

    def close(self) -> None:
        self.closed.set()
        self._engine.dispose()


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def _sqlite(url: URL, durable: bool) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, max_overflow=-1, hide_parameters=True
    )
    pragmas = (f"synchronous={'FULL' if durable else 'OFF'}", "foreign_keys=ON", "secure_delete=ON")

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        _use_write_ahead_log(connection)
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    return engine


@contextmanager
def _sqlite_writing(connection: Connection, synchronous: str) -> Iterator[None]:
    """Begin to write, with a cache that holds the indexes which a long transaction changes."""
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    connection.exec_driver_sql(f"PRAGMA synchronous={synchronous}")
    connection.exec_driver_sql("BEGIN IMMEDIATE")  # a reader that turns writer would not wait its turn
    driver.execute(f"PRAGMA cache_size=-{_WRITING_KILOBYTES}")
    try:
        yield
    finally:
        with suppress(sqlite3.ProgrammingError):  # an interruption has closed it
            driver.execute(f"PRAGMA cache_size=-{_READING_KILOBYTES}")


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Switch a SQLite file to its write-ahead log.

    Of two processes that both switch a new file over, SQLite refuses one at once rather than let it wait.
    """
    try:
        connection.execute("PRAGMA journal_mode=WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        connection.executescript("BEGIN IMMEDIATE; COMMIT; PRAGMA journal_mode=WAL")  # this does wait for the other


def _postgresql(url: URL) -> Engine:
    """Make the engine for a PostgreSQL database.

    It sets nothing on a session, which PgBouncer would refuse or hand on to others. What the URL says comes first.
    """
    patience = {name: value for name, value in _PATIENCE.items() if name not in url.query}
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        # Nothing is prepared: a plan that was made for an empty table of tasks would scan a full one.
        connect_args={**patience, "prepare_threshold": None},
        pool_pre_ping=True,
        hide_parameters=True,
    )


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], *overwrite: str) -> int:
    """Insert rows. Where a primary key is taken, only the columns named in `overwrite` change.

    Given one row, it returns whether that was written, as 1 or 0.
    """
    if not rows:
        return 0
    statement = _upserting(connection.dialect.name, table, overwrite)
    return connection.execute(statement, rows, execution_options={"preserve_rowcount": True}).rowcount


@cache
def _upserting(dialect: str, table: Table, overwrite: Sequence[str]) -> Insert:
    if dialect == "sqlite":
        from sqlalchemy.dialects.sqlite import insert
    else:
        from sqlalchemy.dialects.postgresql import insert  # type: ignore[assignment]
    statement = insert(table)
    if not overwrite:
        return statement.on_conflict_do_nothing()
    changes = {name: statement.excluded[name] for name in overwrite}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def lock(connection: Connection, name: str) -> None:
    """Wait until no other transaction holds this name, and hold it until this one ends."""
    upsert(connection, locks, [{"name": name}])
    connection.execute(select(locks).where(locks.c.name == name).with_for_update())


def chunks(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Cut values into pieces that are small enough for one statement."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
