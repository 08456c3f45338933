"""Models that predict capacity curves."""
