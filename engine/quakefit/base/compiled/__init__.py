"""The vector layer of trees, formulas and solvers, and all that touches Numba's or llvmlite's
internals. No other package imports either, and pyproject.toml caps their releases.

jit, dependencies
    The `kernel` decorator, and its cache.
vectors, vector_math
    Short vectors, and functions that vectorise, for use inside kernels.
lanes, tracing, lanes_compiler
    Plain Python arithmetic, recorded and compiled to run on a vector of cases at once.
"""
