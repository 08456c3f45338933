import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees, steady
from mechanics.scripts.samples import BY_NAME, PYTHON, STIFFNESS, TCL, named, read, read_each
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.opensees import solver
from quakefit.mechanics.scripts import tcl
from quakefit.mechanics.scripts.reading import Variant

pytestmark = needs_opensees
HALF = 1.5 * STIFFNESS  # the load whose P-Δ takes half of the stiffness
GRAVITY = f"pattern Plain 1 Linear {{load 2 0 {-HALF} 0}}\n"
STATIC = "integrator LoadControl 0.1; algorithm Newton; test NormDispIncr 1e-8 9; analysis Static\n"
UNDAMPED = TCL.replace("rayleigh 1.0 0 0 0\n", "")


def test_a_script_is_recorded_up_to_its_ground_motion(tmp_path):
    rest = """
        constraints Lagrange; system BandGeneral; analyze 10; loadConst -time 0.0
        recorder Node -file out/disp.txt -node 2 -dof 1 disp
        recorder display "Shape" 10 10 500 500 -wipe; prp 0 0 50; display 1 -1 5
        pattern UniformExcitation 2 1 -accel "Series -dt 0.01 -filePath absent.txt -factor 9.81"
        set omega [expr sqrt([lindex [eigen -fullGenLapack 1] 0])]
        rayleigh [expr 0.1 * $omega] 0 0 0   # five per cent
        wipeAnalysis; integrator Newmark 0.5 0.25; analysis Transient
        while {[catch {analyze 1000000 0.01}]} {}
        error "never reached"
    """
    model = read(tmp_path / "frame.tcl", UNDAMPED + GRAVITY + STATIC + rest)
    omega = 2 * math.pi / 0.5 / math.sqrt(2)
    assert model.damping.mass == pytest.approx(0.1 * omega)
    assert named(model, "analyze", "loadConst") == [("analyze", 1.0), ("loadConst", "-time", 0.0)]
    assert solver.modes(model).period == pytest.approx(2 * math.pi / omega)
    assert not model.remarks and not model.unsupported
    assert [path.name for path in tmp_path.iterdir()] == ["frame.tcl"]


def test_tcl_and_python_give_one_model(tmp_path):
    tail = """
import matplotlib.pyplot as plt
plt.plot([0, 1]); plt.show()
try:
    integrator("DisplacementControl", 2, 1, 0.01); analysis("Static"); analyze(10)
except:
    print(results_that_never_came)
"""
    first, second = (
        read(tmp_path / "a.tcl", TCL),
        read(tmp_path / "a.py", "# Größe\n" + PYTHON + tail),
    )
    assert first.commands == second.commands


def test_gravity_is_applied_however_the_script_treats_it(tmp_path):
    text = f"""{TCL}
        if {{$case == "doubled"}} {{{STATIC} analyze 5}}
        {GRAVITY}
        if {{$case == "doubled"}} {{analyze 10}}
        if {{$case != "forgotten"}} {{loadConst -time 0}}
        pattern Plain 2 Linear {{load 2 1000 0 0}}
        {STATIC} analyze 10
    """
    cases = [{"case": case} for case in ("forgotten", "frozen", "doubled")]
    forgotten, frozen, doubled = read_each(tmp_path / "frame.tcl", text, *cases)
    for model, factor in ((forgotten, 1), (frozen, 1), (doubled, 1.5)):
        assert model.loads == {2: pytest.approx((0, -factor * HALF, 0))}
    assert "never analyses" in forgotten.remarks[0] and frozen.remarks == forgotten.remarks
    assert "multiplied by 1.5" in doubled.remarks[0]
    assert solver.modes(frozen).period == pytest.approx(0.5 * math.sqrt(2))


def test_a_test_of_a_section_and_a_last_wipe_leave_the_structure(tmp_path):
    before = """
        model basic -ndm 1 -ndf 1; node 1 0; node 2 0; fix 1 1; uniaxialMaterial Elastic 1 8.0
        element zeroLength 1 1 2 -mat 1 -dir 1; pattern Plain 1 Linear {load 2 1.0}
        test NormDispIncr 1e-8 9; algorithm Newton; integrator DisplacementControl 2 1 1.0
        analysis Static; analyze 5; set found [getTime]; wipe
    """
    model = read(tmp_path / "frame.tcl", before + TCL + "mass 2 $found 0 0\nwipe all\nexit\nbad")
    assert model.nodes[2].mass[0] == pytest.approx(40)


