"""A saved model in each of the forms that `show` prints."""

from pathlib import Path

from quakefit.base.errors import InputError
from quakefit.base.saved import damaged
from quakefit.base.tables.output import csv_text
from quakefit.formulas.expression.exports import EXPORTS
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.wording import evidence_lines, front_table
from quakefit.store.models.loading import load_model


def shown(path: Path, layout: str) -> str:
    """The model in a file, in one of the layouts of `show --as`."""
    model = load_model(path)
    if not isinstance(model, Formula):
        if not hasattr(model, layout):
            raise InputError(f"{path}: is not a formula, and cannot be shown as {layout}.")
        return getattr(model, layout)()
    if layout in EXPORTS:
        return EXPORTS[layout](model)
    try:
        if layout == "front":
            return csv_text(*front_table(model)).rstrip()
        return "\n".join(evidence_lines(model.to_dict()))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{path}: {damaged('its evidence is not as it was saved')}") from None
