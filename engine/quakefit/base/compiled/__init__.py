"""All that touches Numba's or llvmlite's internals."""
