"""A fitted capacity-curve model of either method: fitting, predicting, describing and saving."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from quakefit.base.errors import InputError
from quakefit.base.executor import Executor
from quakefit.base.files import write_json
from quakefit.base.names import counted
from quakefit.base.saved import check_version, damaged, field, names, numbers, with_gaps
from quakefit.base.seeds import derive_seed
from quakefit.trees.schema import Column, category_counts
from quakefit.walls.capacity.distance import Space
from quakefit.walls.capacity.paper_method import PaperCurves, fit_paper, mean_percentage_error
from quakefit.walls.capacity.prediction import Prediction, score_lines, scores
from quakefit.walls.capacity.scaled_method import ScaledCurves, features, fit_scaled
from quakefit.walls.capacity.settings import FEWEST_SPECIMENS, CurveSettings
from quakefit.walls.curve import KEY_COLUMNS
from quakefit.walls.envelope import Envelope
from quakefit.walls.specimens import Remark, Specimens, read_new_specimens

FORMAT_VERSION = 1
_ESSENTIAL = ("tw_mm", "lw_mm", "shear_span_ratio", "fc_MPa", "axial_load_ratio", "rho_be_long_pct")
COLUMNS = ("id", "disp_mm", "force_kN", "lower_kN", "upper_kN", "extrapolating")


class Predicted(NamedTuple):
    specimens: Specimens
    predictions: list[Prediction]
    outside: list[list[str]]  # for each specimen, why it is extrapolating
    distances: np.ndarray  # Mahalanobis, from the training specimens

    def rows(self, chosen: np.ndarray) -> "Predicted":
        predictions = [self.predictions[i] for i in chosen.tolist()]
        outside = [self.outside[i] for i in chosen.tolist()]
        return Predicted(self.specimens.rows(chosen), predictions, outside, self.distances[chosen])

    def columns(self) -> dict[str, Any]:
        """The long table of `COLUMNS`."""
        parts = [prediction.signed() for prediction in self.predictions]
        counts = [len(part[0]) for part in parts]
        ids, flags = np.array(self.specimens.ids, object), np.array(list(map(bool, self.outside)))
        values = ids.repeat(counts), *np.hstack(parts), flags.repeat(counts)
        return dict(zip(COLUMNS, values, strict=True))

    def key_points(self) -> dict[str, Any]:
        """A row for each specimen, of its positive direction."""
        curves = [prediction.positive.curve for prediction in self.predictions]
        points = [
            own.key_points() if own.peak > 0 else [np.nan] * len(KEY_COLUMNS) for own in curves
        ]
        return {
            "id": self.specimens.ids,
            **dict(zip(KEY_COLUMNS, np.array(points).T, strict=True)),
            "end_disp_mm": [curve.end for curve in curves],
            "distance": self.distances,
            "extrapolating": list(map(bool, self.outside)),
            "because": list(map("; ".join, self.outside)),
        }

    def frame(self, source: Any, points: bool = False) -> Any:
        """Either table as a DataFrame. If `source` is one, its ids keep their type."""
        import pandas as pd

        frame = pd.DataFrame(self.key_points() if points else self.columns())
        if isinstance(source, pd.DataFrame) and "id" in source:
            frame["id"] = frame["id"].map(dict(zip(self.specimens.ids, source["id"], strict=True)))
        return frame


@dataclass(frozen=True)
class CurveModel:
    settings: CurveSettings
    seed: int
    training: Specimens
    method: ScaledCurves | PaperCurves
    held_out: dict[str, float]  # scores; see `prediction.scores`

    def predicted(self, specimens: Specimens, executor: Executor | None = None) -> Predicted:
        distances = self.space.distances(specimens.x)
        if isinstance(self.method, PaperCurves):
            predictions = self.method.predict(specimens, executor)
            return Predicted(specimens, predictions, self.space.outside(specimens.x), distances)
        old, new = (features(own, self.method.typical) for own in (self.training, specimens))
        given = {column.name for column in specimens.columns}
        derived = [i for i, column in enumerate(new.columns) if column.name not in given]
        space = Space(
            (*specimens.columns, *(new.columns[i] for i in derived)),
            np.hstack([self.training.x, old.x[:, derived]]),
        )
        outside = space.outside(np.hstack([specimens.x, new.x[:, derived]]), len(derived))
        never = self.method.assumed(self.training)
        for name, rows in self.method.assumed(specimens).items():
            for row in np.flatnonzero(
                rows & (name in _ESSENTIAL and not never[name].all())
            ).tolist():
                outside[row].append(f"{name} is missing")
        return Predicted(specimens, self.method.predict(specimens), outside, distances)

    def predict(self, table: Any) -> Any:
        """A DataFrame of `COLUMNS`, from a table of specimens or its file."""
        return self.predicted(self.read(table, warnings.warn)).frame(table)

    def read(self, table: Any, remark: Remark) -> Specimens:
        """Specimens to predict. Mechanics derives a wall's properties from any of its columns."""
        scaled = self.method if isinstance(self.method, ScaledCurves) else None
        specimens = read_new_specimens(
            table, self.training.columns, remark, bool(scaled and scaled.typical)
        )
        old, new = (scaled.assumed(own) if scaled else {} for own in (self.training, specimens))
        if lacking := [name for name in new if new[name].all() and not old[name].all()]:
            remark(f"No specimen has {', '.join(lacking)}, so the training medians stand in.")
        return specimens

    @property
    def space(self) -> Space:
        return Space(self.training.columns, self.training.x)

    def text(self) -> str:
        how = "the paper's method"
        if isinstance(self.method, ScaledCurves):
            how = (
                f"a forest, scaled by {'wall mechanics' if self.method.typical else 'a power law'}"
            )
        groups = len(set(self.training.groups))
        lines = [
            f"Capacity curves by {how}, from {counted(len(self.training), 'specimen')}"
            + f" in {counted(groups, 'group')}." * (groups < len(self.training))
            + "." * (groups == len(self.training)),
            f"Descriptors: {', '.join(column.name for column in self.training.columns)}",
            *score_lines(self.held_out, self.settings.level),
        ]
        if isinstance(self.method, ScaledCurves) and self.method.doubted:
            lines.append(
                f"Check the rows of specimens {', '.join(self.method.doubted)}: their peaks are so "
                "far from the rest that they do not set the band."
            )
        if isinstance(self.method, PaperCurves) and self.settings.learner == "rules":
            lines += ["", f"Rules, in {self.settings.scaling} scaling:", self.method.learner.text()]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        training = self.training
        return {
            "kind": "curves",
            "format_version": FORMAT_VERSION,
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "held_out": self.held_out,
            "inputs": [{"name": name, "categories": list(own)} for name, own in training.columns],
            "ids": training.ids,
            "groups": training.groups.tolist(),
            "descriptors": with_gaps(training.x),
        } | self.method.to_dict()

    @classmethod
    def from_dict(cls, content: object) -> "CurveModel":
        check_version(content, ["curves"], FORMAT_VERSION)
        try:
            settings = CurveSettings.model_validate(field(content, "settings", dict))
        except ValidationError:
            raise damaged('"settings" are not valid') from None
        columns = tuple(
            Column(field(each, "name", str), names(each, "categories"))
            for each in field(content, "inputs", list)
        )
        ids, groups, sizes = (
            names(content, "ids"),
            names(content, "groups"),
            category_counts(columns),
        )
        x = numbers(content, "descriptors", (len(ids), len(columns)), gaps=True)
        codes = np.nan_to_num(x[:, sizes > 0])
        if (
            len(groups) != len(ids)
            or len(ids) < 2
            or ((codes < 0) | (codes >= sizes[sizes > 0])).any()
        ):
            raise damaged("its training specimens do not fit together")
        training, seed = (
            Specimens(list(ids), columns, x, np.array(groups, object)),
            field(content, "seed", int),
        )
        held_out = field(content, "held_out", dict)
        return cls(
            settings,
            seed,
            training,
            PaperCurves.from_dict(content, training, settings, seed)
            if settings.method == "paper"
            else ScaledCurves.from_dict(content, training),
            {name: float(numbers(held_out, name, ())) for name in held_out},
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json(Path(path), self.to_dict(), compact=True)


def fit_curves(
    specimens: Specimens,
    envelopes: Sequence[Envelope],
    settings: CurveSettings,
    seed: int,
    executor: Executor | None = None,
) -> CurveModel:
    if len(specimens) < FEWEST_SPECIMENS:
        raise InputError(
            f"A fit needs at least {FEWEST_SPECIMENS} specimens, not {len(specimens)}."
        )
    if len(set(specimens.groups)) < 2:
        raise InputError(
            f"Every specimen is in the group {specimens.groups[0]}, so none can be held out. Add "
            "others, or group by id."
        )
    # The order of a table's rows must not change its model.
    order = np.argsort(specimens.ids)
    specimens, envelopes = specimens.rows(order), [envelopes[i] for i in order]
    if settings.method == "mechanics":
        # On matrices this small, BLAS's threads only get in each other's way.
        with threadpool_limits(1, "blas"):
            fitted = fit_scaled(
                specimens, envelopes, settings.trees, settings.level, seed, executor
            )
        return CurveModel(settings, seed, specimens, *fitted)
    test = held_out_rows(specimens.groups, settings.test_share, seed)
    training = specimens.rows(~test)
    method = fit_paper(training, [envelopes[i] for i in np.flatnonzero(~test)], settings, seed)
    held_out = {}
    if measured := [envelopes[i] for i in np.flatnonzero(test)]:
        held_out = scores(method.predict(specimens.rows(test), executor), measured)
        mae = mean_percentage_error(method.percentage_errors(specimens.rows(test), measured))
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
