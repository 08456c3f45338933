"""Supports and multi-point constraints, resolved into free degrees of freedom."""

from collections import defaultdict
from collections.abc import Iterable

from quakefit.mechanics.model import Constraint, Model

Dof = tuple[int, int]  # a node's tag, and its degree of freedom counted from 0
Combination = dict[Dof, float]


def resolved(model: Model) -> dict[Dof, Combination]:
    """Each dependent degree of freedom, as a combination of free ones. A fixed one's is empty.

    Every constraint is one equation, so chains, loops and a degree of freedom that is constrained
    twice all give the structure that was meant.
    """
    nodes = model.nodes.items()
    supports = [(tag, dof) for tag, node in nodes for dof, fixed in enumerate(node.fixed) if fixed]
    return resolve(supports, model.constraints)


def resolve(supports: Iterable[Dof], constraints: Iterable[Constraint]) -> dict[Dof, Combination]:
    """`resolved`, for a model that is still being built."""
    dependent: dict[Dof, Combination] = {dof: {} for dof in supports}
    users: dict[Dof, set[Dof]] = defaultdict(set)
    for node, dof, terms in constraints:
        equation: Combination = defaultdict(float)
        for other, other_dof, factor in (*terms, (node, dof, -1.0)):
            for free, share in dependent.get((other, other_dof), {(other, other_dof): 1.0}).items():
                equation[free] += factor * share
        equation = {free: factor for free, factor in equation.items() if abs(factor) > 1e-12}
        if not equation:
            continue
        pivot = (node, dof) if (node, dof) in equation else min(equation, key=lambda d: d[::-1])
        size = -equation.pop(pivot)
        dependent[pivot] = {pivot: 1.0}
        for user in users.pop(pivot, set()) | {pivot}:
            share = dependent[user].pop(pivot) / size
            for free, factor in equation.items():
                dependent[user][free] = dependent[user].get(free, 0.0) + share * factor
                users[free].add(user)
    return dependent
