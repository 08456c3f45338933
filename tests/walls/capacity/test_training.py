import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from quakefit.walls.capacity.training import read_training
from support.walls import backbones, specimens

CURVED, OTHERS, TEST = specimens(12), specimens(120, seed=2), specimens(100, seed=1)


def with_peaks(table, seed=0):
    peaks = backbones(table, seed).groupby("id", sort=False).force_kN.max().to_numpy()
    mode = np.where(table.hw_mm / table.lw_mm > 2.2, "Flexure", "shear")
    return table.assign(measured_peak_kN=peaks, measured_failure_mode=mode)


def test_peak_forces_alone_improve_the_strength_and_teach_failure_modes(tmp_path):
    curves, peaks, tests = backbones(CURVED), with_peaks(OTHERS, 2), backbones(TEST, 1)
    alone = qf.CapacityCurveModel(trees=20).fit(CURVED, curves)
    model = qf.CapacityCurveModel(trees=20).fit(CURVED, curves, peaks=peaks)
    scores = model.evaluate(TEST, tests)
    assert scores["peak_error"] < min(0.06, 0.8 * alone.evaluate(TEST, tests)["peak_error"])
    modes = with_peaks(TEST).measured_failure_mode.str.lower()
    assert (model.key_points(TEST).failure_mode == modes).mean() > 0.85
    assert model.held_out_["failure_mode_accuracy"] > 0.85

    together = qf.CapacityCurveModel(trees=20).fit(pd.concat([CURVED, peaks]), curves)
    together.save(tmp_path / "m.json")
    again = qf.load_model(tmp_path / "m.json")
    pd.testing.assert_frame_equal(again.predict(TEST[:5]), model.predict(TEST[:5]))
    with pytest.raises(qf.InputError, match="needs a curve for every specimen"):
        qf.CapacityCurveModel("paper").fit(CURVED, curves, peaks=peaks)


def test_a_repeated_test_counts_once_and_joins_its_programmes():
    copies = with_peaks(CURVED).iloc[[0, 5]].assign(id=["x", "y"], programme=["Ali", "Bo"])
    copies["measured_peak_kN"] *= [1.01, 1.5]
    copies["id_in_specimens"] = ["", CURVED.id[5]]
    others = with_peaks(OTHERS[:3]).assign(programme=["Ali", "Bo", "Cy"], id=CURVED.id[:3])
    table, measured = read_training(CURVED, backbones(CURVED), [pd.concat([copies, others])])
    assert len(table) == len(measured) == len(set(table.ids)) == 15
    assert table.groups[[0, 3, 4, 12, 13, 14]].tolist() == ["Ali", "Ali", "Bo", "Ali", "Bo", "Cy"]
    assert np.flatnonzero(table.failure_modes[:12]).tolist() == [0, 5]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda t: t.drop(columns="measured_peak_kN"), "nothing gives measured_peak_kN"),
        (lambda t: t.assign(measured_peak_kN=[1, np.nan, 2]), "row 2: has no measured_peak_kN"),
        (lambda t: t.rename(columns={"fc_MPa": "mix_MPa"}), "nothing gives fc_MPa"),
    ],
)
def test_a_table_of_peaks_is_checked(change, said):
    with pytest.raises(qf.InputError, match=said):
        read_training(CURVED, backbones(CURVED), [change(with_peaks(OTHERS[:3]))])
