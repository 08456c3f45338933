"""Multi-gene, multi-objective genetic programming."""
