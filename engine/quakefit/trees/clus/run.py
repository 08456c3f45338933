"""One run of a settings file, from its ARFF files to its output files."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from quakefit.base.executor import Executor
from quakefit.base.files import check_output, write_output
from quakefit.trees.clus.data import Data, folds_of_rows, read_other, read_training, share_of_rows
from quakefit.trees.clus.learning import DecisionList, Learnt, Mode, check_settings, learn
from quakefit.trees.clus.predictions import parts_used, prediction_lines
from quakefit.trees.clus.report import Predicted, error_lines, is_shown, out_lines
from quakefit.trees.clus.settings import Settings, read_settings
from quakefit.trees.forest.out_of_bag import (
    gain_importances,
    out_of_bag_predictions,
    permutation_importances,
)
from quakefit.trees.model import TreeModel
from quakefit.trees.rules import RuleSet


@dataclass
class _Answers:
    """What the shown models say of some rows. Several fits may each fill in a fold of them."""

    data: Data
    with_parts: bool

    def __post_init__(self) -> None:
        self.values: dict[str, np.ndarray] = {}
        self.parts: dict[str, np.ndarray] = {}

    def add(self, settings: Settings, learnt: Learnt, rows: slice | np.ndarray) -> "_Answers":
        x = self.data.x[rows]
        for name, model in learnt.models.items():
            if is_shown(settings, name):
                self.values.setdefault(name, np.empty_like(self.data.y))[rows] = model.predict(x)
                if self.with_parts and name != "Default":
                    parts = self.parts.setdefault(name, np.empty(len(self.data), object))
                    parts[rows] = parts_used(model, x)
        return self


def run_clus(
    path: Path,
    mode: Mode = "tree",
    *,
    xval: bool = False,
    output: Path | None = None,
    save: Path | None = None,
    seed: int | None = None,
    executor: Executor | None = None,
    remark: Callable[[str], None] = print,
) -> list[Path]:
    """Gives the files that it wrote, in `output` or else beside the settings."""
    settings = read_settings(path)
    folder = output or path.parent
    _check_outputs(folder, [folder / f"{path.stem}.out"], save)
    seed, whole = settings["RandomSeed"] if seed is None else seed, read_training(settings)
    for text in check_settings(settings, mode, whole):
        remark(text)
    if set(whole.descriptive) & set(whole.target):
        remark(f"{settings.place('Descriptive')}: trees may test their own targets.")
    if xval and settings["TestSet"]:
        remark(f"{settings.place('TestSet')}: no effect with -xval.")
    rest, test = (whole, None) if xval else _set_aside(settings, "TestSet", whole)

    def fit(rows: Data) -> tuple[Data, Data | None, Learnt]:
        train, prune = _set_aside(settings, "PruneSet", rows)
        return train, prune, learn(settings, mode, train, prune, seed, executor)

    start = time.perf_counter()
    train, prune, learnt = fit(rest)
    seconds, wanted = time.perf_counter() - start, settings["WritePredictions"]
    answers = {
        role: _Answers(data, role in wanted).add(settings, learnt, slice(None))
        for role, data in (("Train", train), ("Valid", prune), ("Test", test))
        if data is not None and (role in wanted or settings[f"{role}Errors"])
    }
    if xval:
        if settings["XVal"] > len(whole):
            raise settings.fault("XVal", f"there are only {len(whole)} rows. Ask for fewer folds.")
        folds = folds_of_rows(len(whole), settings["XVal"], seed)
        answers["Test"] = _Answers(whole, "Test" in wanted)
        for fold in range(settings["XVal"]):
            answers["Test"].add(settings, fit(whole.rows(folds != fold))[2], folds == fold)
    elif "Test" in wanted and test is None:
        remark("No test predictions are written, because [Data] has no TestSet.")
    rules = learnt.models.get("Rules")
    if isinstance(rules, RuleSet) and not rules.rules and settings["OptRuleWeightThreshold"]:
        remark(f"{settings.place('OptRuleWeightThreshold')}: no rule has such a weight. Lower it.")

    titles = {"Train": "Training error", "Valid": "Validation error", "Test": "Testing error"}
    scored = {
        titles[role]: Predicted(answer.data.y, answer.values)
        for role, answer in answers.items()
        if settings[f"{role}Errors"]
    }
    files = {"out": _text(out_lines(settings, mode, train, learnt.models, scored, seconds))}
    for role in sorted(wanted & set(answers)):
        answer = answers[role]
        parts = {name: each.tolist() for name, each in answer.parts.items()}
        files[f"{role.lower()}.pred.arff"] = _text(
            prediction_lines(answer.data, answer.values, parts)
        )
    if "train.pred.arff" in files:  # Clus 2.12 puts the run's number in this name
        files["train.1.pred.arff"] = files["train.pred.arff"]
    files |= _forest_files(settings, train, learnt, seed)
    written = [folder / f"{path.stem}.{suffix}" for suffix in files]
    folder.mkdir(parents=True, exist_ok=True)
    _check_outputs(folder, written, save)
    for file, text in zip(written, files.values(), strict=True):
        write_output(file, text)
    if save:
        *_, last = (
            model for model in learnt.models.values() if not isinstance(model, DecisionList)
        )
        TreeModel.of(train.columns(train.descriptive), train.targets, last).save(save)
    return [*written, save] if save else written


def _check_outputs(folder: Path, files: list[Path], save: Path | None) -> None:
    """The folder may be still to be made, and the model may be meant for it."""
    for file in files if folder.exists() else ():
        check_output(file)
    if save and (
        save.parent.exists() or not folder.resolve().is_relative_to(save.parent.resolve())
    ):
        check_output(save, *files)


def _set_aside(settings: Settings, key: str, data: Data) -> tuple[Data, Data | None]:
    """The rows left for training, and those of a TestSet or a PruneSet."""
    if not isinstance(settings[key], float):
        return data, read_other(settings, key, data) if settings[key] else None
    aside = share_of_rows(len(data), settings[key])
    if aside.all() or not aside.any():
        raise settings.fault(key, f"this share of {len(data)} rows is all or none of them.")
    return data.rows(~aside), data.rows(aside)


def _forest_files(settings: Settings, train: Data, learnt: Learnt, seed: int) -> dict[str, str]:
    files: dict[str, str] = {}
    if learnt.grown is None:
        return files
    if settings["OOBestimate"]:
        values = out_of_bag_predictions(learnt.sample, learnt.grown)
        predicted = Predicted(train.y, {"Original": values})
        files["oob"] = _text(error_lines("Out-of-bag error", predicted, train))
    if (ranking := settings["FeatureRanking"]) not in ("No", "None"):
        scores = (
            gain_importances(learnt.grown, len(train.descriptive))
            if ranking == "Genie3"
            else permutation_importances(learnt.sample, learnt.grown, seed)
        )
        columns, order = train.columns(train.descriptive), np.argsort(-scores, kind="stable")
        files["fimp"] = _text(f"{columns[i].name}\t{scores[i]:.6g}" for i in order)
    return files


def _text(lines: Iterable[str]) -> str:
    return "\n".join(lines) + "\n"
