"""A made-up four-storey stick, built by GEM's vulnerability toolkit. `repository` is given."""

import sys

import numpy as np

sys.path.insert(0, repository)
from openquake.vmtk.modeller import modeller

sways = np.outer([1, 0.95, 0.85, 0.7], [0.004, 0.015, 0.06, 0.12])  # m
forces = np.outer([1, 0.9, 0.7, 0.45], [400, 900, 1000, 600])  # kN
stick = modeller(4, [3.0] * 4, [100, 100, 100, 75], sways, forces, True)
stick.compile_model()
stick.do_gravity_analysis()
