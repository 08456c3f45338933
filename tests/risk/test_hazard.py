"""Annual rates against closed forms and quadrature, and hazard files as programs write them."""

import json

import numpy as np
import pytest
from scipy import integrate, stats

import quakefit as qf
from quakefit.base.units import G
from quakefit.risk.hazard import Measure, curve_for

SA, RATES = np.array([0.05, 0.2, 0.8, 2.0]), np.array([0.02, 3e-3, 2e-4, 1e-5])


@pytest.mark.parametrize("slope", [1.0, 2.5, 5.0])
@pytest.mark.parametrize(("median", "beta"), [(0.02, 0.3), (0.7, 0.001), (1.2, 0.4), (4, 0.9)])
def test_a_power_law_gives_its_closed_form(slope, median, beta):
    rate = qf.HazardCurve(SA, 1e-4 * SA**-slope).annual_rate(median, beta)
    assert rate == pytest.approx(1e-4 * median**-slope * np.exp((slope * beta) ** 2 / 2), rel=1e-6)


@pytest.mark.parametrize("last", [1.7e-6, 0])
def test_a_bent_curve_agrees_with_quadrature(last):
    x = np.geomspace(0.005, 5, 40)
    rates = np.append(1e-4 * np.exp(-2.2 * np.log(x) - 0.2 * np.log(x) ** 2)[:-1], last)
    fine = np.geomspace(0.005, 5, 20_000)
    smooth = 1e-4 * np.exp(-2.2 * np.log(fine) - 0.2 * np.log(fine) ** 2)
    expected = -integrate.trapezoid(stats.lognorm.cdf(fine, 0.45, 0, 0.6), smooth) + smooth[-1]
    curve = qf.HazardCurve(x, rates)
    assert curve.annual_rate(0.6, 0.45) == pytest.approx(expected, rel=0.003)
    assert curve.extrapolated_share(0.6, 0.45) < 1e-4 < 0.5 < curve.extrapolated_share(0.005, 0.45)


def test_a_period_between_two_curves_is_interpolated_at_equal_rates():
    def at(period):
        return qf.HazardCurve(SA, 1e-4 * (SA * period) ** -2.5, Measure("sa", period))

    found = curve_for([at(1.0), at(2.0), at(0.2)], Measure("sa", 1.4))
    assert found.annual_rate(0.5, 0.4) == pytest.approx(at(1.4).annual_rate(0.5, 0.4))
    for other in (Measure("sa", 2.2), Measure("sa", 0.5), Measure("pga"), Measure("avg_sa", 1.0)):
        with pytest.raises(qf.InputError, match=r"hazard is in Sa\(1 s\).* and the fragility in"):
            curve_for([at(1.0), at(2.0), at(0.2)], other)


def rows(heading, *columns, separator=","):
    return "\n".join(
        [heading, *(separator.join(map(str, row)) for row in zip(*columns, strict=True))]
    )


def line(values, prefix=""):
    return ",".join(f"{prefix}{value}" for value in values)


IN_50_YEARS = 1 - np.exp(-50 * RATES)
OPENQUAKE = (
    "#,,,,,,\"generated_by='OpenQuake engine 3.24', investigation_time=50.0, imt='SA(1.0)'\"\n"
    f"lon,lat,depth,poe-0.001,{line(SA, 'poe-')}\n13.2,42.5,0.0,1.0,{line(IN_50_YEARS)}\n"
)
SITES = f"name,lon,lat,{line(SA)}\nFar,-120,36,{line(RATES / 9)}\nNear,-122,38,{line(RATES)}\n"
PARTS = [("Fault", (RATES / 2).tolist()), ("Total", RATES.tolist())]
IMT = {"imt": {"value": "SA1P0"}}
UNIFIED = [
    {
        "metadata": IMT | {"xvalues": SA.tolist()},
        "data": [{"component": name, "yvalues": rates} for name, rates in PARTS],
    }
]
TOOLBOX = [
    IMT | {"data": [{"component": n, "values": {"xs": SA.tolist(), "ys": y}} for n, y in PARTS]}
]


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.csv", rows("Sa (g),annual_rate", SA, RATES), {"measure": "Sa(1 s)"}),
        ("a.csv", rows("Ground Motion (g),Annual Frequency", SA, RATES), {"measure": "Sa(1 s)"}),
        ("a.csv", rows("Return period (years),SA(1.0) [cm/s2]", 1 / RATES, 100 * G * SA), {}),
        ("a.csv", rows("Sa(1 s) (g),PoE in 50 years (%)", SA[::-1], 100 * IN_50_YEARS[::-1]), {}),
        ("a.txt", rows("Site A\nsa(1s)_g;MAFE", SA, RATES, separator=";").replace(".", ","), {}),
        ("hazard_curve-mean-SA(1.0).csv", OPENQUAKE, {}),
        ("SA1P0/curves.csv", SITES, {"site": "Near"}),
        ("curves.csv", SITES, {"site": 2, "measure": "Sa(1 s)"}),
        ("a.json", json.dumps({"response": UNIFIED}), {}),
        ("a.json", json.dumps({"response": {"hazardCurves": TOOLBOX}}), {}),
    ],
    ids=range(10),
)
def test_every_layout_gives_the_same_curve(tmp_path, name, text, options):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(text)
    (curve,) = qf.read_hazard(path, **options)
    assert curve.measure == Measure("sa", 1.0)
    assert np.array([curve.intensities / G, curve.rates]) == pytest.approx(np.array([SA, RATES]))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (rows("Sa,annual_rate", SA, RATES), {}, "with its unit"),
        (rows("IM (g),annual_rate", SA, RATES), {}, "not a known measure"),
        (rows("PGV (g),annual_rate", SA, RATES), {}, "wrong unit"),
        (rows("PGA (g),annual_rate", SA, RATES), {"measure": "Sa(1 s)"}, "is in PGA"),
        (rows("Sa (g),annual_rate", SA, RATES[::-1]), {}, "or rise with intensity"),
        (rows("Sa (g),PoE", SA, RATES), {}, "how many years"),
        (rows("Sa (g),PoE in 50 years", SA, 100 * IN_50_YEARS), {}, "from 0 to 1"),
        (rows("Sa (g),mean rate,p84 rate", SA, RATES, RATES), {}, "Keep one"),
        (SITES, {"measure": "PGA"}, "set `site`"),
        (SITES, {"site": 1}, "does not name its measure"),
        (OPENQUAKE.partition("\n")[2], {}, "lost the first line"),
        (OPENQUAKE.replace("SA(", "AvgSA("), {}, "which periods"),
    ],
    ids=range(12),
)
def test_doubt_is_refused(tmp_path, text, options, message):
    (tmp_path / "hazard.csv").write_text(text)
    with pytest.raises(qf.InputError, match=message):
        qf.read_hazard(tmp_path / "hazard.csv", **options)
