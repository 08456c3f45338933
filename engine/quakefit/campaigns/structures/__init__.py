"""The structures of a job, of every kind, as models with names and stored properties."""
