"""The `.out` file: the settings, each model's size and errors, and the models themselves."""

import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np

from quakefit.trees.clus.data import Data
from quakefit.trees.clus.keys import KEYS
from quakefit.trees.clus.learning import DecisionList, Mode, Model
from quakefit.trees.clus.settings import Settings
from quakefit.trees.forest import Forest
from quakefit.trees.printing import condition_text, tree_lines, values_text
from quakefit.trees.rules import Rule, RuleSet
from quakefit.trees.schema import Column
from quakefit.trees.targets import decided


class Predicted(NamedTuple):
    y: np.ndarray
    by_model: Mapping[str, np.ndarray]


def rounded(value: float, decimals: int = 6) -> str:
    if math.isnan(value):
        return "NaN"
    return f"{value:.{decimals}f}".rstrip("0").removesuffix(".")


def vector(values: Iterable[float], decimals: int = 6) -> str:
    return f"[{','.join(rounded(value, decimals) for value in values)}]"


def in_full(value: float) -> str:
    """The shortest text that reads back as the same number, with an exponent where Java has one."""
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = np.format_float_scientific(value, trim="0").split("e")
    return f"{digits}E{int(exponent)}"


def is_shown(settings: Settings, model: str) -> bool:
    return bool({model, "Others"} & settings["ShowModels"])


def out_lines(
    settings: Settings,
    mode: Mode,
    train: Data,
    models: Mapping[str, Model],
    scored: Mapping[str, Predicted],
    seconds: float,
) -> Iterator[str]:
    """`scored` is by heading, such as "Testing error"."""
    yield from _titled(f"Clus run {train.relation}", "*")
    yield f"Date: {datetime.now():%Y-%m-%d %H:%M}"
    yield f"File: {settings.path.stem}.out"
    used = train.values[:, [*train.descriptive, *train.target]]
    sizes = f"input: {len(train.descriptive)}, output: {len(train.target)}"
    yield f"Attributes: {len(train.attributes)} ({sizes})"
    yield f"Missing values: {'Yes' if np.isnan(used).any() else 'No'}"
    for section, keys in KEYS.items():
        if section not in ("Nominal", "Rules", "Ensemble") or settings.has(section):
            yield f"\n[{section}]"
            yield from (f"{k} = {text}" for k in keys if (text := settings.text(section, k)))
    yield ""
    yield from _titled("Run: 01", "*")
    yield from _titled("Statistics", "-")
    yield f"FTValue (FTest): {in_full(settings['FTest'])}"
    yield f"Induction Time: {rounded(seconds, 3)} sec"
    yield "Model information"
    forests = {"Original"} if mode != "tree" else set()
    yield from (f"     {name}: {_size(model, name in forests)}" for name, model in models.items())
    yield ""
    for title, predicted in scored.items():
        yield from error_lines(title, predicted, train)
    columns = train.columns(train.descriptive)
    for name, model in models.items():
        if not is_shown(settings, name):
            continue
        yield from _titled(f"{name} Model", "*")
        if not isinstance(model, Forest):
            yield from _rule_lines(model, train)
        elif name in forests and not settings["PrintAllModels"]:
            yield f"Forest with {model.size} models\n"
        else:
            for index in range(model.size):
                if name in forests:
                    yield f"Model {index + 1}: \n"
                yield from tree_lines(
                    model.part(index, index + 1), columns, train.targets, rounded, in_full
                )
                yield ""


def error_lines(title: str, predicted: Predicted, train: Data) -> Iterator[str]:
    """Rows that lack a target, or a prediction of it, are left out of that target's errors."""
    yield from _titled(title, "-")
    yield f"Number of examples: {len(predicted.y)}"
    targets, true = train.targets, decided(train.targets, predicted.y)
    by_model = {name: decided(targets, values) for name, values in predicted.by_model.items()}
    numeric = [i for i, target in enumerate(targets) if not target.categories]
    if len(numeric) < len(targets):
        yield "Classification Error"
        for name, codes in by_model.items():
            yield f"   {name}: "
            for i in (i for i in range(len(targets)) if i not in numeric):
                yield from _confusion_lines(targets[i], true[:, i], codes[:, i])
    if numeric:
        kept = Predicted(true[:, numeric], {name: v[:, numeric] for name, v in by_model.items()})
        yield from _regression_lines(
            kept, np.nanvar(train.values[:, train.target], axis=0)[numeric]
        )
    yield ""


