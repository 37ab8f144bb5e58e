import sys

import pytest

from tests.unit.sources.bombs import BOMBS, refusal


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
@pytest.mark.parametrize("name", BOMBS)
def test_a_source_past_a_limit_is_refused_by_name_in_little_memory_and_time(name, tmp_path):
    make, words = BOMBS[name]
    (tmp_path / name).write_bytes(make())
    said = refusal(tmp_path / name).replace(str(tmp_path), "")
    assert words in said
    assert "MemoryError" not in said
