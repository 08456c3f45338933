"""Damaged files give a result or a message: never a traceback, and never a hang."""

import random
import re

import pytest

from quakefit.base.errors import InputError
from quakefit.base.tables.reading import read_table
from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.studies.loading import load_study
from quakefit.cluster.profiles import load_profile
from support.jobs import ANALYSIS, FITS, RECORDS, write_job
from trees.clus.test_clus import FIRE, SETTINGS, TRAIN, arff

JUNK = ["", "0", "-1", "1e999", "nan", "inf", "99999999999999999999", "true", "[]", "{}", '""', "?"]
JUNK += [
    '"x"',
    '"-3 m"',
    '"1e300 kN"',
    '"0 s"',
    "[[1]]",
    "{ from = 1 }",
    "{ each = [] }",
    "é",
    "\n",
]
JUNK += ['"$x"', "1979-05-27", "{ each = 1 }", ",", "1e-320", '"1e-300 t"']


def damaged(text, count):
    draws, tokens = random.Random(0), list(re.finditer(r'"[^"\n]*"|[\w.]+|[^\s\w]', text))
    for _ in range(count):
        token, other = draws.choice(tokens), draws.choice(tokens)[0]
        new = draws.choice([*JUNK, other, other])
        yield text[: token.start()] + new + text[token.end() :] * (draws.random() > 0.03)


def survives(read, file, text, count):
    refused = 0
    for own in damaged(re.sub(r"#.*", "", text), count):
        file.write_text(own, "utf-8")
        try:
            read(file)
        except InputError:
            refused += 1
        except Exception as error:
            raise AssertionError(own) from error
    assert 0 < refused < count


@pytest.mark.parametrize("template", ["quick", "sdof", "stripes", "ida"])
def test_job_files(template, tmp_path):
    structures = template_path(template).read_text("utf-8").partition("[[records]]")[0]
    text = (
        structures.replace("64", "2") + RECORDS + ANALYSIS + FITS + "[fragility]\nlimits.a = 0.01"
    )
    survives(load_study, write_job(tmp_path, motions=4, seconds=0.3), text, 500)


def test_profiles(tmp_path):
    survives(load_profile, tmp_path / "slurm.toml", template_path("slurm").read_text(), 500)


@pytest.mark.parametrize("name", ["table.csv", "table.arff"])
def test_tables(name, tmp_path):
    def read(file):
        table = read_table(file)
        return [table.numbers(own) for own in table.columns if table.is_numeric(own)]

    text = arff(TRAIN[0][:3], TRAIN[1][:3]) if "arff" in name else "Title\n\na;b\n1,5;x\n2;y\n3;z\n"
    survives(read, tmp_path / name, text, 1000)


def test_clus_settings(quakefit, tmp_path):
    def read(file):
        if (result := quakefit("clus", "-rules", file)).exit_code:
            raise InputError(result.stderr)

    for name in ("train", "test"):
        (tmp_path / f"{name}.arff").write_text(arff(TRAIN[0][:20], TRAIN[1][:20]))
    survives(read, tmp_path / "run.s", SETTINGS + FIRE, 400)
