"""Reading a campaign's responses."""

import os

import numpy as np
import xarray as xr

from quakefit.store.folder import ResultFolder
from quakefit.store.responses import check_format
from quakefit.store.variables import capacity_variables

CAPACITY_FILE = "capacity.npz"


def open_results(folder: str | os.PathLike[str]) -> xr.Dataset:
    """Open a campaign's responses.

    Parameters
    ----------
    folder : path
        A result folder, of this release or an earlier one.

    Returns
    -------
    xarray.Dataset
        By `structure` and `record`, in SI. Values are read when they are first used. A case that
        collapsed or failed has its peaks up to `end_time`, so select by `status`.

    Examples
    --------
    >>> results = open_results("out")  # doctest: +SKIP
    >>> results.peak_roof_drift.where(results.status == "finished").median()  # doctest: +SKIP
    """
    results = ResultFolder(folder)
    path = results.responses
    try:
        dataset = xr.open_zarr(path, chunks=None)
        # NumPy's strings cannot hold NaN, so `where` would fail on them.
        texts = [name for name in dataset.data_vars if dataset[name].dtype.kind == "T"]
        dataset = dataset.assign({name: dataset[name].astype(object) for name in texts})
    except (ValueError, RuntimeError):
        results.check_whole()
        raise
    check_format(dataset.attrs, path)
    if "capacity" in results.provenance()["stages"] and (results.path / CAPACITY_FILE).exists():
        with np.load(results.path / CAPACITY_FILE) as arrays:
            for name, variable in capacity_variables().items():
                attributes = {"units": variable.units, "description": variable.description}
                dataset[name] = variable.dims, arrays[name], attributes
    return dataset
