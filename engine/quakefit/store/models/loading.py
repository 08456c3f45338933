"""Opening a saved model of any kind."""

import json
import os
from importlib import import_module
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text

SIZE_LIMIT = 2_000 * MEGABYTE
# Only the kind in hand is imported, so that a formula needs no Numba.
_CLASSES = {
    "formula": ("formulas.expression.formula", "Formula"),
    "curves": ("walls.capacity.model", "CurveModel"),
    **dict.fromkeys(("tree", "forest", "rules"), ("trees.model", "TreeModel")),
}


def load_model(file: str | os.PathLike[str]) -> Any:
    """Open a saved formula, tree, forest, rule set or capacity-curve model.

    Parameters
    ----------
    file
        The JSON file, from this release or any earlier one.

    Returns
    -------
    model
        It has `predict(table)`, which takes columns by name, in the units that it was fitted in,
        and `text()`.

    Raises
    ------
    InputError
        If the file is damaged, or comes from a later release.

    Examples
    --------
    >>> model = qf.load_model("formula.json")  # doctest: +SKIP
    >>> model.predict({"pgv_m_s": [0.3, 0.6]})  # doctest: +SKIP
    """
    path = Path(file)
    text = read_text(path, SIZE_LIMIT)
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a saved model, which is JSON: {error}.") from None
    kind = content.get("kind") if isinstance(content, dict) else None
    if not isinstance(kind, str) or kind not in _CLASSES:
        raise InputError(f'{path}: not a saved model: "kind" is not one of {", ".join(_CLASSES)}.')
    module, name = _CLASSES[kind]
    try:
        return getattr(import_module(f"quakefit.{module}"), name).from_dict(content)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
