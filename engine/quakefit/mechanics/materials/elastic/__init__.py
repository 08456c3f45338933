"""Laws with no memory: unloading retraces loading."""
