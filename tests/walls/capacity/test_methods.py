import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream
from scipy import integrate, spatial
from sklearn.base import clone

import quakefit as qf
from quakefit.trees.schema import Column
from quakefit.walls.capacity import quartics
from quakefit.walls.capacity.extrapolation import Space
from quakefit.walls.capacity.paper_method import Scaling
from quakefit.walls.curve import Curve
from quakefit.walls.envelope import Envelope
from quakefit.walls.specimens import read_new_specimens
from support.walls import backbones, specimens

TRAIN, TEST = specimens(), specimens(200, seed=1)
CURVES, TEST_CURVES = backbones(TRAIN), backbones(TEST, 1)
QUICK = {"method": "paper", "trees": 20, "refits": 40}


@pytest.fixture(scope="module")
def model():
    return qf.CapacityCurveModel().fit(TRAIN, CURVES)


@pytest.fixture(scope="module")
def paper():
    return qf.CapacityCurveModel(**QUICK).fit(TRAIN, CURVES)


def test_new_programmes_are_predicted_as_well_as_was_said(model, paper):
    scores = model.evaluate(TEST, TEST_CURVES)
    assert scores["curve_error"] < 0.06 < paper.evaluate(TEST, TEST_CURVES)["curve_error"] / 3
    assert scores["peak_error"] < 0.06
    assert scores["ultimate_error"] < 0.1
    assert 0.9 < scores["coverage"] < 0.99
    assert scores == pytest.approx(model.held_out_, abs=0.05)
    half = qf.CapacityCurveModel(level=0.5).fit(TRAIN, CURVES).evaluate(TEST, TEST_CURVES)
    assert 0.35 < half["coverage"] < 0.65


def test_a_wall_twice_the_size_is_four_times_as_strong_and_no_more_doubtful(model):
    wall = TRAIN.nlargest(1, "lw_mm")
    large = wall.assign(**{name: 2 * wall[name] for name in wall if name.endswith("_mm")})
    one, other = (model.key_points(table).iloc[0] for table in (wall, large))
    assert other.peak_force_kN / one.peak_force_kN == pytest.approx(4, rel=0.1)
    assert other.end_disp_mm / one.end_disp_mm == pytest.approx(2, rel=0.1)
    assert other.distance == pytest.approx(one.distance) and not other.extrapolating
    assert not model.predict(TRAIN).extrapolating.any()
    assert model.key_points(TEST).extrapolating.mean() < 0.15


def test_other_units_and_other_columns_give_the_same_wall(model):
    wall = TEST[:5]
    other = wall.drop(columns=["lw_mm", "fc_MPa", "axial_load_ratio", "hw_mm"]).assign(
        LW_in=wall.lw_mm / 25.4,
        fc_psi=wall.fc_MPa / 0.006894757293168,
        axial_load_N=wall.axial_load_ratio * wall.fc_MPa * wall.lw_mm * wall.tw_mm,
        load_height_m=wall.hw_mm / 1e3,
    )
    pd.testing.assert_frame_equal(model.predict(other), model.predict(wall), rtol=5e-3)
    with pytest.raises(qf.InputError, match=r"nothing gives fc_MPa.*not read: mix_MPa"):
        model.key_points(wall.rename(columns={"fc_MPa": "mix_MPa"}))


def test_the_band_widens_with_the_distance_from_training(model):
    walls = pd.concat([TEST[:1]] * 3).assign(id=list("abc"), rho_web_h_pct=[0.6, 1.4, 3])
    points, curves = model.key_points(walls), model.predict(walls)
    tops = curves.loc[curves.groupby("id").force_kN.idxmax()]
    widths = ((tops.upper_kN - tops.lower_kN) / tops.force_kN).tolist()
    assert points.extrapolating.tolist() == [False, True, True]
    assert "web_horizontal_index" in points.because[2]
    assert 1.2 * widths[0] < widths[1] < widths[2]


def test_missing_properties_are_handled_and_not_dropped():
    random, names = np.random.default_rng(0), TRAIN.columns[2:]
    train, test = (
        t.mask(t.columns.isin(names) & (random.random(t.shape) < 0.05)) for t in (TRAIN, TEST)
    )
    model = qf.CapacityCurveModel().fit(train.assign(hoop_s_mm=np.nan), CURVES)
    predicted = model.predict(test)
    assert len(model.model_.training) == len(TRAIN)
    assert predicted.id.nunique() == len(TEST) and predicted.notna().all(axis=None)
    assert model.score(test, TEST_CURVES) > 0.88
    assert model.key_points(test).because[test.lw_mm.isna()].str.contains("lw_mm is missing").all()


