"""Growing and pruning a single tree. The same kernels grow each tree of a forest."""
