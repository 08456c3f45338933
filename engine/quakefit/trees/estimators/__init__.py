"""Predictive clustering trees, forests and rule ensembles as scikit-learn estimators."""
