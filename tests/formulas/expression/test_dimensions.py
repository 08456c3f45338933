"""Which constants carry units, against dimensional analysis by hand."""

import pytest

from quakefit.formulas.expression.dimensions import constants_with_units
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.tables import heading_units

UNITS = {"d": "mm", "u": "m", "fc": "MPa", "N": "kN", "rho": "%", "V": "kN", "ln_V": "ln(kN)"}


@pytest.mark.parametrize(
    ("equation", "phrases"),
    [
        ("V = 0.3*d*u*fc*sqrt(rho) + 0.1*N", []),
        ("ln_V = ln(N) + 0.3*ln(d/u) + 0.2*rho - 1", []),
        ("V = 0.17*d*u*sqrt(fc)", ["0.17 is in kN·mm^-1·m^-1·MPa^-0.5"]),
        ("V = N*(1 + sqrt(200/d)) + 5", ["200 is in mm", "5 is in kN"]),
        ("V = N*tanh(0.02*fc)", ["0.02 is in MPa^-1"]),
        ("V = N*exp(d)", ["d is taken as its number in mm"]),
        ("V = N*(d + fc)/u", ["fc is taken as its number in MPa"]),
        ("ln_V = 1.5*ln(d) + 0.01*fc - 2", ["0.01 is in MPa^-1", "exp(-2) is in kN·mm^-1.5"]),
    ],
)
def test_constants_with_units_are_named(equation, phrases):
    assert constants_with_units(parse_formula(equation, list(UNITS)[:5]), UNITS) == phrases


def test_units_come_from_the_headings():
    units = heading_units(["d_mm", "Sa (g)", "pgv_cm_s", "aspect"], "ln_V_kN")
    assert units == {"d_mm": "mm", "Sa (g)": "g", "pgv_cm_s": "cm/s", "ln_V_kN": "ln(kN)"}