@pytest.mark.parametrize(
    ("name", "doubling"),
    [("frame.tcl", "set m [expr 2 * $m]; mass 2 $m 0 0"), ("frame.py", "m *= 2; mass(2, m, 0, 0)")],
)
def test_a_parameter_takes_the_place_of_the_scripts_default(tmp_path, name, doubling):
    models = read_each(tmp_path / name, BY_NAME[name] + doubling, {"m": "5000 kg"}, {"m": 7}, {})
    assert [model.nodes[2].mass[0] for model in models] == [10, 14, 60]
    assert len({model.digest for model in models}) == 3


@pytest.mark.parametrize(
    ("name", "drawing"),
    [
        (
            "frame.tcl",
            "set a [expr rand()]; expr srand([clock clicks])\nmass 2 [expr $a+rand()] 0 0",
        ),
        (
            "frame.py",
            "import random, numpy.random as r; random.seed()\n"
            "mass(2, random.random() + r.rand() + r.default_rng().random(), 0, 0)",
        ),
    ],
)
def test_one_seed_gives_one_model(tmp_path, name, drawing):
    seeded = [Variant({}, seed=seed) for seed in (1, 1, 2)]
    first, again, other = read_each(tmp_path / name, BY_NAME[name] + drawing, *seeded)
    assert first == again != other


def test_the_identity_is_what_is_built(tmp_path):
    text = PYTHON + "import json, glob, parts\n"
    text += "mass(2, parts.M + sum(json.load(open(f)) for f in glob.glob('data/*.json')), 0, 0)\n"
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "a.json").write_text("5")
    (tmp_path / "parts.py").write_text("M = 1")
    first = read(tmp_path / "frame.py", text)
    assert first.nodes[2].mass[0] == 6
    assert read(tmp_path / "frame.py", text + "unused = 1  # a note") == first
    (tmp_path / "data" / "b.json").write_text("2")
    assert read(tmp_path / "frame.py", text) != first


def test_the_jobs_damping_holds_at_the_first_period(tmp_path):
    """A zeroLength takes no stiffness damping, and a beam does."""
    spring = f"""
        if {{$spring}} {{
            remove element 1; node 3 0 3; fix 3 1 1 1; fix 2 0 1 1
            uniaxialMaterial Elastic 1 {STIFFNESS}; element zeroLength 2 3 2 -mat 1 -dir 1
        }}"""
    variants = Variant({"spring": False}, 0.05), Variant({"spring": True}, 0.05)
    expected = (1 + math.exp(-0.05 * math.pi / math.sqrt(1 - 0.05**2))) * 30 / STIFFNESS / 3
    for model in read_each(tmp_path / "frame.tcl", TCL + spring, *variants):
        response = solver.analyse(model, steady(1.0, 1.0), Analysis(free_vibration=0.1))
        assert response.peaks["peak_roof_drift"] == pytest.approx(expected, rel=2e-3)
        assert "replaces the script's own" in model.remarks[0]


def test_no_damping_must_be_asked_for(tmp_path):
    with pytest.raises(qf.InputError, match=r"^1: the model has no damping.*damping = 0\.02"):
        read_each(tmp_path / "frame.tcl", UNDAMPED, Variant({}, 0), Variant({}))


def test_the_script_gets_the_periods_of_chained_constraints(tmp_path):
    chain = """
        foreach tag {3 4} {node $tag $tag 3; fix $tag 0 1 1; mass $tag 45 0 0}
        equalDOF 3 4 1; equalDOF 2 3 1; constraints Transformation
        rayleigh [expr sqrt([eigen -fullGenLapack 1])] 0 0 0
    """
    assert read(tmp_path / "frame.tcl", TCL + chain).damping.mass == pytest.approx(2 * np.pi)


