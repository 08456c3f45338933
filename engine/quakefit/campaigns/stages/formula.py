"""The formula stage: the searches, and the evidence for the formulas that they chose."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_json
from quakefit.base.names import counted, find_name
from quakefit.base.seeds import derive_seed
from quakefit.base.toml_files import Several
from quakefit.base.units import table_unit
from quakefit.campaigns.config.job_file import blamed_on
from quakefit.campaigns.stages import capacity
from quakefit.campaigns.stages.fitting import held_out_recordings, measure_columns, split_cases
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.formulas.evidence import with_units
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import inputs_of
from quakefit.formulas.sample import Sample, checked_sample
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula
from quakefit.formulas.wording import evidence_lines
from quakefit.mechanics.analysis import COLLAPSED, FAILED
from quakefit.motions.measures import MEASURES
from quakefit.store.table import input_columns
from quakefit.store.variables import CAPACITY_MEASURES, Variable, capacity_variables

CHECKPOINT = ".formula.quakefit-checkpoint"
_NAMING = ("require", "increasing", "decreasing")
_VANISHING = ("drift", "floor_acceleration", "base_shear")  # PT force, for one, does not vanish
_SYMBOLS = {
    **{"peak_roof_drift": "θ", "peak_storey_drift": "θ_max", "peak_floor_acceleration": "PFA"},
    **{"aspect": "h/b", "height": "h", "bay": "b", "fy": "F_y", "friction": "μ", "period": "T"},
    **{"storeys": "n", "pt_area": "A_PT", "prestress": "P_0", "response_modification": "R"},
    **{key: measure.label for key, measure in MEASURES.items()},
    **{"sa_t": "S_a(T)", "sa_2t": "S_a(2T)", "sv": "S_v", "sd": "S_d", "ia": "I_a", "iv": "I_v"},
    **{"ic": "I_c", "band_sa": "S_a,band", "sd_capacity": "θ_cs", "sd_oscillator": "θ_osc"},
}


class FormulaTable(StudySettings):
    features: Several[str] | None = None
    physical: bool | None = Field(
        default=None, description="by default, unless the paper's protocol"
    )
    search_rows: int = Field(default=5000, ge=100)

    @property
    def named(self) -> list[str]:
        """The texts in which it names inputs."""
        texts = (getattr(self, key) or () for key in ("features", *_NAMING, "start"))
        return [text for listed in texts for text in listed]


class Search(NamedTuple):
    """One of the formulas that the stage gives."""

    file: str
    title: str
    measures: Sequence[str] | None  # by default, the ranking's best
    most_terms: int | None = None


# With the capacity stage there are three. The first leads, since a spectrum is all that it needs.
SEARCHES = {
    "spectra": Search(
        "formula.json",
        "From response spectra",
        ("sd_capacity_scaled", "band_sa_scaled", "sa_t_scaled"),
        6,
    ),
    "paper": Search("formula-paper.json", "From the best-ranked usual measures", None),
    "oscillator": Search(
        "formula-oscillator.json",
        "From the equivalent oscillator",
        ("sd_oscillator_scaled", "sd_capacity_scaled"),
        4,
    ),
}


def declared_inputs(study: ResponseHistoryStudy) -> dict[str, tuple[str, Variable]]:
    """Each column that a formula may use, with its variable's name and declaration."""
    variables = study.variables | (
        capacity_variables() if capacity.STAGE.requested(study.job) else {}
    )
    return {column: (name, variables[name]) for column, name in input_columns(variables).items()}


def with_columns(study: ResponseHistoryStudy, settings: FormulaTable) -> FormulaTable:
    """The settings, with each name spelt as its column is."""
    inputs = declared_inputs(study)

    def column(key: str, name: str) -> str:
        if (found := find_name(name, inputs)) is None:
            raise InputError(
                f"{study.job.name}: formula.{key}: {name!r} is not known. "
                f"Choose from {', '.join(inputs)}."
            )
        return found

    given = {key: names for key in ("features", *_NAMING) if (names := getattr(settings, key))}
    spelt: dict[str, Any] = {
        k: type(names)(column(k, n) for n in names) for k, names in given.items()
    }
    if settings.intensities:
        spelt["intensities"] = {
            column("intensities", n): p for n, p in settings.intensities.items()
        }
    return settings.model_copy(update=spelt)


def _started_from(study: ResponseHistoryStudy, settings: FormulaTable) -> list[str]:
    """The inputs of the formulas that the search starts from."""
    inputs = declared_inputs(study)
    genes = [gene for text in settings.start for gene in parse_formula(text, inputs).genes]
    return sorted(set().union(*(inputs_of(gene.tree) for gene in genes)))


def formula_samples(
    study: ResponseHistoryStudy, settings: FormulaTable, top: Sequence[str] | None, folder: Path
) -> tuple[Sample, Sample, str, dict[str, list[str]]]:
    """The training rows, the test rows, the target's name, and the recordings of each part."""
    settings = with_columns(study, settings)
    designs = input_columns({name: study.variables[name] for name in study.structures.features})
    named = [name for key in (*_NAMING, "intensities") for name in getattr(settings, key)]
    named += _started_from(study, settings)
    columns = settings.features or [*(top or measure_columns()), *designs]
    columns = list(dict.fromkeys([*columns, *named]))
    train, test, target = split_cases(study, folder, columns)
    if test.empty:
        raise QuakefitError("No case of the test fold finished, so no formula can be scored.")
    kept = [c for c in columns if train[c].nunique() > 1 or c in named] or columns
    rows = pd.concat([train, test])
    whole = checked_sample(rows[kept], rows[target], rows["recording"])
    held, parts = rows.index.isin(test.index), {"train": train, "test": test}
    recordings = {
        f"{key}_recordings": sorted(set(part["recording"])) for key, part in parts.items()
    }
    return whole.rows(~held), whole.rows(held), target, recordings


