"""Beam-columns, with their geometry, sections and integration rules."""
