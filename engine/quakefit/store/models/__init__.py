"""Saved models of every kind: opening, showing and predicting."""
