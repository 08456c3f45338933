"""`rank`, `formula`, `predict` and `show`, on tables of every kind."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import quakefit as qf

QUICK = "--generations", 20, "--population", 80, "--islands", 2, "-q"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 3, (120, 3)).round(3), columns=["Sa(T)", "h/b", "idle"])
    table["drift %"] = (2 * table["Sa(T)"] / table["h/b"] + random.normal(0, 0.05, 120)).round(4)
    table["site"] = [f"s{row % 20}" for row in range(120)]
    table.to_csv("t.csv", index=False)
    return table


def printed(result):
    assert result.exit_code == 0, result.stderr
    return pd.read_csv(io.StringIO(result.stdout))


def test_every_kind_of_table_gives_one_formula(quakefit, table, tmp_path):
    table.to_csv("de.csv", sep=";", decimal=",")
    table.to_excel("t.xlsx", index=False, startrow=2)
    table.set_index("site").to_parquet("t.parquet")
    head = "".join(f"@attribute '{name}' numeric\n" for name in table.columns[:4])
    head += f"@attribute site {{{','.join(sorted(set(table.site)))}}}\n"
    rows = table.to_csv(index=False, header=False)
    (tmp_path / "t.arff").write_text(f"@relation t\n{head}@data\n{rows}")
    outputs = {
        quakefit("formula", name, "--target", "DRIFT %", "--group", "site", *QUICK).stdout
        for name in ("t.csv", "de.csv", "t.xlsx", "t.parquet", "t.arff")
    }
    assert len(outputs) == 1 and "*`Sa(T)`/`h/b`" in (text := outputs.pop())
    assert "Held out: R² 0.99" in text and "between groups" in text


def test_a_saved_formula_predicts_and_shows(quakefit, table, tmp_path):
    units = "--units", "Sa(T)=g,drift %=%"
    quakefit("formula", "t.csv", "--target", "drift %", "-o", "m.json", *units, *QUICK)
    assert {file.name for file in tmp_path.iterdir()} == {"t.csv", "m.json"}
    table.loc[5, "Sa(T)"] = 20
    table.to_csv("new.csv", index=False)
    result = quakefit("predict", "m.json", "new.csv", "--exceed", 2)
    found = printed(result)
    assert found.prediction.to_numpy() == pytest.approx(2 * table["Sa(T)"] / table["h/b"], rel=0.02)
    assert (found.upper - found.lower).to_numpy() == pytest.approx(0.196, rel=0.2)
    assert ((found.p_above_2 > 0.5) == (found.prediction > 2)).all()
    assert found.index[found.extrapolating].tolist() == [5] and "line 7: Sa(T)" in result.stderr
    assert " g\n" in quakefit("show", "m.json", "--as", "evidence").stdout
    assert printed(quakefit("show", "m.json", "--as", "front")).test_rmse.min() < 0.07
    assert "[@[Sa(T)]]/[@[h/b]]" in quakefit("show", "m.json", "--as", "excel").stdout
    script = "import sys; from quakefit.cli.main import main; main(standalone_mode=False); "
    script += "sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, "predict", "m.json", "t.csv"], check=True)


def test_the_score_is_that_of_the_printed_formula(quakefit, table, tmp_path):
    common = "formula", "t.csv", "--target", "drift %", "--log", "--test-share", 0
    quakefit(*common, "--select", "best", "-o", "found.json", *QUICK)
    quakefit(*common, "--score", quakefit("show", "found.json").stdout, "-o", "typed.json")
    found, typed = (json.loads((tmp_path / f"{n}.json").read_text()) for n in ("found", "typed"))
    assert typed["test"] == pytest.approx(found["train"], rel=1e-9)
    assert typed["target"] == "ln_drift %"


@pytest.mark.parametrize("left", ["", "`drift %` = "])
def test_an_equation_for_the_quantity_is_scored_on_its_logarithm(quakefit, table, tmp_path, left):
    equation = "2*min(`Sa(T)`, 2.9, 3)/max(`h/b`, 1.05)"
    options = "--log", "--score", left + equation, "-o", "m.json", "--plot", "ratios.svg"
    result = quakefit("formula", "t.csv", "--target", "drift %", *options)
    predicted = 2 * np.minimum(table["Sa(T)"], 2.9) / np.maximum(table["h/b"], 1.05)
    ratios, evidence = table["drift %"] / predicted, qf.load_model("m.json").evidence
    assert evidence["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(np.log(ratios) ** 2)))
    assert evidence["tested_over_predicted"] == pytest.approx(
        {
            "mean": ratios.mean(),
            "cov": ratios.std() / ratios.mean(),
            "fractile_5": ratios.quantile(0.05),
        }
    )
    assert "A power law" in result.stdout and "<svg" in (tmp_path / "ratios.svg").read_text()
    found = printed(quakefit("predict", "m.json", "t.csv"))
    assert found["prediction_drift %"].to_numpy() == pytest.approx(predicted)
    assert found["upper_drift %"].to_numpy() == pytest.approx(np.exp(found.upper))


def test_columns_that_differ_only_in_case_are_never_confused(quakefit, table):
    twins = table.rename(columns={"Sa(T)": "T", "h/b": "t"})
    twins.to_csv("t.csv", index=False)
    for equation in ("2*T/t", "2*t"):
        quakefit("formula", "t.csv", "--target", "drift %", "--score", equation, "-o", "m.json")
        result = quakefit("show", "m.json", "--as", "excel")
        assert result.exit_code == 2 and "Excel's headings ignore case" in result.stderr
        twins.drop(columns="t").to_csv("new.csv", index=False)
        result = quakefit("predict", "m.json", "new.csv")
        assert result.exit_code == 2 and "a column named 't'" in result.stderr


def test_rank_and_compare_print_tables(quakefit, table):
    ranking = printed(quakefit("rank", "t.csv", "--target", "drift %", "--group", "site"))
    assert list(ranking)[:4] == ["feature", "r2", "re2", "rank"]
    assert ranking.feature.iloc[-1] == "idle"
    methods = printed(quakefit("formula", "t.csv", "--target", "drift %", "--compare", 2, *QUICK))
    assert len(methods) == 10


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("{x}", "", (), "line 4, idle: has no value"),
        ("{x}", "abc", (), "line 4, idle: 'abc'"),
        ("idle", "h/b", (), "two columns are named 'h/b'"),
        ("drift %", "other", (), "no column named 'drift %'"),
        ("", "", ("--features", "site"), "line 2, site"),
        ("", "", ("--features", "drift %"), "is the target"),
        ("", "", ("--require", "z"), "'z' is not among the features"),
        ("", "", ("--seconds", 1), "only one of --seconds and --generations"),
        ("", "", ("-o", "t.csv"), "must end in .json"),
        ("", "", ("-o", "no/m.json"), "a folder that exists"),
    ],
)
def test_bad_input_is_named(quakefit, table, tmp_path, old, new, options, message):
    text = (tmp_path / "t.csv").read_text()
    (tmp_path / "t.csv").write_text(text.replace(old.format(x=table.idle[2]), new, 1))
    result = quakefit("formula", "t.csv", "--target", "drift %", *options, *QUICK)
    assert result.exit_code == 2 and message in result.stderr


def test_rows_with_gaps_are_left_out_on_request(quakefit, table):
    table.assign(idle=table.idle.mask(table.index < 3)).to_csv("t.csv", index=False)
    result = quakefit("formula", "t.csv", "--target", "drift %", "--drop-missing", *QUICK)
    assert result.exit_code == 0 and "left out 3 rows" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--refit", "1/(idle - 2.0005)"), "pole inside the data's range: idle - 2.0005"),
        (("--score", "ln(abs(idle - 2.0005))"), "pole inside"),
        (("--score", "ln(`drift %`) = idle"), "the target is drift %"),
        (("--score", "`drift %` = idle - 2", "--log"), "is not positive in row"),
        (("--score", "0.6*idle + 0.2", "--log"), "could give `drift %` or its logarithm"),
        (("--start", "min(idle, 2)"), "cannot start from min"),
        (("--score", "`h/b` = idle"), "gives h/b"),
        (("--score", ""), "The formula"),
        (("--refit", "idle", "--decreasing", "idle"), "--decreasing shapes a search"),
        (("--refit", "idle", "--test-share", "nan"), "share of test rows"),
    ],
)
def test_a_typed_formula_that_would_mislead_is_refused(quakefit, table, options, message):
    result = quakefit("formula", "t.csv", "--target", "drift %", *options)
    assert result.exit_code == 2 and message in result.stderr


def test_refitting_keeps_a_pole_clear_of_the_rows(quakefit, table):
    table.assign(y=np.log(3.001 - table.idle) + 50 * (table.idle < 2.99)).to_csv("t.csv")
    options = "--refit", "ln(4 - idle)", "--test-share", 0, "-o", "m.json"
    assert quakefit("formula", "t.csv", "--target", "y", *options).exit_code == 0
    formula, idle = qf.load_model("m.json"), np.linspace(0.5, 3.5, 3001)
    warned = formula.outside({"IDLE": idle})["idle"]
    assert np.isfinite(formula.predict({"IDLE": idle}))[~warned].all()


def test_names_may_be_in_another_case(quakefit, table):
    table.assign(Recording=table.index % 20).to_csv("t.csv", index=False)
    result = quakefit("formula", "t.csv", "--target", "drift %", "--require", "IDLE", *QUICK)
    assert "each Recording are held out together" in result.stderr and "idle" in result.stdout
