"""A fitted capacity-curve model of either method: fitting, predicting, describing and saving."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from quakefit.base import saved
from quakefit.base.errors import InputError
from quakefit.base.executor import Executor
from quakefit.base.files import write_json
from quakefit.base.names import counted
from quakefit.base.seeds import derive_seed
from quakefit.trees.schema import (
    COLUMNS_SCHEMA,
    category_counts,
    columns_from_dict,
    columns_to_dict,
)
from quakefit.walls.capacity import strength
from quakefit.walls.capacity.extrapolation import Space
from quakefit.walls.capacity.prediction import Measured, Prediction, score_lines, scores
from quakefit.walls.capacity.scaled_method import Features, ScaledCurves, fit_scaled
from quakefit.walls.capacity.settings import FEWEST_SPECIMENS, CurveSettings
from quakefit.walls.columns import is_wall_table
from quakefit.walls.curve import KEY_COLUMNS
from quakefit.walls.envelope import Envelope
from quakefit.walls.specimens import Remark, Specimens, as_table, lacks_columns, read_new_specimens

if TYPE_CHECKING:  # it imports Numba, which the bundled model need not wait for
    from quakefit.walls.capacity.paper_method import PaperCurves

FORMAT_VERSION = 2
COLUMNS = ("id", "disp_mm", "force_kN", "lower_kN", "upper_kN", "extrapolating")
_ESSENTIAL = ("tw_mm", "lw_mm", "shear_span_ratio", "fc_MPa", "axial_load_ratio", "rho_be_long_pct")
_STEEL = ("be_fy_MPa", "rho_web_v_pct", "rho_web_h_pct")
_SCHEMA = saved.record(
    settings=saved.mapping(saved.ANY),
    seed=saved.INTEGER,
    held_out=saved.mapping(saved.NUMBER),
    inputs=COLUMNS_SCHEMA,
    ids=saved.listed(saved.TEXT),
    groups=saved.listed(saved.TEXT),
    descriptors=saved.array(None, None, gaps=True),
    sources=saved.optional(saved.TEXT),
)


class Predicted(NamedTuple):
    specimens: Specimens
    predictions: list[Prediction]
    outside: list[list[str]]  # for each specimen, why it is extrapolating
    distances: np.ndarray  # Mahalanobis, from the training specimens
    strengths: dict[str, np.ndarray]  # see `ScaledCurves.strengths`

    def rows(self, chosen: np.ndarray) -> "Predicted":
        return Predicted(
            self.specimens.rows(chosen),
            [self.predictions[i] for i in chosen.tolist()],
            [self.outside[i] for i in chosen.tolist()],
            self.distances[chosen],
            {name: values[chosen] for name, values in self.strengths.items()},
        )

    def columns(self) -> dict[str, Any]:
        """The long table of `COLUMNS`. A model of failure modes adds each wall's strengths."""
        parts = [prediction.signed() for prediction in self.predictions]
        counts = [len(part[0]) for part in parts]
        ids, flags = np.array(self.specimens.ids, object), np.array(list(map(bool, self.outside)))
        values = ids.repeat(counts), *np.hstack(parts), flags.repeat(counts)
        added = self.strengths if "failure_mode" in self.strengths else {}
        return dict(zip(COLUMNS, values, strict=True)) | {
            name: column.repeat(counts) for name, column in added.items()
        }

    def key_points(self) -> dict[str, Any]:
        """A row for each specimen, of its positive direction."""
        curves = [prediction.positive.curve for prediction in self.predictions]
        points = [c.key_points() if c.peak > 0 else [np.nan] * len(KEY_COLUMNS) for c in curves]
        return {
            "id": self.specimens.ids,
            **dict(zip(KEY_COLUMNS, np.array(points).T, strict=True)),
            "end_disp_mm": [curve.end for curve in curves],
            "distance": self.distances,
            "extrapolating": list(map(bool, self.outside)),
            "because": list(map("; ".join, self.outside)),
            **self.strengths,
        }

    def frame(self, source: Any, points: bool = False) -> Any:
        """Either table as a DataFrame. If `source` is one, its ids keep their type."""
        import pandas as pd

        frame = pd.DataFrame(self.key_points() if points else self.columns())
        if isinstance(source, pd.DataFrame) and "id" in source and source["id"].is_unique:
            frame["id"] = frame["id"].map(dict(zip(self.specimens.ids, source["id"], strict=True)))
        return frame


