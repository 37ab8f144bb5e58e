"""The catalogue's clock, by which all machines go, whatever their own say. Times are seconds since 1970."""

import time

from sqlalchemy import ColumnElement, Connection, Double, bindparam, cast, extract, func, select

_SERVER_TIME = cast(extract("epoch", func.clock_timestamp()), Double)
_OWN_TIME = bindparam("now", type_=Double, callable_=lambda: time.time())


def now(connection: Connection) -> ColumnElement[float]:
    """Give a part of a statement that is the time at which it runs. All who use a SQLite file are on its machine."""
    return _OWN_TIME if connection.dialect.name == "sqlite" else _SERVER_TIME


def read(connection: Connection) -> float:
    """Give the time as a number."""
    return time.time() if connection.dialect.name == "sqlite" else connection.execute(select(_SERVER_TIME)).scalar_one()
