"""Capacity curves as a scikit-learn estimator."""

import os
import warnings
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from quakefit.base.seeds import seed_of
from quakefit.base.settings import checked_settings
from quakefit.cluster.estimators import executor_for
from quakefit.walls.capacity.model import Predicted, fit_curves
from quakefit.walls.capacity.prediction import scores
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.histories import read_envelopes
from quakefit.walls.specimens import read_specimens


class CapacityCurveModel(BaseEstimator):
    """Predicts a specimen's capacity curve, with a band at `level`.

    Specimens are a DataFrame, or a table's file, with an `id` column. Curves are a long table
    (`id`, `disp_mm`, `force_kN`) or its file, a folder of `<id>.csv`, a mapping from id to
    displacements (mm) and forces (kN), or a list of such pairs in the specimens' order. Curves of
    other specimens are ignored. `method="paper"` is Yang and Cho's, and it alone takes `learner`,
    `tree`, `scaling`, `refits` and `test_share`.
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
        random_state: Any = 0,
    ) -> None:
        self.method, self.trees, self.level, self.random_state = method, trees, level, random_state
        self.learner, self.tree, self.scaling = learner, tree, scaling
        self.refits, self.test_share = refits, test_share

    def fit(self, specimens: Any, curves: Any, groups: Any = None, *, client: Any = None) -> Self:
        """`groups` is a column's name, or a label for each specimen. By default it is the
        `programme` or `reference` column. Sets `held_out_`, the scores on held-out groups."""
        parameters = self.get_params()
        seed = seed_of(parameters.pop("random_state"))
        settings = checked_settings(CurveSettings, parameters)
        training = read_envelopes(curves, read_specimens(specimens, groups), spare=True)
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
        new = self.model_.read(specimens, warnings.warn)
        with executor_for(client, "refits") as executor:
            return self.model_.predicted(new, executor)
