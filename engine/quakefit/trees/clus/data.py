"""The ARFF files of a run, and the role that the settings give each column."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.tables.arff import Arff, Attribute, read_arff
from quakefit.trees.clus.settings import Settings
from quakefit.trees.schema import MOST_CATEGORIES, Column, category_counts
from quakefit.trees.targets import with_indicators
from quakefit.trees.tree.draws import below, initial_state
from quakefit.trees.tree.sample import ENTROPY, SCALED_UP, Clustering, Sample, prepare

_USABLE = ("numeric", "nominal")


@dataclass(frozen=True)
class Data:
    relation: str
    attributes: list[Attribute]  # of the training file
    descriptive: list[int]
    clustering: list[int]
    target: list[int]
    key: list[int]
    values: np.ndarray  # [row, attribute]: numbers or codes; NaN if missing or unused
    keys: np.ndarray  # [row, key attribute], as text

    def __len__(self) -> int:
        return len(self.values)

    @property
    def x(self) -> np.ndarray:
        return self.values.take(self.descriptive, axis=1)

    @property
    def y(self) -> np.ndarray:
        """With an indicator for each class of a nominal target."""
        return with_indicators(self.targets, self.values.take(self.target, axis=1))

    def columns(self, places: list[int]) -> tuple[Column, ...]:
        return tuple(Column(self.attributes[i].name, self.attributes[i].values) for i in places)

    @property
    def targets(self) -> tuple[Column, ...]:
        return self.columns(self.target)

    @property
    def classifies(self) -> bool:
        return all(target.categories for target in self.targets)

    def uses_entropy(self, settings: Settings) -> bool:
        """Information gain is the default where every clustering column is nominal."""
        nominal = all(column.categories for column in self.columns(self.clustering))
        if settings["Heuristic"] == "Gain" and not nominal:
            raise settings.fault("Heuristic", "this needs nominal clustering columns.")
        return nominal and settings["Heuristic"] != "VarianceReduction"

    def rows(self, chosen: np.ndarray) -> "Data":
        return replace(self, values=self.values[chosen], keys=self.keys[chosen])

    def sample(self, settings: Settings) -> Sample:
        for column in np.flatnonzero(np.isnan(self.values[:, self.target]).all(axis=0)):
            name = self.targets[column].name
            raise InputError(f"{settings.path}: the target {name} is ? in every training row.")
        weights, emphasis = (self._weights(settings, k) for k in ("Weights", "ClusteringWeights"))
        clustering = Clustering(
            self.values[:, self.clustering],
            category_counts(self.columns(self.clustering)),
            emphasis * np.nan_to_num(weights, nan=1.0),
            np.isnan(weights),
        )
        categories = category_counts(self.columns(self.descriptive))
        impurity = ENTROPY if self.uses_entropy(settings) else SCALED_UP
        return prepare(self.x, self.y, clustering, categories=categories, impurity=impurity)

    def _weights(self, settings: Settings, key: str) -> np.ndarray:
        """For each clustering column; NaN for Normalize."""
        weights, count = np.array(settings[key], float), len(self.attributes)
        if len(weights) not in (1, count):
            raise settings.fault(
                key, f"give one weight, or one for each of the {count} attributes."
            )
        return np.broadcast_to(weights, count)[self.clustering]


def read_training(settings: Settings) -> Data:
    arff = read_arff(_path(settings, "File"))
    attributes = arff.attributes

    def listed(key: str, default: list[int]) -> list[int]:
        ranges = settings[key]
        if any(span.stop > len(attributes) for span in ranges or ()):
            raise settings.fault(key, f"{arff.table.path} has only {len(attributes)} attributes.")
        return default if ranges is None else sorted({i for span in ranges for i in span})

    key = sorted({*listed("Key", []), *(i for i, a in enumerate(attributes) if a.kind == "key")})
    idle = {*key, *listed("Disable", [])}
    usable = [i for i, a in enumerate(attributes) if i not in idle and a.kind in _USABLE]
    target = [i for i in listed("Target", usable[-1:]) if i not in idle]
    clustering = [i for i in listed("Clustering", target) if i not in idle]
    others = [i for i in usable if i not in target]
    descriptive = [i for i in listed("Descriptive", others) if i not in idle]
    for role, places in (
        ("Target", target),
        ("Clustering", clustering),
        ("Descriptive", descriptive),
    ):
        if not places:
            raise settings.fault(role, "this leaves no column. Name some that are not disabled.")
        for name, kind, values, line in (attributes[i] for i in places):
            declared = f"{name} ({arff.table.path}, line {line})"
            if kind not in _USABLE:
                raise settings.fault(role, f"{declared} is {kind}, which is not supported here.")
            if len(values) > MOST_CATEGORIES:
                raise settings.fault(role, f"{declared} has more than {MOST_CATEGORIES:,} values.")
    empty = np.empty(0)
    roles = Data(arff.relation, attributes, descriptive, clustering, target, key, empty, empty)
    return _filled(roles, arff)


def read_other(settings: Settings, key: str, training: Data) -> Data:
    """A file with the training file's attributes. A value that training lacks counts as missing."""
    arff = read_arff(_path(settings, key))
    for found, wanted in zip(arff.attributes, training.attributes, strict=False):
        if not find_name(found.name, [wanted.name]) or found.kind != wanted.kind:
            raise InputError(
                f"{arff.table.path}, line {found.line}: {found.name} ({found.kind}) stands where "
                f"the training file has {wanted.name} ({wanted.kind}). Declare them alike."
            )
    if len(arff.attributes) != len(training.attributes):
        raise InputError(
            f"{arff.table.path}, line {arff.attributes[-1].line}: declares {len(arff.attributes)} "
            f"attributes, and the training file {len(training.attributes)}. Declare them alike."
        )
    return _filled(training, arff)


