"""Pushover against the closed forms, and periods between the solvers, over the frame study's grid.

python benchmarks/physics.py [--every 1]
"""

import argparse
from dataclasses import replace

import numpy as np

from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.studies.loading import load_study
from quakefit.frames.design import Design
from quakefit.frames.pushover import pushover, rocking_moments
from quakefit.mechanics.opensees import solver as opensees

INCREMENT = 1e-4


def measure(design: Design) -> dict[str, float]:
    moments = rocking_moments(design, pushover(design, [0.045], False, INCREMENT))
    # The closed form leaves out the friction of a beam that stretches until both its bearings bind.
    model = design.model(p_delta=False)
    wider = {t: replace(e, gap=10 * e.gap) for t, e in model.elements.items() if hasattr(e, "gap")}
    loose = replace(model, elements={**model.elements, **wider})
    curve = opensees.pushover(loose, design.lateral.forces.tolist(), [0.045], INCREMENT)
    unbound = rocking_moments(design, curve).pt_yield
    found = {
        "first lift-off ÷ OM_D - 1": moments.lift_off / design.decompression_moment - 1,
        "decompression ÷ OM_D - 1": moments.decompression / design.decompression_moment - 1,
        "PT yield ÷ OM_Y - 1": moments.pt_yield / design.pt_yield_moment - 1,
        "the same, with gaps ten times as wide": unbound / design.pt_yield_moment - 1,
        "periods, OpenSees ÷ native - 1": max(
            opensees.periods(design.model()) / design.periods - 1, key=abs
        ),
    }
    for p_delta in (False, True):
        # Short of PT yield in every frame of the grid, so the loop should close.
        loop = pushover(design, [0.007, -0.007, 0.0], p_delta, INCREMENT)
        left = loop["overturning_moment"][-1] / design.decompression_moment
        found[f"moment after a cycle ÷ OM_D, P-Δ {'on' if p_delta else 'off'}"] = left
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=1, help="take one design in this many")
    designs = load_study(template_path("frames")).structures.designs[:: parser.parse_args().every]
    rows = [measure(design) for design in designs]
    print(f"{f'{len(designs)} designs':40}{'least':>10}{'median':>10}{'most':>10}{'within 3%':>11}")
    for name in rows[0]:
        values = np.array([row[name] for row in rows])
        spread = "".join(f"{value:+10.3%}" for value in np.percentile(values, [0, 50, 100]))
        print(f"{name:40}{spread}{np.count_nonzero(abs(values) <= 0.03):11}")


if __name__ == "__main__":
    main()
