"""No change to reading, ink or a method may alter signatures under the version that they are stored with."""

import cv2
import numpy as np
import pytest

from tests.upgrades import signatures
from whosehand import Options
from whosehand.methods import versions
from whosehand.methods.registry import METHODS, method_for


@pytest.fixture(scope="module")
def now():
    return signatures.compute()


@pytest.mark.parametrize("stage", signatures.STAGES)
def test_the_fixture_pages_give_what_is_stored_under_this_version(stage, now):
    stored = signatures.load()
    assert stored.get(stage) == now[stage], f"The version has changed. Run `{signatures.COMMAND}`."
    assert signatures.unannounced(stage, stored, now) is None


@pytest.mark.parametrize("stage", signatures.STAGES)
def test_a_small_change_is_noticed_until_its_version_is_raised(stage, now):
    name = max((name for name in now if name.startswith(f"{stage}/")), key=lambda name: now[name].size)
    if stage == "ink":
        altered = cv2.medianBlur(now[name].view(np.uint8), 3).astype(bool)
    else:
        altered = (now[name] * 0.93).astype(now[name].dtype)
    assert name in signatures.unannounced(stage, now, now | {name: altered})
    assert signatures.unannounced(stage, now, now | {name: altered, stage: np.array("another")}) is None


@pytest.mark.parametrize("name", METHODS)
def test_the_shared_revision_is_part_of_every_version(name, monkeypatch):
    method = method_for(Options(method=name))
    before = method.version
    monkeypatch.setattr(versions, "PAGE_REVISION", versions.PAGE_REVISION + 1)
    assert method.version != before