def _path(settings: Settings, key: str) -> Path:
    name = settings[key] or f"{settings.path.stem}.arff"
    if not (path := settings.path.parent / name.replace("\\", "/")).is_file():
        raise settings.fault(key, f"there is no {path}. Paths start from the settings' folder.")
    return path


def _filled(roles: Data, arff: Arff) -> Data:
    table = arff.table
    values = np.full((len(table), len(arff.attributes)), np.nan)
    for place in sorted({*roles.descriptive, *roles.clustering, *roles.target}):
        attribute, known = arff.attributes[place], roles.attributes[place].values
        if attribute.kind == "numeric":
            values[:, place] = table.numbers(attribute.name)
            continue
        cells, codes = table.columns[attribute.name], {}
        for cell in dict.fromkeys(cells):
            if cell not in ("?", "") and find_name(cell, attribute.values) is None:
                raise InputError(
                    f"{table.path}, line {table.lines[cells.index(cell)]}: {cell[:40]!r} is not "
                    f"among the values of {attribute.name} on line {attribute.line}. "
                    "Declare it there."
                )
            found = find_name(cell, known)
            codes[cell] = np.nan if found is None else known.index(found)
        values[:, place] = [codes[cell] for cell in cells]
    keys = np.array([table.columns[arff.attributes[i].name] for i in roles.key], object)
    return replace(roles, values=values, keys=keys.reshape(len(roles.key), len(table)).T)


def share_of_rows(rows: int, share: float) -> np.ndarray:
    """A mask of the rows to set aside for testing or pruning.

    Clus draws it from seed 0, whatever RandomSeed is.
    """
    left, state = list(range(rows)), initial_state(0)
    for _ in range(int(share * rows + 0.5)):
        state, place = below(state, len(left))
        del left[place]
    return ~np.isin(np.arange(rows), left)


def folds_of_rows(rows: int, folds: int, seed: int) -> np.ndarray:
    """Each row goes to a random fold, or to the next with room, until all are equally full."""
    if folds == rows:
        return np.arange(rows)
    state, sizes, chosen = initial_state(seed), [0] * folds, np.empty(rows, int)
    room = rows // folds
    for row in range(rows):
        state, fold = below(state, folds)
        if row == room * folds:  # the draw that found every fold full is spent
            room, (state, fold) = room + 1, below(state, folds)
        while sizes[fold] == room:
            fold = (fold + 1) % folds
        chosen[row], sizes[fold] = fold, sizes[fold] + 1
    return chosen
