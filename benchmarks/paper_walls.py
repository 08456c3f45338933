"""What keeps the paper's method from its published errors of 0.1% to 2.6% (its Eq. 11).

    python benchmarks/paper_walls.py

The demo's 182 simulated walls are fitted under conditions that the paper leaves open. Each figure
is a median over five splits, and is in percent.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.stages.experiments import on_one_protocol
from quakefit.campaigns.studies.loading import load_study
from quakefit.walls.capacity.model import held_out_rows
from quakefit.walls.capacity.paper_method import fit_paper, mean_percentage_error
from quakefit.walls.capacity.quartics import quartic_curves
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.curve import curve_error
from quakefit.walls.database import base_walls, varied
from quakefit.walls.envelope import envelope
from quakefit.walls.simulation import Protocol, cycle_wall
from quakefit.walls.specimens import read_specimens
from quakefit.walls.wall import descriptors

WALLS = 182
PUBLISHED = 2.6  # the paper's worst


def simulated(walls, protocol):
    histories = [cycle_wall(wall, protocol) for wall in walls]
    table = pd.DataFrame(map(descriptors, walls))
    return read_specimens(table), [envelope(1e3 * h.disp, h.force / 1e3) for h in histories]


def one_at_a_time(study):
    """Each wall differs from its base in one of its family's ranges."""
    walls = []
    for family in study.job.structures.families[:-1]:
        ranges = [(key, ends) for key, ends in family.model_extra.items() if isinstance(ends, list)]
        for number, (key, ends) in enumerate(ranges):
            base = replace(base_walls()[family.base], name=f"{family.base}-{key}")
            walls += varied(base, {key: ends}, len(range(number, family.count, len(ranges))), 1)
    return walls


def figures(specimens, envelopes, trained=False):
    rows = []
    for seed in range(5):
        held = held_out_rows(specimens.groups, 0.3, seed)
        known = [envelopes[i] for i in np.flatnonzero(~held)]
        model = fit_paper(specimens.rows(~held), known, CurveSettings(method="paper"), seed)
        scored = np.flatnonzero(~held if trained else held)
        walls, tests = specimens.rows(scored), [envelopes[i] for i in scored]
        terms = model.percentage_errors(walls, tests)
        each = np.nanmean(terms, axis=1)
        curves = (quartic_curves(values)[0] for values in model.coefficients(walls))
        errors = [curve_error(c, test.positive) for c, test in zip(curves, tests, strict=True)]
        rows.append(
            {
                "Eq. 11": 100 * mean_percentage_error(terms),
                "median wall": np.median(each),
                "best wall": each.min(),
                f"walls within {PUBLISHED}": 100 * np.mean(each <= PUBLISHED),
                "curve error": 100 * np.median(errors),
            }
        )
    return pd.DataFrame(rows).median()


def main():
    study = load_study(template_path("walls"))
    specimens, envelopes = simulated(study.walls[:WALLS], Protocol())
    families = np.array(study.families[:WALLS])
    cut = on_one_protocol(specimens, envelopes, families)
    near, near_envelopes = simulated(one_at_a_time(study), Protocol(Protocol().drifts[:7]))
    near_cut = on_one_protocol(near, near_envelopes, families)
    table = {
        "each wall to its failure": figures(specimens, envelopes),
        "each family on one protocol": figures(specimens, cut),
        "  and one property varied at a time": figures(near, near_cut),
        "  and scored on the training walls": figures(near, near_cut, trained=True),
    }
    print(pd.DataFrame(table).T.round(1).to_string())


if __name__ == "__main__":
    main()
