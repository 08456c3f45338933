"""Small vectors and symmetric matrices as nested lists, for functions that are compiled."""

from collections.abc import Sequence
from typing import Any

Vector = Sequence[Any]
Matrix = Sequence[Vector]


def is_zero(value: Any) -> bool:
    """Known to be, before the analysis starts. Products with it are then left out."""
    return isinstance(value, float | int) and value == 0


def dot(a: Vector, b: Vector) -> Any:
    products = [x * y for x, y in zip(a, b, strict=True) if not (is_zero(x) or is_zero(y))]
    return sum(products[1:], products[0]) if products else 0.0


def times(matrix: Matrix, vector: Vector) -> list[Any]:
    return [dot(row, vector) for row in matrix]


def transposed(matrix: Matrix) -> list[Any]:
    return list(zip(*matrix, strict=True))


def plus(a: Vector, b: Vector, factor: Any = 1.0) -> list[Any]:
    return [
        x if is_zero(y) else factor * y if is_zero(x) else x + factor * y
        for x, y in zip(a, b, strict=True)
    ]


def added(a: Matrix, b: Matrix, factor: Any = 1.0) -> list[Any]:
    return [plus(x, y, factor) for x, y in zip(a, b, strict=True)]


def congruent(rows: Matrix, matrix: Matrix) -> list[Any]:
    """rowsᵀ · matrix · rows."""
    columns = transposed(rows)
    return [times(columns, times(matrix, column)) for column in columns]


def inverse(matrix: Matrix) -> list[Any]:
    """By sweeping each pivot in turn, which keeps the matrix symmetric."""
    size = range(len(matrix))
    for k in size:
        pivot, column = 1 / matrix[k][k], [matrix[max(i, k)][min(i, k)] for i in size]
        scaled = [-pivot if i == k else column[i] * pivot for i in size]
        matrix = [
            [
                scaled[i + j - k] if k in (i, j) else matrix[i][j] - scaled[i] * column[j]
                for j in range(i + 1)
            ]
            for i in size
        ]
    return [[-matrix[max(i, j)][min(i, j)] for j in size] for i in size]
