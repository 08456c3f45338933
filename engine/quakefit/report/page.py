"""`report.html`: one file that needs no network, and beside it each figure and its data."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2
import pandas as pd

from quakefit.base.files import write_bytes, write_text
from quakefit.base.names import counted
from quakefit.base.tables.output import table_text
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED
from quakefit.report import blocks
from quakefit.report.blocks import Block, Listing, Plot, Stored, Verbatim
from quakefit.report.drawing import figure_bytes, styled
from quakefit.store.dataset import open_results
from quakefit.store.folder import FIGURES, REPORT, ResultFolder
from quakefit.store.variables import PENDING


def write_report(
    folder: ResultFolder, summary: Mapping[str, Any], files: Mapping[str, str], pdf: bool = False
) -> Path:
    """`files` has the main file of each stage that has run."""
    results = open_results(folder.path)
    stored = Stored(folder.path, results, summary, folder.provenance(), files, folder.figure_data())
    folder.written.check([REPORT])
    folder.drop_report()
    kind = "walls" if "family" in results.coords else "response_history"
    modules = [import_module(f"{__package__}.{name}") for name in (kind, *files)]
    with styled():
        listed = _parts(stored, modules) | {
            "Failed cases": _failures(stored),
            "Provenance": _origin(stored),
        }
        sections = blocks.sections(listed)
        images = _save_files(
            [block for section in sections for block in section.blocks], folder, pdf
        )
    counts = (
        f"{summary[key]:,} {key}" for key in (FINISHED, COLLAPSED, FAILED, PENDING) if summary[key]
    )
    extent = f"{counted(summary['cases'], 'simulated case')}: {', '.join(counts)}."
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": blocks.cell_text, "kind": lambda block: type(block).__name__}
    page = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8")).render(
        title=Path(stored.provenance.get("job_file", "Campaign")).stem,
        extent=extent if summary["cases"] else "",
        warnings=[text for m in modules if hasattr(m, "warnings") for text in m.warnings(stored)],
        unfinished=summary["stages_left"],
        sections=sections,
        images=images,
        figures=FIGURES,
        most_rows=blocks.MOST_ROWS,
    )
    with folder.written.writing(REPORT):
        write_text(folder.path / REPORT, page)
    return folder.path / REPORT


def _parts(stored: Stored, modules: list[ModuleType]) -> dict[str, Iterable[Block]]:
    """The kind of study, and then each stage, has a module here with `sections` and its `PLACE` on
    the page. It may have `warnings`, and an `answer`. The study's is used if no stage has one."""
    study, *stages = modules
    modules = sorted(modules, key=lambda module: module.PLACE)
    answering = [module for module in modules if module in stages and hasattr(module, "answer")]
    parts: dict[str, Iterable[Block]] = {
        "The answer": [block for module in answering or [study] for block in module.answer(stored)]
    }
    for module in modules:
        parts |= module.sections(stored)
    return parts


def _save_files(parts: list[Block], folder: ResultFolder, pdf: bool) -> dict[str, str]:
    """Gives each figure's SVG, in base64."""
    files: dict[str, bytes] = {}
    for part in parts:
        if isinstance(part, Plot):
            files[f"{part.name}.csv"] = table_text(part.data).encode()
            for kind in ("svg", "pdf") if pdf else ("svg",):
                files[f"{part.name}.{kind}"] = figure_bytes(part.figure, kind)
        elif isinstance(part, Listing) and part.name:
            files[f"{part.name}.csv"] = table_text(part.table).encode()
    with folder.written.writing(*(f"{FIGURES}/{name}" for name in files)):
        (folder.path / FIGURES).mkdir(exist_ok=True)
        for name, content in files.items():
            write_bytes(folder.path / FIGURES / name, content)
    return {
        n[:-4]: base64.b64encode(svg).decode() for n, svg in files.items() if n.endswith(".svg")
    }


def _failures(stored: Stored) -> Iterator[Block]:
    rows, columns = (stored.results["status"].to_numpy() == FAILED).nonzero()
    if not len(rows):
        if stored.summary["cases"]:
            yield "No case failed."
        return
    places = {"structure": rows, "record": columns, "message": (rows, columns)}
    table = pd.DataFrame({name: stored.results[name].to_numpy()[at] for name, at in places.items()})
    yield Listing("The command quakefit repeat runs one of these alone.", table, "failed")


def _origin(stored: Stored) -> Iterator[Block]:
    for run in stored.provenance["runs"][-1:]:
        versions = ", ".join(f"{name} {version}" for name, version in run["versions"].items())
        yield f"Last run on {run['started'][:10]}, with {versions}."
    yield Verbatim(
        json.dumps(stored.provenance.get("job"), indent=1, ensure_ascii=False), "The job"
    )
