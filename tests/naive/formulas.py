"""Plain twins of the formula search's kernels."""

import math

import numpy as np

from quakefit.formulas.expression.trees import Call

FUNCTIONS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "add3": lambda a, b, c: a + b + c,
    "mul3": lambda a, b, c: a * b * c,
    "square": lambda a: a * a,
    "sqrt_abs": lambda a: np.sqrt(abs(a)),
    "ln_abs": lambda a: np.log(abs(a)),
    "sqrt": np.sqrt,
    "ln": np.log,
    "exp": np.exp,
    "tanh": np.tanh,
    "power": np.power,
}


def values(tree, columns):
    if isinstance(tree, Call):
        with np.errstate(all="ignore"):
            return FUNCTIONS[tree.operator](*(values(a, columns) for a in tree.arguments))
    if isinstance(tree, str):
        return np.asarray(columns[tree], dtype=float)
    return np.full(len(next(iter(columns.values()))), tree)


def subtrees(tree):
    """Every subtree, in prefix order."""
    arguments = tree.arguments if isinstance(tree, Call) else ()
    return [tree, *(below for argument in arguments for below in subtrees(argument))]


def complexity(tree):
    """Smits and Kotanchek's definition: the nodes of every subtree, added up."""
    return sum(len(subtrees(subtree)) for subtree in subtrees(tree))


def depth(tree):
    return 1 + max(map(depth, tree.arguments)) if isinstance(tree, Call) else 1


def grafts(tree, branch):
    """Every tree that has `branch` in place of one of the subtrees of `tree`."""
    yield branch
    if isinstance(tree, Call):
        for at, argument in enumerate(tree.arguments):
            for new in grafts(argument, branch):
                yield Call(tree.operator, (*tree.arguments[:at], new, *tree.arguments[at + 1 :]))


def held_out_predictions(genes, columns, target, folds):
    design = np.column_stack([np.ones(len(target)), *(values(gene, columns) for gene in genes)])
    predicted = np.empty(len(target))
    for fold in np.unique(folds):
        held = folds == fold
        fitted = ~held if not held.all() else held
        predicted[held] = design[held] @ np.linalg.lstsq(design[fitted], target[fitted])[0]
    return predicted


def pareto_ranks(errors, complexities):
    """Peel off one front after another. Only the simplest model of each finite error takes part."""
    points = list(zip(errors, complexities, strict=True))
    left = {
        min((i for i in range(len(points)) if errors[i] == error), key=lambda i: complexities[i])
        for error in set(errors) - {math.inf}
    }
    ranks, rank = [len(points)] * len(points), 0
    while left:
        front = {
            i
            for i in left
            if not any(
                errors[j] <= errors[i] and complexities[j] <= complexities[i] for j in left - {i}
            )
        }
        for i in front:
            ranks[i] = rank
        left, rank = left - front, rank + 1
    return ranks


def read_equation(text, columns):
    """The right-hand side of a printed formula, as Python reads it. Names must be identifiers."""
    functions = {"sqrt": np.sqrt, "ln": np.log, "exp": np.exp, "tanh": np.tanh, "abs": np.abs}
    with np.errstate(all="ignore"):
        return eval(text.split(" = ")[1].replace("^", "**"), functions, dict(columns))
