"""Writing `responses.zarr`. The driver is the only writer: two would lose each other's rows."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import zarr
from zarr.codecs import Crc32cCodec, ZstdCodec

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import FINISHED
from quakefit.store import variables
from quakefit.store.variables import FORMAT_VERSION, PENDING, Variable, responses_among

# Structures and records in a chunk. A chunk is rewritten whole whenever a case in it ends.
_RECORDS_IN_CHUNK = 256
_CASES_IN_CHUNK = 4096
_CASES_IN_FIXED_CHUNK = 131_072
HISTORIES_IN_CHUNK = 32


class Cases(NamedTuple):
    """Ended cases. Values are [case, ...], and may be shorter than the store's later dimensions."""

    structures: np.ndarray
    records: np.ndarray
    values: dict[str, np.ndarray]


class ResponseStore:
    def __init__(self, path: Path, mode: Literal["r", "r+"] = "r") -> None:
        self._path, self._group = path, zarr.open_group(path, mode=mode)
        check_format(self._group.attrs, path)
        self._arrays: dict[str, Any] = dict(self._group.arrays())
        self._responses = responses_among(self._arrays)

    @classmethod
    def create(
        cls, path: Path, declared: Mapping[str, Variable], known: Mapping[str, Any], study_hash: str
    ) -> "ResponseStore":
        """A store in which every case is pending. `known` has the coordinates and the measures."""
        coordinates = [name for name in declared if name in known and len(declared[name].dims) == 1]
        sizes = {name: len(known[name]) for name in coordinates}
        group = zarr.create_group(
            path,
            attributes={
                "format_version": FORMAT_VERSION,
                "study_hash": study_hash,
                "analysis_revision": variables.ANALYSIS_REVISION,
                "coordinates": " ".join(coordinates),
            },
        )
        for name, variable in declared.items():
            if all(dim in sizes for dim in variable.dims):
                array = _create_array(group, name, variable, [sizes[d] for d in variable.dims])
                if not responses_among([name]):
                    array[...] = np.asarray(known[name], dtype=array.dtype)
        # Plain xarray.open_zarr looks for this. Shapes never change, so it cannot go stale.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Consolidated metadata")
            zarr.consolidate_metadata(path)
        return cls(path, "r+")

    @property
    def study_hash(self) -> str:
        return str(self._group.attrs["study_hash"])

    @property
    def outdated(self) -> str:
        """Why this release's analyses cannot join the stored ones, if that is so."""
        if self._group.attrs.get("analysis_revision") == variables.ANALYSIS_REVISION:
            return ""
        return (
            "another release of quakefit analysed them, and this one would give other responses "
            "(see the changelog). They still open, export and report"
        )

    def read(self, name: str) -> np.ndarray:
        if (values := _readable(self._arrays[name], ...)) is None:
            raise self.damage(name)
        return values

    def damage(self, name: str) -> InputError:
        return InputError(
            f"{self._path}: {name} is damaged or incomplete. Run the same job again to mend it."
        )

    def lost_cases(self, histories: bool = True) -> dict[str, np.ndarray]:
        """For each response with a chunk that is gone or unreadable, the cases in such chunks."""
        lost: dict[str, np.ndarray] = {}
        finished = np.zeros(self._arrays["status"].shape, np.bool_)
        for name in reversed(self._responses):  # the status first, since a run may be writing
            if name in variables.HISTORIES and not histories:
                continue
            array, cases = self._arrays[name], np.zeros_like(finished)
            for corner in _corners(array.shape, array.chunks[:2]):
                region = _region(corner, array.chunks[:2])
                if (values := _readable(array, region)) is None:
                    cases[region] = True
                elif name == "status":
                    finished[region] = values == FINISHED
                elif name != "message":
                    first = values.reshape(*values.shape[:2], -1)[..., 0]
                    cases[region] = finished[region] & np.isnan(first)
            if cases.any():
                lost[name] = cases
        return lost

    def lost_constants(self) -> list[str]:
        """The coordinates and measures that are damaged or incomplete."""
        return [
            name
            for name, array in self._arrays.items()
            if name not in self._responses
            and (array.nchunks_initialized < array.nchunks or _readable(array, ...) is None)
        ]

    def forget_lost_cases(self) -> int:
        """Make them pending again. Gives their number."""
        if not (lost := self.lost_cases()):
            return 0
        self.forget(cases := np.any(list(lost.values()), axis=0))
        return int(cases.sum())

    def forget(self, cases: np.ndarray) -> None:
        """Make these pending, with no responses. `cases` is [structure, record]."""
        for name in reversed(self._responses):  # the status first, in case of a kill
            array = self._arrays[name]
            for corner in _corners(array.shape, array.chunks[:2]):
                if cases[region := _region(corner, array.chunks[:2])].any():
                    values = _readable(array, region)
                    if values is not None:
                        values[cases[region]] = array.fill_value
                    array[region] = array.fill_value if values is None else values

    def restore(self, names: Iterable[str], known: Mapping[str, Any]) -> None:
        for name in names:
            self._arrays[name][...] = np.asarray(known[name], dtype=self._arrays[name].dtype)

    def write(self, batches: Sequence[Cases]) -> None:
        for name in self._responses:
            _put(self._arrays[name], name, [b for b in batches if name in b.values])

    def ended_cases(self) -> Iterator[Cases]:
        """Every case that is not pending, a chunk at a time."""
        names = self._responses
        steps = np.min([self._arrays[name].chunks[:2] for name in names], axis=0).tolist()
        ended = self.read("status") != PENDING
        for corner in _corners(ended.shape, steps):
            region = _region(corner, steps)
            rows, columns = np.nonzero(ended[region])
            if len(rows):
                values = {name: self._arrays[name][region][rows, columns] for name in names}
                yield Cases(rows + corner[0], columns + corner[1], values)


