"""Concrete, for fibres. Compression is negative."""
