"""Every dependency has a floor, and the image's lock fits pyproject.toml."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NEEDED = [Requirement(line) for line in (*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["cluster"])]
LOCK = (ROOT / "deploy" / "constraints.txt").read_text(encoding="utf-8").splitlines()


def test_the_lock_holds_only_names_and_versions():
    assert [line for line in LOCK if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []


@pytest.mark.parametrize("needed", NEEDED, ids=lambda needed: needed.name)
def test_a_dependency_has_a_floor_and_the_image_has_a_version_above_it(needed):
    assert ">=" in {bound.operator for bound in needed.specifier}
    locked = {canonicalize_name(name): version for name, version in (line.split("==") for line in LOCK)}
    if needed.marker is None or needed.marker.evaluate({"sys_platform": "linux", "platform_system": "Linux"}):
        assert locked.get(canonicalize_name(needed.name), "0") in needed.specifier, "Run `make lock`."
