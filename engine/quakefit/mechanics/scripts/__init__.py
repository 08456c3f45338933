"""Users' Tcl and Python scripts, run once and recorded as a model. `reading` is the way in."""