def top_measures(context: Context) -> Sequence[str] | None:
    return context.outcomes.get("rank", {}).get("top")


def _physical(study: ResponseHistoryStudy, settings: FormulaTable, sample: Sample) -> FormulaTable:
    """The settings, with how each measure grows when a record is scaled up."""
    if not (settings.protocol == "groups" if settings.physical is None else settings.physical):
        return settings
    powers = {key: measure.power for key, measure in MEASURES.items()}
    powers |= dict.fromkeys((*CAPACITY_MEASURES, "scale_factor", "level"), 1)
    inputs = declared_inputs(study)
    keys = {column: inputs[column][0].removesuffix("_scaled") for column in sample.columns}
    changes: dict[str, Any] = {
        "intensities": {c: powers[key] for c, key in keys.items() if key in powers}
        | settings.intensities
    }
    if "vanishing" not in settings.model_fields_set:
        changes["vanishing"] = any(word in study.job.fit.target for word in _VANISHING)
    return settings.model_copy(update=changes)


def _described(study: ResponseHistoryStudy, formula: Formula, context: Context) -> dict[str, Any]:
    """Its content, with the meaning, symbol and unit of each name."""
    declared, target = declared_inputs(study), study.job.fit.target
    named = {column: declared[column] for column in formula.inputs}
    units = {
        c: table_unit(variable.units) for c, (_, variable) in named.items() if variable.units != "1"
    }
    response = study.variables[target].units
    units[formula.target] = f"ln({'ratio' if response == '1' else table_unit(response)})"
    named[formula.quantity] = target, study.variables[target]
    learned = (
        capacity.meanings(context.outcomes["capacity"]) if "capacity" in context.outcomes else {}
    )
    symbols = {c: _SYMBOLS.get(name.removesuffix("_scaled")) for c, (name, _) in named.items()}
    listed = list(symbols.values())
    return with_units(formula, units).to_dict() | {
        "meanings": {c: learned.get(c, variable.description) for c, (_, variable) in named.items()},
        # A raw measure and its scaled form cannot share a symbol.
        "symbols": {
            c: symbol for c, symbol in symbols.items() if symbol and listed.count(symbol) == 1
        },
    }


def _searches(
    settings: FormulaTable, context: Context
) -> Iterator[tuple[str, Search, FormulaTable]]:
    """The leading one last. Inputs that the job names are for that one alone."""
    if settings.features or "capacity" not in context.outcomes:
        yield "", Search(SEARCHES["spectra"].file, "", None), settings
        return
    for key, search in reversed(SEARCHES.items()):
        changes: dict[str, Any] = {} if key == "spectra" else dict.fromkeys((*_NAMING, "start"), ())
        if search.most_terms and "max_genes" not in settings.model_fields_set:
            changes["max_genes"] = search.most_terms
        yield key, search, settings.model_copy(update=changes)


class FormulaStage(Stage[ResponseHistoryStudy, FormulaTable]):
    name = "formula"
    table = FormulaTable
    files = tuple(search.file for search in SEARCHES.values())
    needs = ("capacity", "rank")
    shared = ("seed", "fit")

    def check(self, study: ResponseHistoryStudy, settings: FormulaTable) -> None:
        held_out_recordings(study)
        with_columns(study, settings)
        with blamed_on(study.job, "formula.start"):
            _started_from(study, settings)

    def run(self, study: ResponseHistoryStudy, settings: FormulaTable, context: Context) -> Outcome:
        searches = list(_searches(with_columns(study, settings), context))
        seed, checkpoint = derive_seed(study.job.seed, "formula"), context.folder / CHECKPOINT
        compared = {}
        with context.workers.stage(self.name, len(searches) * settings.generations) as running:
            for key, search, asked in searches:
                measures = search.measures or top_measures(context)
                train, test, target, recordings = formula_samples(
                    study, asked, measures, context.folder
                )
                asked = _physical(study, asked, train)
                found = found_formula(train, test, asked, seed, target, *running, checkpoint)
                content = _described(study, found, context) | recordings
                write_json(context.folder / search.file, content)
                compared[key] = {name: content[name] for name in ("text", "test")}
        checkpoint.unlink(missing_ok=True)
        outcome = {key: value for key, value in content.items() if key not in ("front", "genes")}
        return outcome | ({"compared": compared} if len(compared) > 1 else {})

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = evidence_lines(outcome)
        for key, search in SEARCHES.items() if "compared" in outcome else ():
            formula = outcome["compared"][key]
            error = formula["test"]["rmse"]
            figure = "no finite error" if error is None else f"a held-out RMSE of {error:.3f}"
            lines += [f"{search.title}, with {figure} ({search.file}):", f"  {formula['text']}"]
        if left_out := summary[COLLAPSED] + summary[FAILED]:
            lines.append(
                f"The fit leaves out {counted(left_out, 'case')} that collapsed or failed "
                f"({left_out / summary['cases']:.2%}), so it holds only where a structure survives."
            )
        return lines


STAGE = FormulaStage()
