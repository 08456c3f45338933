"""Trees as in the paper's Appendix B, and rules, in the data's own names and units."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.rules import Condition, RuleSet
from quakefit.trees.schema import Column
from quakefit.trees.targets import spans

Format = Callable[[float], str]
_SIX_DIGITS: Format = "{:.6g}".format


def condition_text(condition: Condition, columns: Sequence[Column], exact: Format = repr) -> str:
    column, bound = columns[condition.column], condition.bound
    if not isinstance(bound, tuple):
        return f"{column.name} {condition.relation} {exact(bound)}"
    labels = ",".join(column.categories[code] for code in bound)
    return f"{column.name} = {labels}" if len(bound) == 1 else f"{column.name} in {{{labels}}}"


def values_text(
    values: np.ndarray, targets: Sequence[Column], rounded: Format = _SIX_DIGITS
) -> str:
    """Each target's mean or likeliest class, and then the probabilities of those classes."""
    words, shares = [], []
    for (_, classes), span in zip(targets, spans(targets), strict=True):
        likeliest = int(values[span].round(12).argmax())
        words.append(classes[likeliest] if classes else rounded(values[span][0]))
        if classes:
            shares.append(rounded(values[span][likeliest]))
    return " ".join(f"[{','.join(part)}]" for part in (words, shares) if part)


def tree_lines(
    tree: Forest,
    columns: Sequence[Column],
    targets: Sequence[Column],
    rounded: Format = _SIX_DIGITS,
    exact: Format = repr,
) -> Iterator[str]:
    """A single tree. A leaf shows its `values_text`, and the weight of its training rows."""
    nodes, values, weights = tree.nodes.tolist(), tree.values.tolist(), tree.weights.tolist()
    nominal = any(target.categories for target in targets)
    pending = [(0, "", "")]
    while pending:
        node, branch, indent = pending.pop()
        threshold, column, child = nodes[node]
        if column == LEAF:
            leaf = f"[{','.join(map(rounded, values[child]))}]"
            leaf = values_text(tree.values[child], targets, rounded) if nominal else leaf
            yield f"{branch}{leaf}: {rounded(weights[node])}"
            continue
        test = Condition(column, ">", threshold)
        if columns[column].categories:
            test = Condition(column, "in", tuple(tree.subset(node)))
        yield branch + condition_text(test, columns, exact)
        pending.append((child + 1, f"{indent}+--no:  ", f"{indent}        "))
        pending.append((child, f"{indent}+--yes: ", f"{indent}|       "))


def rule_lines(rules: RuleSet, columns: Sequence[Column], targets: Sequence[str]) -> Iterator[str]:
    """Each rule shows its weight times its values, which is what it adds to the prediction."""
    start = zip(targets, rules.baseline, strict=True)
    yield f"Start from {', '.join(f'{name} = {value:.6g}' for name, value in start)}"
    for number, rule in enumerate(rules.rules, 1):
        tests = " AND ".join(condition_text(c, columns) for c in rule.conditions) or "true"
        added = zip(targets, rule.weight * rule.values, strict=True)
        yield ""
        yield f"Rule {number} (weight {rule.weight:.3g}, {rule.covered:g} training rows)"
        yield f"IF {tests}"
        yield f"THEN add {', '.join(f'{name} {value:+.6g}' for name, value in added)}"
