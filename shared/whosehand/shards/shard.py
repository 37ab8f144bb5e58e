"""One shard: the rows of a span of slots, with a file for each column, which is only appended to or blanked."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import BaseFileLock, FileLock
from numpy.typing import NDArray

from whosehand.catalogue import slots
from whosehand.catalogue.database import Catalogue
from whosehand.catalogue.slots import SignatureSet
from whosehand.methods.protocol import Arrays

Columns = Mapping[str, tuple[str, Sequence[int]]]
"""The type and the shape of one row's value in each column."""

RowMaker = Callable[[Sequence[str]], tuple[Sequence[int], Arrays]]
"""Makes the rows of some pages. It gives how many each has, which is at least one, and each column for all of them."""

_OWN_COLUMNS: Columns = {"slot": ("<i4", ()), "key": ("S32", ())}
_SLOTS_AT_ONCE = 512


class _State(NamedTuple):
    """What the files are known to hold. It is replaced only once they are on the disk."""

    start: int
    stop: int
    rows: int
    epoch: str
    columns: Columns


class Shard:
    """The rows of some slots, in their order. A slot without a signature has blank rows, whose `key` is empty.

    Every process on the machine may use it. Each call needs `lock` to be held.
    """

    def __init__(self, folder: Path, catalogue: Catalogue, version: str) -> None:
        self._folder, self._catalogue, self._version = folder, catalogue, version
        self.lock: BaseFileLock = FileLock(folder / "lock")

    def update(self, span: range, now: SignatureSet, columns: Columns, make: RowMaker) -> "MappedShard":
        """Blank the rows of the pages that are gone, append those that are new, and map the result."""
        state = self.follow_erasures(now) or _State(span.start, span.start, 0, now.epoch, {**_OWN_COLUMNS, **columns})
        if state.stop < (stop := min(span.stop, now.slots)):
            with ExitStack() as stack:
                files = {name: stack.enter_context((self._folder / name).open("ab")) for name in state.columns}
                added = 0
                for start in range(state.stop, stop, _SLOTS_AT_ONCE):
                    rows = self._rows(range(start, min(start + _SLOTS_AT_ONCE, stop)), state.columns, make)
                    added += len(rows["slot"])
                    for name, file in files.items():
                        file.write(rows[name].data)
                for file in files.values():
                    file.flush()
                    os.fsync(file.fileno())
            self._save(state := state._replace(stop=stop, rows=state.rows + added))
        return MappedShard(self._folder, state)

    def follow_erasures(self, now: SignatureSet) -> _State | None:
        """Blank the rows of the pages that are gone. If the files are damaged, or another catalogue's, delete them."""
        state = self._load()
        if state and (state.epoch != now.epoch or not self._ends_as_catalogued(state)):
            state = self._compare(state, now)
        if state is None:
            for file in sorted(self._folder.iterdir(), key=lambda file: file.name != "state"):
                if file.name != "lock":
                    file.unlink()
        return state

    def _rows(self, span: range, columns: Columns, make: RowMaker) -> dict[str, NDArray[Any]]:
        with self._catalogue.reading() as connection:
            keys = slots.keys_in(connection, self._version, span)
        signed, counts = sorted(keys), np.ones(len(span), np.intp)
        theirs, made = make([keys[slot] for slot in signed]) if keys else ([], {})
        counts[np.array(signed, np.intp) - span.start] = theirs
        rows = {name: np.zeros((counts.sum(), *shape), kind) for name, (kind, shape) in columns.items()}
        rows["slot"][:] = np.repeat(span, counts)
        rows["key"][:] = np.repeat([keys.get(slot, "") for slot in span], counts)
        for name, values in made.items():
            rows[name][rows["key"] != b""] = values
        return rows

    def _ends_as_catalogued(self, state: _State) -> bool:
        """Tell whether the last slots have the pages that they had. They may not, if an older catalogue was put back.

        The very last is not enough: pages that are sent again often end with the same one.
        """
        span, mapped = (
            range(max(state.start, state.stop - _SLOTS_AT_ONCE), state.stop),
            MappedShard(self._folder, state),
        )
        with self._catalogue.reading() as connection:
            keys = slots.keys_in(connection, self._version, span)
        last = slice(mapped["slot"].searchsorted(np.int32(span.start)), None)
        return bool(mapped["key"][last].tolist() == [keys.get(at, "").encode() for at in mapped["slot"][last].tolist()])

    def _compare(self, state: _State, now: SignatureSet) -> _State | None:
        with self._catalogue.reading() as connection:
            keys = slots.keys_in(connection, self._version, range(state.start, state.stop))
            if slots.of_version(connection, self._version).slots < state.stop:
                return None
        mapped = MappedShard(self._folder, state)
        held, wanted = (
            np.array(mapped["key"]),
            np.array([keys.get(slot, "") for slot in mapped["slot"].tolist()], "S32"),
        )
        del mapped
        if ((held != wanted) & (wanted != b"")).any():
            return None
        if len(gone := np.flatnonzero(held != wanted)):
            for name in sorted(state.columns.keys() - {"slot"}, key=lambda name: name == "key"):  # it marks the work
                width = _width(state.columns[name])
                with (self._folder / name).open("r+b") as file:
                    for row in gone.tolist():
                        file.seek(row * width)
                        file.write(bytes(width))
                    file.flush()
                    os.fsync(file.fileno())
        self._save(state := state._replace(epoch=now.epoch))
        return state

    def _load(self) -> _State | None:
        """Read the state, and cut off what a process appended beyond it before it died."""
        try:
            state = _State(**json.loads((self._folder / "state").read_bytes()))
            spare = {
                name: (self._folder / name).stat().st_size - state.rows * _width(column)
                for name, column in state.columns.items()
            }
        except (FileNotFoundError, ValueError, TypeError):
            return None
        for name in (name for name, size in spare.items() if size > 0):
            os.truncate(self._folder / name, state.rows * _width(state.columns[name]))
        return state if min(spare.values()) >= 0 else None

    def _save(self, state: _State) -> None:
        (self._folder / "state.new").write_text(json.dumps(state._asdict()), encoding="utf-8")
        (self._folder / "state.new").replace(self._folder / "state")


class MappedShard(Mapping[str, NDArray[Any]]):
    """A shard's columns as they stood, mapped from the disk. The system keeps one copy for all processes."""

    def __init__(self, folder: Path, state: _State) -> None:
        self.stop, self.epoch = state.stop, state.epoch
        self._columns = {
            name: np.asarray(np.memmap(folder / name, kind, "r", shape=(state.rows, *shape)))
            for name, (kind, shape) in state.columns.items()
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


def _width(column: tuple[str, Sequence[int]]) -> int:
    kind, shape = column
    return np.dtype((kind, tuple(shape))).itemsize
