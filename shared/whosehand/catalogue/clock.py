"""The catalogue's clock, by which all machines go, whatever their own say. Times are seconds since 1970."""

import time

from sqlalchemy import ColumnElement, Connection, Double, cast, extract, func, literal, select

_SERVER_TIME = cast(extract("epoch", func.clock_timestamp()), Double)


def now(connection: Connection) -> ColumnElement[float]:
    """Give the time as a part of a statement. All who use a SQLite file are on its machine."""
    return literal(time.time(), Double) if connection.dialect.name == "sqlite" else _SERVER_TIME


def read(connection: Connection) -> float:
    """Give the time as a number."""
    return time.time() if connection.dialect.name == "sqlite" else connection.execute(select(_SERVER_TIME)).scalar_one()
