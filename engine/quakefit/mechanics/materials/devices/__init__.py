"""Gaps, dampers, isolators and self-centering devices."""