@pytest.mark.parametrize(
    ("name", "tail", "options", "message"),
    [
        ("frame.tcl", "if 1 {\n\n  set a $b\n}", {}, r"frame.tcl, line 11: .*\"b\".*parameter"),
        ("frame.tcl", "source lib.tcl\nspring 9", {}, r"lib.tcl, line 3: `element zeroLength 9`"),
        ("frame.tcl", "source lib.tcl\nslip", {}, "lib.tcl, line 6: divide by zero"),
        ("frame.tcl", "equalDOF 2 7 1", {}, "frame.tcl, line 9: equalDOF: there is no node 7"),
        ("frame.tcl", "package require absent", {}, "line 9: can't find package.*tcllib"),
        ("frame.tcl", "source G:/lib.tcl", {}, 'line 9: .* "G:/lib.tcl".*`paths`'),
        ("frame.tcl", "\nelement elasticBeamColumn 2 2 2 1 1 1 1", {}, "line 10: OpenSees ended"),
        ("frame.tcl", "while 1 {}", {"time_limit": 0.3}, "time limit"),
        ("frame.tcl", "", {"mas": 3}, "mas: frame.tcl has no such variable"),
        ("frame.tcl", "node 3 0 144; fix 3 1 1 1", {"floors": [1, 3]}, "a storey is 144 m high"),
        ("frame.tcl", "", {"units": ["m", "kN"]}, "units: give the model's force and length"),
        ("frame.tcl", "", {"damping": 5}, "damping is a ratio"),
        ("frame.py", "\nnode(2, 1, 1)", {}, "frame.py, line 10: `node 2 1`"),
        ("frame.py", "input()", {}, "frame.py, line 9: EOFError"),
        ("frame.py", "def f(:", {}, "frame.py, line 9: SyntaxError"),
    ],
)
def test_an_error_names_its_place(tmp_path, name, tail, options, message):
    (tmp_path / "lib.tcl").write_text(
        "proc spring {tag} {\n  # no material\n  element zeroLength $tag 1 2 -mat 7 -dir 1\n}\n"
        "proc slip {} {\n  expr 1 / 0\n}\n"
    )
    with pytest.raises(qf.InputError, match=message):
        read(tmp_path / name, BY_NAME[name] + tail, **options)


def test_floors_that_leave_out_a_storey_are_not_taken_silently(tmp_path):
    upper = "node 3 0 6 -mass 30 0 0; element elasticBeamColumn 2 2 3 1e3 1e6 0.1 1"
    with pytest.raises(qf.InputError, match="starts at node 2, 3 m above the supports"):
        read(tmp_path / "frame.tcl", TCL + upper, floors=[2, 3])
    assert not read(tmp_path / "frame.tcl", TCL + upper, floors=[2, 3], heights=[3]).remarks
    [remark] = read(tmp_path / "frame.tcl", TCL + upper, floors=[1, 2]).remarks
    assert "ends at node 2, and the model has mass 3 m higher" in remark


def has_tcllib():
    asked = {"input": b"puts [package require math::statistics]", "capture_output": True}
    return shutil.which("tclsh") and subprocess.run("tclsh", **asked).stdout


@pytest.mark.skipif(not has_tcllib(), reason="tcllib is not installed")
def test_the_systems_packages_are_found(tmp_path):
    mean = "package require math::statistics\nmass 2 [::math::statistics::mean {1 2 6}] 0 0"
    assert read(tmp_path / "frame.tcl", TCL + mean).nodes[2].mass[0] == 3


def test_a_missing_tcl_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "tkinter", None)
    with pytest.raises(qf.InputError, match="python3-tk"):
        tcl.run("frame.tcl", {}, None, None, 0, None)


def test_notional_loads_are_part_of_gravity_and_larger_ones_are_remarked_on(tmp_path):
    text = f"""{UNDAMPED}
        pattern Plain 1 Linear {{load 2 $within -100 0}}
        pattern Plain 2 Linear {{load 2 $apart 0 0}}
        {STATIC} analyze 10; loadConst -time 0; rayleigh 1 0 0 0
    """
    cases = {"within": 0, "apart": 0.2}, {"within": 15, "apart": 0}
    notional, pushed = read_each(tmp_path / "frame.tcl", text, *cases)
    assert (notional.loads[2][0], notional.remarks) == (pytest.approx(0.2), ())
    assert "sideways" in pushed.remarks[0]
