"""Capacity curves as a scikit-learn estimator."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from quakefit.base.seeds import seed_of
from quakefit.base.settings import checked_settings
from quakefit.cluster.estimators import executor_for
from quakefit.walls.capacity.model import Predicted, fit_curves
from quakefit.walls.capacity.prediction import scores
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.capacity.training import read_training
from quakefit.walls.histories import read_envelopes


class CapacityCurveModel(BaseEstimator):
    """Predicts a specimen's capacity curve, with a band, from a table of tested ones.

    Specimens are a DataFrame or a table's file, in which a unit ends each name, as in ``lw_mm``.
    Curves are a long table (``id``, ``disp_mm``, ``force_kN``) or its file, a folder of
    ``<id>.csv``, a mapping from id to displacements (mm) and forces (kN), or a list of such pairs
    in the specimens' order. Curves of other specimens are ignored.

    Parameters
    ----------
    method : {"mechanics", "paper"}
        "paper" is that of Yang and Cho (2021).
    trees : int, default 100
        In the forest. The default method may have 0.
    level : float, default 0.95
        The share of measured points that the band should hold.
    learner, tree, scaling, refits, test_share
        Of the paper's method alone: see the options of ``quakefit curves fit``.
    columns : mapping, optional
        The heading that holds a property, such as ``{"fc_MPa": "Concrete"}``.
    random_state : int, default 0

    Attributes
    ----------
    held_out_ : dict
        Median errors, as shares, and the band's coverage, on groups that were held out.

    Examples
    --------
    >>> depths = [300, 350, 400, 450, 500, 550]
    >>> curves = [([0, 5, 20], [0, 0.3 * depth, 0.4 * depth]) for depth in depths]
    >>> model = CapacityCurveModel(trees=0).fit({"depth_mm": depths}, curves)
    >>> round(model.key_points({"depth_mm": 420}).peak_force_kN.item(), -1)
    170.0
    """

    def __init__(
        self,
        method: str = "mechanics",
        *,
        trees: int = 100,
        level: float = 0.95,
        learner: str = "forest",
        tree: str = "conventional",
        scaling: str = "minmax",
        refits: int = 100,
        test_share: float = 0.3,
        columns: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method, self.trees, self.level, self.random_state = method, trees, level, random_state
        self.learner, self.tree, self.scaling = learner, tree, scaling
        self.refits, self.test_share, self.columns = refits, test_share, columns

    def fit(
        self,
        specimens: Any,
        curves: Any,
        groups: Any = None,
        *,
        peaks: Any = None,
        client: Any = None,
    ) -> Self:
        """Fit the model, and score it on held-out groups.

        Parameters
        ----------
        specimens, curves
            A specimen with a ``measured_peak_kN`` needs no curve.
        groups : str or array_like, optional
            A column's name, or a label for each specimen. By default it is the ``programme`` or
            ``reference`` column.
        peaks : DataFrame, path or list of them, optional
            More specimens, with ``measured_peak_kN`` and no curve. Repeated tests count once.
        client : distributed.Client, optional
        """
        parameters = self.get_params()
        seed, mapping = seed_of(parameters.pop("random_state")), parameters.pop("columns")
        settings = checked_settings(CurveSettings, parameters)
        tables = peaks if isinstance(peaks, list | tuple) else [] if peaks is None else [peaks]
        training = read_training(
            specimens, curves, tables, group=groups, mapping=mapping, spare=True
        )
        with executor_for(client, "curves") as executor:
            self.model_ = fit_curves(*training, settings, seed, executor)
        self.held_out_ = self.model_.held_out
        return self

    def predict(self, specimens: Any, *, client: Any = None) -> Any:
        """A DataFrame of `id, disp_mm, force_kN, lower_kN, upper_kN, extrapolating`."""
        return self._predicted(specimens, client).frame(specimens)

    def key_points(self, specimens: Any) -> Any:
        """A row for each specimen, with its curve's key points and why it is extrapolating."""
        return self._predicted(specimens).frame(specimens, points=True)

    def evaluate(self, specimens: Any, curves: Any) -> dict[str, float]:
        """Median errors and the band's coverage, on specimens that `fit` did not see."""
        predicted = self._predicted(specimens)
        _, measured = read_envelopes(curves, predicted.specimens, spare=True)
        return scores(predicted.predictions, measured)

    def score(self, specimens: Any, curves: Any) -> float:
        """One less the median curve error."""
        return 1 - self.evaluate(specimens, curves)["curve_error"]

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, for `quakefit curves predict` and `qf.load_model`."""
        check_is_fitted(self)
        self.model_.save(path)

    def _predicted(self, specimens: Any, client: Any = None) -> Predicted:
        check_is_fitted(self)
        new = self.model_.read(specimens, warnings.warn, self.columns)
        with executor_for(client, "refits") as executor:
            return self.model_.predicted(new, executor)