def check_format(attributes: Mapping[str, Any], path: Path) -> None:
    version = attributes.get("format_version")
    if not isinstance(version, int):
        raise InputError(f"{path}: not written by quakefit. Name a result folder.")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version}, and this quakefit reads up to "
            f"{FORMAT_VERSION}. Upgrade quakefit."
        )


def _create_array(group: zarr.Group, name: str, variable: Variable, shape: list[int]) -> Any:
    chunks = list(shape)
    if name in variables.WALL_HISTORIES:
        chunks[0] = min(shape[0], HISTORIES_IN_CHUNK)
    elif name in variables.HISTORIES:
        chunks[:2] = 1, min(shape[1], HISTORIES_IN_CHUNK)
    elif variable.dims[:2] == variables.CASE:
        width = min(shape[1], _RECORDS_IN_CHUNK)
        cases = _CASES_IN_CHUNK if responses_among([name]) else _CASES_IN_FIXED_CHUNK
        chunks[:2] = min(shape[0], cases // width), width
    fills = {"str": PENDING if name == "status" else "", "int64": 0}
    return group.create_array(
        name,
        shape=tuple(shape),
        chunks=tuple(chunks),
        dtype=str if variable.dtype == "str" else variable.dtype,
        fill_value=fills.get(variable.dtype, np.nan),
        # Without the checksum, a flipped bit reads back as another number.
        compressors=(ZstdCodec(level=1), Crc32cCodec()),
        chunk_key_encoding={"name": "default", "separator": "."},
        dimension_names=variable.dims,
        attributes=variable.attrs,
    )


def _readable(array: Any, region: Any) -> Any:
    """The values, or None if a chunk fails its checksum."""
    try:
        return array[region]
    except (ValueError, RuntimeError):
        return None


def _corners(shape: Sequence[int], size: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return product(*(range(0, length, step) for length, step in zip(shape, size, strict=False)))


def _region(corner: Sequence[int], size: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(start, start + length) for start, length in zip(corner, size, strict=True))


def _put(array: Any, name: str, batches: list[Cases]) -> None:
    size = array.chunks[:2]
    by_chunk = defaultdict(list)
    for batch in batches:
        tops, lefts = batch.structures // size[0] * size[0], batch.records // size[1] * size[1]
        for top, left in set(zip(tops.tolist(), lefts.tolist(), strict=True)):
            by_chunk[top, left].append((batch, (tops == top) & (lefts == left)))
    for (top, left), parts in by_chunk.items():
        region = _region((top, left), size)
        chunk = array[region]
        for batch, inside in parts:
            values = batch.values[name][inside]
            later = tuple(map(slice, np.minimum(values.shape[1:], chunk.shape[2:])))
            places = batch.structures[inside] - top, batch.records[inside] - left
            chunk[(*places, *later)] = values[(slice(None), *later)]
        array[region] = chunk