def test_other_members_get_a_power_law():
    renamed = {"tw_mm": "width", "lw_mm": "depth", "hw_mm": "length"}
    train, test = (table.rename(columns=renamed) for table in (TRAIN, TEST))
    model = qf.CapacityCurveModel().fit(train, CURVES)
    assert "power law" in model.model_.text()
    assert model.score(test, TEST_CURVES) > 0.92


def test_a_mistyped_row_spoils_neither_the_curve_nor_the_band(model):
    wrong = CURVES.assign(force_kN=CURVES.force_kN * np.where(CURVES.index < 40, 10, 1))
    fitted = qf.CapacityCurveModel().fit(TRAIN, wrong)
    assert set(fitted.model_.method.doubted) == set(TRAIN.id[:8])
    scores = fitted.evaluate(TEST, TEST_CURVES)
    assert scores["curve_error"] < 0.07
    assert scores["band_width"] < 2 * model.held_out_["band_width"]


def test_the_order_and_form_of_the_input_change_nothing(model):
    listed = [(part.disp_mm, part.force_kN) for _, part in CURVES.groupby("id", sort=False)]
    listed[:2] = np.transpose(listed[0]), CURVES[5:10]
    again = clone(model).fit(TRAIN[::-1].set_index("id"), listed[::-1], groups="programme")
    assert again.model_.to_dict() == model.model_.to_dict()


@pytest.mark.parametrize("options", [{}, QUICK, QUICK | {"learner": "rules", "refits": 3}])
def test_a_saved_model_predicts_the_same(options, tmp_path):
    model = qf.CapacityCurveModel(**options).fit(TRAIN, CURVES)
    model.save(path := tmp_path / "m.json")
    predicted = qf.load_model(path).predict(TEST[:9])
    pd.testing.assert_frame_equal(predicted, model.predict(TEST[:9]), check_exact=True)
    assert (predicted.lower_kN <= predicted.upper_kN).all()
    content = json.loads(path.read_text())
    for key in set(content) - {"settings", "held_out", "seed", "doubted", "format_version"}:
        path.write_text(json.dumps(content | {key: type(content[key])()}))
        with pytest.raises(qf.InputError):
            qf.load_model(path)


def test_quartics_recover_their_coefficients_and_areas_add():
    right, left = np.array([30, -1.2, 0.02, -1e-4]), np.array([28, 1.1, 0.015, 5e-5])
    one, other = (np.polynomial.Polynomial([0, *side]) for side in (right, left))
    disp = np.linspace(0, 1, 24)
    found = Envelope(Curve(50 * disp, one(50 * disp)), Curve(40 * disp, -other(-40 * disp)))
    values = quartics.targets(found, 2)
    np.testing.assert_allclose(values, [*right, *left, 50, 40], rtol=1e-9)
    assert quartics.quartic_curves(values)[1].force[-1] == pytest.approx(-other(-40))
    areas = integrate.quad(one, 0, 50)[0] - integrate.quad(other, -40, 0)[0]
    assert quartics.absorbed_energy(values) == pytest.approx(areas)


def test_no_force_opposes_its_displacement(paper):
    """30x - x² + 0.008x³ is negative from 50 mm to 75 mm, and the wall does not recover."""
    (curve,) = quartics.quartic_curves(np.array([30, -1, 0.008, 0, 100]))
    assert (curve.force[curve.disp > 50] == 0).all() and curve.at(20) == pytest.approx(264)
    predicted = paper.predict(TEST[:40])
    assert (predicted[["force_kN", "lower_kN", "upper_kN"]] >= 0).all(axis=None)


