import math
import pickle
import shutil

import pandas as pd
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees, steady
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import FAILED, FINISHED, Analysis

pytestmark = needs_opensees
BRIEF = Analysis(free_vibration=0.1)
FUNCTION = """
import glob, os
import openseespy.opensees as ops
from openseespy.opensees import eleForce
from parts import MASS

def build():
    stiffness = sum(float(open(file).read()) for file in glob.glob("braces/*.txt"))
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(1, 0.0); ops.node(2, 0.0); ops.fix(1, 1)
    ops.mass(2, MASS * float(os.environ.get("HEAVIER", 1)))
    ops.uniaxialMaterial("Elastic", 1, stiffness)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.rayleigh(0, 0, 0, 0)
    responses = {
        "base_shear": (lambda: ops.nodeReaction(1, 1), "kN"),
        "force": lambda: eleForce(1),
    }
    return {"floors": [1, 2], "heights": [4.0], "responses": responses}
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "model" / "braces").mkdir(parents=True)
    (tmp_path / "model" / "braces" / "a.txt").write_text("4000")
    (tmp_path / "model" / "parts.py").write_text("MASS = 10.0")

    def read(old="", new=""):
        (tmp_path / "model" / "own.py").write_text(FUNCTION.replace(old, new))
        return qf.read_model(f"{tmp_path}/model/own.py:build", units=["kN", "m"])

    return read


def test_responses_are_read_on_a_worker_that_has_none_of_the_files(read, tmp_path, monkeypatch):
    model = pickle.loads(pickle.dumps(read()))
    shutil.rmtree(tmp_path / "model")
    assert model.responses.units == {"base_shear": "kN", "force": "as modelled"}
    (response,) = solving.analyse(model, [steady(1.0, 0.5)], BRIEF)
    assert response.peaks["peak_base_shear"] == pytest.approx(20, rel=2e-3)
    assert response.peaks["peak_force"] == pytest.approx(20, rel=2e-3)

    monkeypatch.setenv("HEAVIER", "2")
    (response,) = solving.analyse(model, [steady(1.0, 0.5)], BRIEF)
    assert response.status == FAILED and "built another model" in response.message


def test_a_responses_code_is_part_of_the_identity(read):
    assert read() == read("def build", "# A note\ndef build") != read("ce(1),", "ce(1, 1),")


def test_a_crash_costs_only_its_own_case(read):
    crash = "__import__('ctypes').string_at(0) if ops.getTime() > 0.7 else 1.0"
    motions = [steady(1.0, seconds) for seconds in (0.5, 1.0, 0.5)]
    first, crashed, last = solving.analyse(read("eleForce(1),", crash + ","), motions, BRIEF)
    assert (first.status, crashed.status, last.status) == (FINISHED, FAILED, FINISHED)
    assert "exit code -11" in crashed.message


def test_a_function_itself_is_known_by_what_it_builds():
    def builder(table):
        def build():
            import openseespy.opensees as ops

            ops.model("basic", "-ndm", 2, "-ndf", 3)
            ops.node(1, 0.0, 0.0)
            ops.node(2, 0.0, 3.0, "-mass", table.mass[500], 0.0, 0.0)
            ops.fix(1, 1, 1, 1)
            ops.geomTransf("Linear", 1)
            ops.element("elasticBeamColumn", 1, 1, 2, 1.0, 9e6, 1.0, 1)
            return {"floors": [1, 2], "period": 0.7, "analysis": lambda: ops.integrator("HHT", 0.9)}

        return qf.read_model(build, units=["N", "m"], damping=0)

    table = pd.DataFrame({"mass": [1e4] * 1000})
    model = builder(table)
    assert (model.stated_period, model.commands[-1]) == (0.7, ("integrator", "HHT", 0.9))
    assert solving.modes(model).period == pytest.approx(2 * math.pi / 10)
    table.loc[500, "mass"] = 2e4
    assert builder(table) != model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MASS *", "MAS *", "own.py, line 11: NameError"),
        ("lambda: eleForce", "eleForce", "force must be a function"),
        ("lambda: eleForce(1)", "lambda: 1 / 0", "own.py, line 17: ZeroDivisionError"),
        ('"force"', '"storey_drift_1"', "cannot be named"),
        ('"heights"', '"height"', "no keys but"),
    ],
)
def test_a_faulty_function_is_refused(read, old, new, message):
    with pytest.raises(qf.InputError, match=message):
        read(old, new)
