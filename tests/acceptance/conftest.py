import shutil

import pytest

from whosehand import Archive


@pytest.fixture(scope="session")
def enrolled(scans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("enrolled")
    with Archive(folder, workers=1) as archive:
        archive.enrol(scans / "known")
    return folder


@pytest.fixture
def folder(enrolled, tmp_path):
    """An archive folder of a test's own, with two references by each writer."""
    return shutil.copytree(enrolled, tmp_path / "archive")


@pytest.fixture
def archive(folder):
    with Archive(folder, workers=1) as archive:
        yield archive