@dataclass(frozen=True)
class CurveModel:
    """A fitted model, as `quakefit.load_model` gives it."""

    settings: CurveSettings
    seed: int
    training: Specimens  # which has no rows if there are `sources`
    method: "ScaledCurves | PaperCurves"
    held_out: dict[str, float]  # see `prediction.scores`
    sources: str = ""  # the credit for training data that the model does not hold

    def predict(self, table: Any, columns: Mapping[str, str] | None = None) -> Any:
        """A DataFrame of each specimen's curve and band, in mm and kN.

        Parameters
        ----------
        table : DataFrame, mapping or path
            A row for each specimen.
        columns : mapping, optional
            The heading that holds a property, such as ``{"fc_MPa": "Concrete"}``.
        """
        return self.predicted(self.read(table, warnings.warn, columns)).frame(table)

    def read(
        self, source: Any, remark: Remark, mapping: Mapping[str, str] | None = None
    ) -> Specimens:
        """Specimens to predict. Mechanics derives a wall's properties from any of its columns."""
        scaled = self.method if isinstance(self.method, ScaledCurves) else None
        table, columns = as_table(source, "The specimens"), self.training.columns
        remarks: list[str] = []
        derives = bool(scaled and scaled.typical)
        specimens = read_new_specimens(table, columns, remarks.append, derives, mapping)
        if is_wall_table([column.name for column in columns]):
            trained = None if self.sources else self.training.named
            unread = bool(specimens.unread)
            if unknown := strength.unknown_properties(specimens.named, trained, unread):
                raise lacks_columns(table.path, unknown, specimens.unread)
        if lacking := [name for name, rows in self._assumed(specimens).items() if rows.all()]:
            remarks.append(f"No specimen has {', '.join(lacking)}, so training medians stand in.")
        for text in remarks:
            remark(text)
        return specimens

    def predicted(self, specimens: Specimens, executor: Executor | None = None) -> Predicted:
        method = self.method
        if not isinstance(method, ScaledCurves):
            outside, distances = self.space.outside(specimens.x), self.space.distances(specimens.x)
            return Predicted(specimens, method.predict(specimens, executor), outside, distances, {})
        described = method.features(specimens)
        essential = (*_ESSENTIAL, *(_STEEL if method.domain else ()))
        if method.domain:
            outside = method.domain.outside(described.named)
        else:
            outside = self._outside_the_rows(specimens, described, method.features(self.training))
        for name, rows in self._assumed(specimens).items():
            for row in np.flatnonzero(rows).tolist() if name in essential else ():
                outside[row].append(f"{name} is missing")
        if method.domain:
            distances = method.domain.distances(described.named)
            widenings = method.domain.widenings(distances, np.array(list(map(bool, outside))))
        else:
            distances, widenings = self.space.distances(specimens.x), np.ones(len(specimens))
        predictions = method.predict(described, widenings)
        return Predicted(specimens, predictions, outside, distances, method.strengths(described))

    @property
    def space(self) -> Space:
        return Space(self.training.columns, self.training.x)

    def training_distances(self) -> np.ndarray:
        """Of each training specimen from the rest; their quantiles if the model holds none."""
        if not (isinstance(self.method, ScaledCurves) and self.method.domain):
            return self.space.distances(self.training.x)
        if self.sources:
            return self.method.domain.quantiles
        return self.method.domain.distances(self.method.features(self.training).named)

    def without_rows(self, sources: str) -> "CurveModel":
        """The same wall model with no training specimen in it, and `sources` as their credit. It
        must have been fitted with no trees, since a leaf can hold a single wall."""
        if (
            not isinstance(self.method, ScaledCurves)
            or self.method.forest
            or not self.method.domain
        ):
            raise InputError("Only a model of walls with trees = 0 can do without its rows.")
        method, training = replace(self.method, doubted=()), self.training.rows(np.arange(0))
        return replace(self, training=training, method=method, sources=sources)

    def text(self) -> str:
        """The method, its training data and its held-out errors."""
        method, count, how = self.method, len(self.training), "the paper's method"
        if isinstance(method, ScaledCurves):
            scale = "wall mechanics" if method.typical else "a power law"
            how = f"a forest, scaled by {scale}" if method.forest else scale
        groups = len(set(self.training.groups))
        data = counted(count, "specimen")
        data += f" in {counted(groups, 'group')}." if groups < count else "."
        lines = [
            f"Capacity curves by {how}, from {self.sources or data}",
            f"Descriptors: {', '.join(column.name for column in self.training.columns)}",
            *score_lines(self.held_out, self.settings.level),
        ]
        if isinstance(method, ScaledCurves) and method.doubted:
            lines.append(
                f"Check the rows of specimens {', '.join(method.doubted)}: their peaks are so "
                "far from the rest that they do not set the band."
            )
        if not isinstance(method, ScaledCurves) and self.settings.learner == "rules":
            lines += ["", f"Rules, in {self.settings.scaling} scaling:", method.learner.text()]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        training = self.training
        return {
            "kind": "curves",
            "format_version": FORMAT_VERSION,
            **({"sources": self.sources} if self.sources else {}),
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "held_out": self.held_out,
            "inputs": columns_to_dict(training.columns),
            "ids": training.ids,
            "groups": training.groups.tolist(),
            "descriptors": saved.with_gaps(training.x),
        } | self.method.to_dict()

    @classmethod
    def from_dict(cls, content: object) -> "CurveModel":
        saved.check_version(content, ["curves"], FORMAT_VERSION)
        checked = saved.validated(_SCHEMA, content)
        try:
            settings = CurveSettings.model_validate(checked["settings"])
        except ValidationError:
            raise saved.damaged('"settings" are not valid') from None
        columns, ids, seed = columns_from_dict(checked["inputs"]), checked["ids"], checked["seed"]
        x = saved.check_shape(checked, "descriptors", (len(ids), len(columns)))
        sizes, sources = category_counts(columns), checked["sources"] or ""
        codes = np.nan_to_num(x[:, sizes > 0])
        if (
            len(checked["groups"]) != len(ids)
            or (len(ids) < 2 and not (sources and checked.get("domain")))
            or ((codes < 0) | (codes >= sizes[sizes > 0])).any()
        ):
            raise saved.damaged("its training specimens do not fit together")
        training = Specimens(ids, columns, x, np.array(checked["groups"], object))
        method: ScaledCurves | PaperCurves
        if settings.method == "paper":
            from quakefit.walls.capacity import paper_method

            method = paper_method.PaperCurves.from_dict(content, training, settings, seed)
        else:
            method = ScaledCurves.from_dict(content, training)
        return cls(settings, seed, training, method, checked["held_out"], sources)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, for `quakefit curves predict` and `quakefit.load_model`."""
        write_json(Path(path), self.to_dict(), compact=True)

    def _assumed(self, specimens: Specimens) -> dict[str, np.ndarray]:
        """For each property that training had, the walls for which its median stands in."""
        if not isinstance(self.method, ScaledCurves):
            return {}
        before = self.method.assumed(self.training)
        return {
            name: rows
            for name, rows in self.method.assumed(specimens).items()
            if self.sources or not before[name].all()
        }

    def _outside_the_rows(
        self, specimens: Specimens, new: Features, old: Features
    ) -> list[list[str]]:
        given = {column.name for column in specimens.columns}
        derived = [i for i, column in enumerate(new.columns) if column.name not in given]
        space = Space(
            (*specimens.columns, *(new.columns[i] for i in derived)),
            np.hstack([self.training.x, old.x[:, derived]]),
        )
        return space.outside(np.hstack([specimens.x, new.x[:, derived]]), len(derived))


@cache
def bundled_model() -> CurveModel:
    """The wall model that comes with quakefit. `tools/fit_wall_model.py` builds it."""
    text = files("quakefit.walls").joinpath("data/wall_model.json").read_text(encoding="utf-8")
    return CurveModel.from_dict(json.loads(text))


def predict_curves(
    walls: Any, *, points: bool = False, columns: Mapping[str, str] | None = None
) -> Any:
    """Predict the capacity curves of reinforced-concrete walls, by the bundled model.

    The model was fitted to published laboratory tests of rectangular, barbell and flanged walls.
    Its results are estimates of what a test would give, and not design values.

    Parameters
    ----------
    walls : DataFrame, mapping or path
        A row for each wall, or one wall's values. A unit ends each name, as in ``lw_mm``.
    points : bool, default False
        Give a row of key points for each wall, in place of its curve.
    columns : mapping, optional
        The heading that holds a property, such as ``{"fc_MPa": "Concrete"}``.

    Returns
    -------
    DataFrame
        ``id``, ``disp_mm``, ``force_kN``, the 95% band's ``lower_kN`` and ``upper_kN``,
        ``extrapolating``, ``flexural_strength_kN``, ``shear_strength_kN``, ``failure_mode`` and
        ``failure_probability``.

    Examples
    --------
    >>> wall = dict(tw_mm=200, lw_mm=2000, hw_mm=8000, fc_MPa=35, axial_load_kN=700, be_d_mm=300)
    >>> wall |= dict(rho_be_long_pct=1.5, be_fy_MPa=500, rho_web_v_pct=0.3, rho_web_h_pct=0.5)
    >>> wall |= dict(hoop_dia_mm=8, hoop_s_mm=80, be_bar_dia_mm=14)
    >>> predict_curves(wall, points=True).failure_mode.item()
    'flexure'
    """
    model = bundled_model()
    return model.predicted(model.read(walls, warnings.warn, columns)).frame(walls, points)


def fit_curves(
    specimens: Specimens,
    measured: Sequence[Measured],
    settings: CurveSettings,
    seed: int,
    executor: Executor | None = None,
) -> CurveModel:
    """Fit a model to each specimen's envelope, or to its peak force (kN) if it has no curve."""
    from threadpoolctl import threadpool_limits

    curves = specimens.rows(np.array([isinstance(test, Envelope) for test in measured], bool))
    if len(curves) < FEWEST_SPECIMENS:
        raise InputError(
            f"A fit needs at least {FEWEST_SPECIMENS} specimens with curves, not {len(curves)}."
        )
    if len(set(curves.groups)) < 2:
        raise InputError(
            f"Every curve is in the group {curves.groups[0]}, so none can be held out. Add "
            "others, or group by id."
        )
    # The order of a table's rows must not change its model.
    order = np.argsort(specimens.ids)
    specimens, measured = specimens.rows(order), [measured[i] for i in order]
    if settings.method == "mechanics":
        # On matrices this small, BLAS's threads only get in each other's way.
        with threadpool_limits(1, "blas"):
            fitted = fit_scaled(specimens, measured, settings.trees, settings.level, seed, executor)
        return CurveModel(settings, seed, specimens, *fitted)
    from quakefit.walls.capacity.paper_method import fit_paper, mean_percentage_error

    envelopes = [test for test in measured if isinstance(test, Envelope)]
    if len(envelopes) < len(measured):
        raise InputError(
            "The paper's method needs a curve for every specimen. Leave out those that have a "
            "peak force alone, with --skip-unmatched and no --peaks."
        )
    test = held_out_rows(specimens.groups, settings.test_share, seed)
    training = specimens.rows(~test)
    method = fit_paper(training, [envelopes[i] for i in np.flatnonzero(~test)], settings, seed)
    held_out = {}
    if tested := [envelopes[i] for i in np.flatnonzero(test)]:
        held_out = scores(method.predict(specimens.rows(test), executor), tested)
        mae = mean_percentage_error(method.percentage_errors(specimens.rows(test), tested))
        held_out |= {"mae_avg": mae} if np.isfinite(mae) else {}
    return CurveModel(settings, seed, training, method, held_out)


def held_out_rows(groups: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Whole groups, in an order that the seed gives, for as long as they bring the test part
    nearer to its share."""
    labels, sizes = np.unique(groups, return_counts=True)
    held: list[str] = []
    count, wanted = 0, share * len(groups)
    for i in sorted(range(len(labels)), key=lambda i: derive_seed(seed, "test", labels[i])):
        nearer = abs(count + sizes[i] - wanted) < abs(count - wanted) or (share and not held)
        if nearer and len(groups) - count - sizes[i] >= 2:
            held, count = [*held, labels[i]], count + sizes[i]
    return np.isin(groups, held)
