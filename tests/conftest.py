import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.servers"]

settings.register_profile(
    "seeded", derandomize=True, database=None, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("WHOSEHAND_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of real, labelled scans, which may not be redistributed with the project."""
    if not DATA.is_dir():
        pytest.skip(f"no real scans at {DATA}: set WHOSEHAND_DATA")
    return DATA


@pytest.fixture(autouse=True)
def _no_archive_from_the_shell(monkeypatch):
    for name in ("WHOSEHAND_ARCHIVE", "WHOSEHAND_SERVER", "WHOSEHAND_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _own_download_log(monkeypatch, tmp_path):
    monkeypatch.setattr("whosehand.sources.web.download_log.user_cache_path", lambda *_, **__: tmp_path / ".cache")


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """The folders of `tests.pages.lay_out`. Tests only read them."""
    from tests.pages import lay_out

    return lay_out(tmp_path_factory.mktemp("scans"))
