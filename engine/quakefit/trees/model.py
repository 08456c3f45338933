"""A fitted tree, forest or rule set, with the names that it was fitted under."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.files import write_json
from quakefit.trees.forest import Forest
from quakefit.trees.printing import rule_lines, tree_lines
from quakefit.trees.python_export import python_module
from quakefit.trees.rules import RuleSet
from quakefit.trees.saving import FORMAT_VERSION, learner_dict, read_parts
from quakefit.trees.schema import Column, columns_to_dict, encode
from quakefit.trees.targets import decided, spans


@dataclass(frozen=True)
class TreeModel:
    """A fitted model, as `quakefit.load_model` gives it."""

    columns: tuple[Column, ...]
    targets: tuple[str, ...]
    learner: Forest | RuleSet
    classes: tuple[tuple[str, ...], ...] = ()  # of each target, if any is nominal

    @classmethod
    def of(
        cls, columns: tuple[Column, ...], targets: tuple[Column, ...], learner: Forest | RuleSet
    ) -> "TreeModel":
        names, classes = zip(*targets, strict=True)
        return cls(columns, names, learner, classes if any(classes) else ())

    @property
    def target_columns(self) -> tuple[Column, ...]:
        return tuple(map(Column, self.targets, self.classes or [()] * len(self.targets)))

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def predict(self, table: Any) -> np.ndarray:
        """[row, target], or [row] for one target. A nominal target gives its likeliest class.

        `table` is a DataFrame, a mapping of columns, or an array in the order of `inputs`.
        """
        values = self.learner.predict(encode(self.columns, table))
        if self.classes:
            values = decided(self.target_columns, values).astype(object)
            for place, labels in enumerate(self.classes):
                if labels:
                    values[:, place] = np.array(labels, object)[values[:, place].astype(int)]
        return values[:, 0] if len(self.targets) == 1 else values

    def probabilities(self, table: Any) -> dict[str, dict[str, np.ndarray]]:
        """Each row's probability, by nominal target and then by class."""
        values, targets = self.learner.predict(encode(self.columns, table)), self.target_columns
        return {
            name: dict(zip(classes, values[:, span].T, strict=True))
            for (name, classes), span in zip(targets, spans(targets), strict=True)
            if classes
        }

    def text(self) -> str:
        if isinstance(self.learner, RuleSet):
            return "\n".join(rule_lines(self.learner, self.columns, self.targets))
        forest = self.learner
        leaf = f"[{','.join(self.targets)}]" + (" [their probabilities]" if self.classes else "")
        lines = [f"Each leaf is {leaf}: the weight of its training rows"]
        for index in range(forest.size):
            lines += ["", f"Tree {index + 1} of {forest.size}"] if forest.size > 1 else [""]
            lines += tree_lines(forest.part(index, index + 1), self.columns, self.target_columns)
        return "\n".join(lines)

    def python(self) -> str:
        return python_module(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        kind, content = learner_dict(self.learner)
        head = {
            "kind": kind,
            "format_version": FORMAT_VERSION if self.classes else 1,
            "inputs": columns_to_dict(self.columns),
            "targets": list(self.targets),
        }
        return head | ({"classes": list(map(list, self.classes))} if self.classes else {}) | content

    @classmethod
    def from_dict(cls, content: object) -> "TreeModel":
        return cls.of(*read_parts(content))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json(Path(path), self.to_dict(), compact=isinstance(self.learner, Forest))
