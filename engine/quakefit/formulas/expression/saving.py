"""A formula as JSON data, and the checks on a saved one."""

from collections.abc import Mapping
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.saved import (
    ANY,
    INTEGER,
    NUMBER,
    TEXT,
    check_version,
    damaged,
    listed,
    mapping,
    optional,
    record,
    validated,
)
from quakefit.formulas.expression.operators import OPERATORS
from quakefit.formulas.expression.trees import Call, Tree, inputs_of

FORMAT_VERSION = 1
_DEEPEST_TREE = 64  # keeps a damaged file from exhausting Python's stack

_EQUATION = record(
    target=TEXT,
    intercept=NUMBER,
    inputs=listed(record(name=TEXT, min=NUMBER, max=NUMBER)),
    genes=listed(record(weight=NUMBER, tree=ANY)),
)
_NODES = {
    "input": record(input=TEXT),
    "constant": record(constant=NUMBER),
    "operator": record(operator=TEXT, arguments=listed(ANY)),
}
_SCORES = optional(record(rmse=optional(NUMBER), r2=optional(NUMBER), rows=INTEGER))
# The evidence that predictions and exports depend on.
_EVIDENCE = record(
    train=_SCORES,
    validation=_SCORES,
    test=_SCORES,
    scatter=optional(
        record(total=NUMBER, by_prediction=optional(listed(record(at=NUMBER, rms=NUMBER), 1)))
    ),
    features=optional(listed(TEXT)),
    **dict.fromkeys(("units", "meanings", "symbols"), optional(mapping(TEXT))),
)
_NOT_EVIDENCE = {"kind", "format_version", "text", "complexity", "target", "intercept"}
_NOT_EVIDENCE |= {"inputs", "genes"}


def tree_dict(tree: Tree) -> dict[str, Any]:
    if isinstance(tree, Call):
        return {"operator": tree.operator, "arguments": [tree_dict(a) for a in tree.arguments]}
    return {"input": tree} if isinstance(tree, str) else {"constant": tree}


def read_tree(node: object, depth: int = 1) -> Tree:
    if depth > _DEEPEST_TREE:
        raise damaged(f"a tree is more than {_DEEPEST_TREE} levels deep")
    kinds = _NODES.keys() & node.keys() if isinstance(node, Mapping) else set()
    if len(kinds) != 1:
        raise damaged('each node of a tree needs one of "input", "constant" and "operator"')
    checked = validated(_NODES[kind := kinds.pop()], node)
    if kind != "operator":
        return checked[kind]
    name, arguments = checked["operator"], checked["arguments"]
    if name not in OPERATORS:
        raise InputError(f"The formula uses the unknown operator {name!r}. Try a newer quakefit.")
    if len(arguments) != OPERATORS[name].arity:
        raise damaged(f"{name!r} has {len(arguments)} arguments, not {OPERATORS[name].arity}")
    return Call(name, tuple(read_tree(argument, depth + 1) for argument in arguments))


def read_formula(content: Any) -> dict[str, Any]:
    """The fields of a `Formula`, with each gene as a weight and a tree."""
    check_version(content, ["formula"], FORMAT_VERSION)
    checked, ranges = validated(_EQUATION, content), {}
    for entry in checked["inputs"]:
        name, low, high = entry["name"], entry["min"], entry["max"]
        if name in ranges or low > high:
            raise damaged(f'input {name!r} is listed twice, or its "min" is above its "max"')
        ranges[name] = (low, high)
    genes = [(gene["weight"], read_tree(gene["tree"])) for gene in checked["genes"]]
    for _, tree in genes:
        if unlisted := inputs_of(tree) - set(ranges):
            raise damaged(f'{min(unlisted)!r} is not among its "inputs"')
    evidence = {key: value for key, value in content.items() if key not in _NOT_EVIDENCE}
    validated(_EVIDENCE, evidence)
    return {key: checked[key] for key in ("target", "intercept")} | {
        "genes": genes,
        "ranges": ranges,
        "evidence": {key: value for key, value in evidence.items() if value is not None},
    }
