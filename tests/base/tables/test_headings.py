import pytest

from quakefit.base.tables.headings import parse_heading, with_units


@pytest.mark.parametrize(
    ("text", "name", "kind", "size"),
    [
        ("Force (mN)", "Force", "force", 1e-3),
        ("Force [MN]", "Force", "force", 1e6),
        ("Force/kN", "Force", "force", 1e3),
        ("Acc (g) NS", "Acc NS", "acceleration", 9.80665),
        ("Sa(1 s) (g)", "Sa(1 s)", "acceleration", 9.80665),
        ("acc_cm_s2", "acc", "acceleration", 0.01),
        ("Acc in gal", "Acc", "acceleration", 0.01),
        ("Disp in mm", "Disp", "length", 1e-3),
        ("disp_in", "disp", "length", 0.0254),
        ("web_t_mm", "web_t", "length", 1e-3),
        ("bar_s_mm", "bar_s", "length", 1e-3),
        ("TIME_S", "TIME", "time", 1),
        ("fc, N/mm²", "fc", "stress", 1e6),
        ("rho%", "rho", "ratio", 0.01),
        ("(kN)", "", "force", 1e3),
    ],
)
def test_a_heading_gives_its_name_and_unit(text, name, kind, size):
    assert parse_heading(text)[:2] == (name, (kind, pytest.approx(size)))


@pytest.mark.parametrize(
    "text",
    [
        *("Acc (0.001 g)", "acc milli g", "Acc x 10^-3 (g)", "Force k N", "Force (mn)"),
        *("Station M", "N_S", "curvature 1/m", "id", "Sa(0.3)", "rho_min"),
    ],
)
def test_no_unit_is_read_into_a_label_or_a_multiple(text):
    assert parse_heading(text)[:2] == (text, None)


def test_only_the_kinds_asked_for_are_units():
    assert parse_heading("Acc (N)", "acceleration") == ("Acc (N)", None, "N")
    assert parse_heading("Stiffness kN/m", "length").unit is None
    assert parse_heading("k_kN_m", "length", "force").unit is None
    assert parse_heading("Load (lb)", "force").unit.size == pytest.approx(4.44822162)


def test_a_row_of_units_joins_the_names():
    assert with_units(["id", "fc", "h"], ["-", "[MPa]", "m"]) == ["id", "fc (MPa)", "h (m)"]
    assert with_units(["component", "pga"], ["N", "0.3"]) is None
