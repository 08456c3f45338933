"""Models and their analyses from Python, with a job's keys, defaults and checks."""
