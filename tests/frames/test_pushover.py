from dataclasses import replace

import numpy as np
import pytest

from mechanics.cases import design, needs_opensees
from quakefit.base.errors import InputError
from quakefit.frames.pushover import pushover, rocking_moments
from quakefit.mechanics.opensees import solver

pytestmark = needs_opensees
INCREMENT = 1e-4


@pytest.mark.parametrize("frame", [(4, 30, 60, 0.6), (6, 30, 50, 0.45), (8, 22.5, 36, 0.3)])
def test_rocking_moments_are_the_closed_forms(frame):
    designed = design(*frame)
    moments = rocking_moments(designed, pushover(designed, [0.04], False, INCREMENT))
    assert moments.decompression == pytest.approx(designed.decompression_moment, rel=0.03)
    assert moments.pt_yield == pytest.approx(designed.pt_yield_moment, rel=0.03)
    assert 0.8 < moments.lift_off / moments.decompression < 1.01


def test_a_wide_frame_is_stronger_than_the_closed_form_only_because_its_bearings_bind():
    wide = design(6, 40, 60, 0.6)
    bound = rocking_moments(wide, pushover(wide, [0.03], False, INCREMENT))
    assert bound.pt_yield > 1.03 * wide.pt_yield_moment
    model = wide.model(False)
    wider = {t: replace(e, gap=10 * e.gap) for t, e in model.elements.items() if hasattr(e, "gap")}
    loose = replace(model, elements={**model.elements, **wider})
    free = rocking_moments(wide, solver.pushover(loose, wide.lateral.forces, [0.03], INCREMENT))
    assert free.pt_yield == pytest.approx(wide.pt_yield_moment, rel=0.003)


@pytest.mark.parametrize("p_delta", [False, True])
@pytest.mark.parametrize("frame", [(4, 30), (8, 40)])
def test_the_flag_loop_closes(frame, p_delta):
    designed = design(*frame)
    curve = pushover(designed, [0.007, -0.007, 0.0], p_delta, INCREMENT)
    drift, moment = curve["roof_drift"], curve["overturning_moment"]
    assert (drift.max(), drift.min(), drift[-1]) == pytest.approx((0.007, -0.007, 0), abs=1e-9)
    assert moment.max() == pytest.approx(-moment.min(), rel=0.01)
    assert abs(moment[-1]) < 1e-3 * moment.max()
    assert curve["uplift"][-1] == 0 < curve["uplift"].max()
    assert curve["pt_force"][-1] == pytest.approx(designed.pt.prestress, rel=1e-3)
    assert np.trapezoid(moment, drift) > 0.1 * moment.max() * 0.007


def test_friction_helps_on_the_way_out_and_hinders_on_the_way_back():
    designed = design()
    curve = pushover(designed, [0.012, 0.006], False, INCREMENT)
    clamping = (curve["pt_force"][-1] + designed.weight) * designed.frame.bay / 2
    assert curve["overturning_moment"][-1] == pytest.approx(
        clamping / (1 + designed.eta), rel=0.005
    )


def test_p_delta_takes_the_floors_weight_times_their_sway_from_the_moment():
    designed = design()
    on, off = (
        pushover(designed, [0.01], p, INCREMENT)["overturning_moment"] for p in (True, False)
    )
    leaning = 0.01 * designed.frame.floor_weights @ designed.frame.floor_heights
    assert off[-1] - on[-1] == pytest.approx(leaning, rel=0.15)


def test_yield_costs_prestress():
    curve = pushover(design(), [0.015, 0.0], True, INCREMENT)
    pt = design().pt
    overshoot = curve["pt_force"].max() - pt.yield_force
    assert overshoot > 0
    assert 0 < curve["pt_force"][-1] < pt.prestress - 20 * overshoot


def test_moments_need_a_push_past_yield():
    with pytest.raises(InputError, match="short of PT yield"):
        rocking_moments(design(), pushover(design(), [0.002], False, INCREMENT))
