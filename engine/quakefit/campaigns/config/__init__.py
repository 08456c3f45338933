"""The schemas of job files."""
