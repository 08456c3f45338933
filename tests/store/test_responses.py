import json

import numpy as np
import pytest
import xarray as xr

import quakefit as qf
from quakefit.store import variables
from quakefit.store.folder import ResultFolder
from quakefit.store.responses import Cases, ResponseStore
from quakefit.store.variables import COORDINATES, measure_variables

DECLARED = variables.response_history_variables() | variables.PEAKS | variables.HISTORIES


def known(structures, records):
    sizes = {"structure": structures, "record": records, "storey": 3}
    return {
        name: np.arange(np.prod(shape := [sizes[dim] for dim in variable.dims]))
        .reshape(shape)
        .astype(variable.dtype)
        .tolist()
        for name, variable in (COORDINATES | measure_variables()).items()
        if name not in ("time", "element")
    }


def cases(flat, records):
    values = {
        "peak_roof_drift": flat + 0.5,
        "peak_storey_drift": np.column_stack([flat, -flat]),
        "status": np.full(len(flat), "finished"),
    }
    return Cases(*np.divmod(flat, records), values)


def test_cases_written_in_any_order_across_chunks_read_back_and_the_rest_are_pending(tmp_path):
    shape = (40, 300)
    store = ResponseStore.create(tmp_path / "responses.zarr", DECLARED, known(*shape), "hash")
    order = np.random.default_rng(0).permutation(np.prod(shape))[:9000]
    for part in np.array_split(order, 3):
        store.write([cases(batch, shape[1]) for batch in np.array_split(part, 5)])

    expected = np.full(np.prod(shape), np.nan)
    expected[order] = order
    results = xr.open_zarr(tmp_path / "responses.zarr")
    np.testing.assert_array_equal(results["peak_roof_drift"].values.ravel(), expected + 0.5)
    np.testing.assert_array_equal(
        results["peak_storey_drift"].values.reshape(-1, 3).T,
        [expected, -expected, expected * np.nan],
    )
    np.testing.assert_array_equal(results["status"].values.ravel() == "pending", np.isnan(expected))
    again = np.concatenate([c.structures * shape[1] + c.records for c in store.ended_cases()])
    assert sorted(again) == sorted(order)


def test_a_flipped_bit_is_an_error_and_not_a_number(tmp_path):
    ResponseStore.create(tmp_path / "responses.zarr", DECLARED, known(2, 50), "hash").write(
        [cases(np.arange(100), 50)]
    )
    (chunk,) = (tmp_path / "responses.zarr" / "peak_roof_drift").glob("c.*")
    content = bytearray(chunk.read_bytes())
    content[len(content) // 2] ^= 1
    chunk.write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        qf.open_results(tmp_path)["peak_roof_drift"].load()


def test_a_newer_format_is_refused(tmp_path):
    ResponseStore.create(tmp_path / "responses.zarr", DECLARED, known(1, 1), "hash")
    metadata = tmp_path / "responses.zarr" / "zarr.json"
    content = json.loads(metadata.read_bytes())
    content["attributes"]["format_version"] += 1
    metadata.write_text(json.dumps(content))
    with pytest.raises(qf.InputError, match="Upgrade quakefit"):
        qf.open_results(tmp_path)


def test_a_kill_between_the_renames_of_a_rebuild_loses_nothing(tmp_path):
    ResponseStore.create(tmp_path / ".responses.old", DECLARED, known(1, 2), "old").write(
        [cases(np.arange(2), 2)]
    )
    ResponseStore.create(tmp_path / ".responses.new", DECLARED, known(1, 3), "new")
    folder = ResultFolder(tmp_path)
    with folder.held():
        store = folder.store_for("new", known(1, 3), DECLARED, lambda: known(1, 3))
    np.testing.assert_array_equal(store.read("peak_roof_drift"), [[0.5, 1.5, np.nan]])
