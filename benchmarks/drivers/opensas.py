"""OpenSAS's Python frame is a function, which its application calls. `repository` is given."""

import sys
from pathlib import Path

sys.path.insert(0, repository)
from models.MRF4S import run_openseespy

display = {"ShowAnimation": False, "MPCO": False, "maxRunTime": 600.0}
output = {"MainFolder": Path("results"), "SubFolder": Path("case"), "GMname": "case"}
motion = {"GMFile": Path("motion.txt"), "GMdt": 0.01, "GMpoints": 1, "GMduration": 0.01}
limits = {"FVduration": 0.0, "maxRoofDrift": 0.1, "CollapseDrift": 0.1, "RDR_path": []}
run_openseespy(analysis_type="TH", EqSF=1.0, **display, **output, **motion, **limits)
