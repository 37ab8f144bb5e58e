import uuid
from contextlib import closing

import pytest
from sqlalchemy import make_url, text

from whosehand.catalogue.database import Catalogue


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """The address of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/catalogue.sqlite"
    server, name = request.getfixturevalue("postgres_url"), f"test_{uuid.uuid4().hex}"
    with closing(Catalogue(server)) as admin, admin.reading() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(text(f"CREATE DATABASE {name}"))
    return make_url(server).set(database=name)