def _confusion_lines(target: Column, true: np.ndarray, predicted: np.ndarray) -> Iterator[str]:
    known, size = ~np.isnan(true + predicted), len(target.categories)
    cells = (true[known] * size + predicted[known]).astype(int)
    counts = np.bincount(cells, minlength=size**2).reshape(size, size)
    labels = ["REAL\\PRED", *target.categories, ""]
    table = [[*target.categories, ""], *np.c_[counts, counts.sum(axis=1)].tolist()]
    table.append([*counts.sum(axis=0).tolist(), counts.sum()])
    widths = [max(len(str(cell)) for cell in column) for column in zip(*table, strict=True)]
    yield f"   Attribute: {target.name}"
    for label, row in zip(labels, table, strict=True):
        shown = (f"{cell!s:>{width}}" for cell, width in zip(row, widths, strict=True))
        yield f"     {label:>{max(map(len, labels))}} | {' | '.join(shown)}".rstrip()
    yield f"     Accuracy: {rounded(counts.trace() / counts.sum() if known.any() else math.nan)}\n"


def _regression_lines(predicted: Predicted, variances: np.ndarray) -> Iterator[str]:
    weights = 1 / np.where(variances > 0, variances, 1.0)
    absolute, squared, correlations = {}, {}, {}
    for name, values in predicted.by_model.items():
        absolute[name] = _mean(abs(values - predicted.y))
        squared[name] = _mean((values - predicted.y) ** 2)
        a, b = (side + 0 * (values + predicted.y) for side in (values, predicted.y))
        varies = np.fmax.reduce(a) > np.fmin.reduce(a)
        a, b = a - _mean(a), b - _mean(b)
        spread = np.sqrt(_mean(a * a) * _mean(b * b))
        correlations[name] = _mean(a * b) / np.where(varies & (spread > 0), spread, np.nan)

    weighted = {name: error * weights for name, error in squared.items()}
    for heading, errors, power in (
        ("Mean absolute error (MAE)", absolute, 1),
        ("Mean squared error (MSE)", squared, 1),
        ("Root mean squared error (RMSE)", squared, 0.5),
        (f"Weighted root mean squared error (RMSE) (Weights {vector(weights, 3)})", weighted, 0.5),
    ):
        yield heading
        for name, error in errors.items():
            yield f"   {name:15}: {vector(error**power, 4)}: {rounded(error.mean() ** power, 4)}"
    yield "Pearson correlation coefficient"
    for name, error in correlations.items():
        yield f"   {name:15}: {vector(error, 4)}, Avg r^2: {rounded((error**2).mean(), 4)}"


def _mean(values: np.ndarray) -> np.ndarray:
    known = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(known, known, np.nan)


def _titled(title: str, rule: str) -> Iterator[str]:
    yield f"{title}\n{rule * len(title)}\n"


def _size(model: Model, is_forest: bool) -> str:
    if not isinstance(model, Forest):
        tests = sum(len(rule.conditions) for rule in model.rules)
        count = len(model.rules) + isinstance(model, RuleSet)
        return f"Rules = {count} (Tests: {tests} and linear terms: 0)"
    sizes = [
        f"Nodes = {2 * leaves - 1} (Leaves: {leaves})" for leaves in np.diff(model.leaf_starts)
    ]
    if not is_forest:
        return sizes[0]
    totals = f"Total nodes: {len(model.nodes)} and leaves: {len(model.values)}"
    each = "".join(f"\t Model {number}: {size}\n" for number, size in enumerate(sizes, 1))
    return f"FOREST with {model.size} models ({totals})\n{each}"


def _rule_lines(model: RuleSet | DecisionList, train: Data) -> Iterator[str]:
    columns, rows = train.columns(train.descriptive), len(train)
    first = [Rule((), model.baseline, covered=rows)] if isinstance(model, RuleSet) else []
    for number, rule in enumerate([*first, *model.rules], 1):
        tests = " AND\n   ".join(condition_text(c, columns, in_full) for c in rule.conditions)
        yield f"Rule {number}:\n{'=' * len(f'Rule {number}:')}\nIF {tests or 'true'}"
        yield f"THEN {values_text(rule.values, train.targets, rounded)}: {rounded(rule.covered)}\n"
        if first:
            yield f"   Rule weight        : {rounded(rule.weight)}\n"
    if isinstance(model, DecisionList):
        yield f"Default rule:\n{'=' * 13}"
        values = values_text(model.default.values, train.targets, rounded)
        yield f"Default = {values}: {rounded(model.default.covered)}\n"