@pytest.mark.parametrize("method", ["mechanics", "paper"])
def test_a_model_of_format_1_predicts_as_it_did(method, tmp_path):
    """The files are the first release's, with barbell walls. Only reversed forces have changed."""
    folder = Path(__file__).parent / "format_1"
    expected = pd.read_csv(folder / f"{method}.csv")
    qf.load_model(folder / f"{method}.json").save(tmp_path / "again.json")
    for path in (folder / f"{method}.json", tmp_path / "again.json"):
        predicted = qf.load_model(path).predict(folder / "new.csv")
        sound = (expected.lower_kN >= 0) & (expected.force_kN >= 0)
        sound = sound.groupby(expected.id).cummin().astype(bool)
        assert sound.all() if method == "mechanics" else sound.sum() > 20
        if method == "paper":  # a refit that has failed no longer pulls the band down
            predicted["lower_kN"] = predicted.lower_kN.clip(upper=expected.lower_kN + 1e-6)
        pd.testing.assert_frame_equal(predicted[sound], expected[sound], rtol=1e-8, atol=1e-5)


def test_scalings_and_the_way_back():
    values = np.array([[1.0, 5], [2, 5], [6, 5]])
    assert Scaling.fitted(values, "minmax").there(values).tolist() == [[0, 0], [0.2, 0], [1, 0]]
    standard = Scaling.fitted(values, "standard")
    np.testing.assert_allclose(standard.there(values)[:, 0], np.array([-2, -1, 3]) / np.sqrt(7))
    np.testing.assert_allclose(standard.back(standard.there(values)), values)


def test_the_papers_split_and_error(paper):
    model = paper.model_
    held = TRAIN[~TRAIN.id.isin(model.training.ids)]
    assert len(held) == 36
    assert not set(held.programme) & set(model.training.groups)
    measured = CURVES.groupby("id")
    true = [
        quartics.targets(qf.envelope(*measured.get_group(i).iloc[:, 1:].T.values), 1)
        for i in held.id
    ]
    fitted = model.method.coefficients(read_new_specimens(held, model.training.columns))
    errors = abs(true - fitted) / abs(true - model.method.y.min(axis=0))
    assert paper.held_out_["mae_avg"] == pytest.approx(errors[:, :4].mean())


def test_the_papers_band_is_two_refits_by_their_energy(paper, client):
    model = paper.model_
    wall = read_new_specimens(TEST[:1], model.training.columns)
    refits = sorted(model.method.refitted(wall)[:, 0], key=quartics.absorbed_energy)
    band = paper.predict(TEST[:1])
    edges = [quartics.quartic_curves(refits[i])[0].at(band.disp_mm) for i in (0, 38)]
    np.testing.assert_allclose(band[["lower_kN", "upper_kN"]].T, np.sort(edges, axis=0))
    with get_task_stream(client) as stream:
        pd.testing.assert_frame_equal(
            paper.predict(TEST[:1], client=client), band, check_exact=True
        )
    assert [task["key"].split("-")[0] for task in stream.data] == ["refits"] * 4


def test_distances_are_scipys_and_survive_a_singular_covariance():
    random = np.random.default_rng(0)
    x, new = (random.normal(size=(n, 3)) @ [[1, 2, 0], [0, 1, 0], [0, 5, 9]] for n in (50, 4))
    expected = spatial.distance.cdist(
        new, [x.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(x.T))
    )
    tied = [np.column_stack([v, 2 * v[:, 0], np.ones(len(v))]) for v in (x, new)]
    space = Space([Column(name) for name in "abcde"], tied[0])
    np.testing.assert_allclose(space.distances(tied[1]), expected[:, 0], rtol=1e-6)


def test_an_unusual_combination_of_ordinary_values_is_outside():
    a = np.linspace(1, 9, 40)
    space = Space([Column("a"), Column("b")], np.column_stack([a, a + 0.5 * np.sin(9 * a)]))
    inside, outside = space.outside(np.array([[5, 5.2], [2, 8]]))
    assert inside == [] and "unusual combination" in outside[0]


def test_tested_walls_of_other_programmes(shared_data):
    folder = shared_data / "walls"
    model = qf.CapacityCurveModel().fit(folder / "specimens.csv", folder / "backbones.csv")
    assert model.held_out_["curve_error"] < 0.15 and 0.9 < model.held_out_["coverage"] < 0.98
    others = pd.read_csv(folder / "base_walls.csv")
    peaks = model.key_points(others).peak_force_kN
    misses = np.sort(abs(peaks / others.measured_peak_kN - 1))
    assert misses[-3] < 0.06 and misses[-1] < 0.2
