import pytest

from mechanics.cases import needs_opensees
from mechanics.scripts.samples import STIFFNESS, TCL, named, read, read_each
from quakefit.mechanics.opensees import solver

pytestmark = needs_opensees
INERTIA = 9e-6 * STIFFNESS
BEAMS = [
    "nonlinearBeamColumn 1 1 2 4 1 1",
    "forceBeamColumn 1 1 2 1 {Lobatto 1 4} -iter 10 1e-12",
    "forceBeamColumn 1 1 2 1 HingeRadau 1 0.2 1 0.2 1",
    "forceBeamColumn 1 1 2 3 -sections 1 1 1 1",
    "dispBeamColumn 1 1 2 4 1 1 -integration {Lobatto 1 4}",
    f"beamWithHinges 1 1 2 1 0.2 1 0.2 1e6 1e3 {INERTIA} 1",
]


def test_every_form_of_a_beam_is_the_same_cantilever(tmp_path):
    """Two fibres, 1 m from the axis, have the elastic column's moment of inertia."""
    section = f"""
        uniaxialMaterial Elastic 1 1e6
        proc two_fibres {{area}} {{
            section fiberSec 1 {{
                foreach y {{-1 1}} {{fiber $y 0 $area 1}}
            }}
        }}
        two_fibres {INERTIA / 2}
        eval element $beam
    """
    text = "\n".join(line for line in TCL.splitlines() if not line.startswith("element")) + section
    for model in read_each(tmp_path / "frame.tcl", text, *({"beam": beam} for beam in BEAMS)):
        assert named(model, "element")[0][1] in ("forceBeamColumn", "dispBeamColumn")
        assert solver.modes(model).period == pytest.approx(0.5, rel=1e-6)


def test_tcls_other_forms(tmp_path):
    (tmp_path / "ramp.txt").write_text("0\n2 2\n")
    model = read(
        tmp_path / "frame.tcl",
        TCL
        + """
        pset level 6.0
        node 010 0 $level 0; fixY $level 1 1 1 0 0 0
        mass 2 30 1e-9 0 0 0 0
        pattern Plain 1 "Linear -factor 3" {load 2 0 -1 0 0 0 0}
        timeSeries Path 5 -dt 1.0 -filePath ramp.txt
        pattern Plain 2 5 {
            load 2 0 -10 0
        }
        region 1 -nodes 2 -rayleigh 1 0 0 0
        region 2 -ele 1
        """,
    )
    assert model.nodes[8].fixed == (True, True, True)
    assert ("timeSeries", "Path", 5, "-dt", 1.0, "-values", 0.0, 2.0, 2.0) in model.commands
    assert named(model, "load") == [("load", 2, 0, -1, 0), ("load", 2, 0, -10, 0)]
    assert named(model, "timeSeries")[0][3:] == ("-factor", 3)
    assert named(model, "region") == [("region", 1, "-rayleigh", 1, 0, 0, 0)]
    assert "OpenSees ignores `-nodes`" in model.remarks[0]


def test_a_3d_fibre_section_with_no_torsion_takes_it_from_an_aggregator(tmp_path):
    model = read(
        tmp_path / "frame.tcl",
        """
        model basic -ndm 3
        node 1 0 0 0; node 2 0 0 3; fix 1 1 1 1 1 1 1; mass 2 1e-3 1e-3 0 0 0 10
        uniaxialMaterial Elastic 1 2e8; uniaxialMaterial Elastic 2 1200
        section Fiber 1 {patch quadr 1 2 2 -0.1 -0.1 0.1 -0.1 0.1 0.1 -0.1 0.1}
        section Aggregator 2 2 T -section 1
        geomTransf Linear 1 1 0 0; element nonlinearBeamColumn 1 1 2 3 2 1
        """,
        damping=0,
    )
    assert solver.modes(model).periods[0] == pytest.approx(6.283185 * (10 * 3 / 1200) ** 0.5)


def test_a_load_may_be_constant_or_belong_to_an_earlier_pattern(tmp_path):
    loads = """
        pattern Plain 1 Linear -fact 2 {load 2 0 -1 0 -const; load 2 0 -10 0}
        pattern Plain 2 Linear {load 2 0 -100 0 -pattern 1; load 2 0 -1000 0}
        test NormDispIncr 1e-8 9; integrator LoadControl 0.5; analysis Static; analyze 1
    """
    assert read(tmp_path / "frame.tcl", TCL + loads).loads[2][1] == -(1 + 10 + 100 + 500)
