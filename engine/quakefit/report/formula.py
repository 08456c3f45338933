"""A campaign's formula on the page: the equation, and then its evidence."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree, number_text, tree_text
from quakefit.formulas.expression.typesetting import latex, mathml_name, mathml_terms
from quakefit.formulas.wording import front_table, score_lines, unit_lines
from quakefit.report.blocks import Block, Equation, Listing, Plot, Stored, Symbol, Verbatim
from quakefit.report.drawing import BLUE, GREY, ORANGE, logarithmic, new_axes
from quakefit.report.ratios import ratio_figure
from quakefit.store.table import fitting_table

PLACE = 10
_OTHERS = {
    "formula-paper.json": "From the best-ranked usual measures",
    "formula-oscillator.json": "From the equivalent oscillator",
}
_MOST_POINTS = 20_000
_STEEP = 0.8  # of the chosen formula's gain over the mean, where region 1 ends
_SIGNS = {"add": "+", "add3": "+", "sub": "−", "mul": "×", "mul3": "×", "div": "÷", "square": "x²"}
_SIGNS |= {"sqrt": "√", "sqrt_abs": "√|x|", "ln_abs": "ln|x|"}
_ROW = 80  # characters across a row of gene trees


def answer(stored: Stored) -> Iterator[Block]:
    return FormulaPages(stored).answer()


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    return {"The formula": FormulaPages(stored).evidence()}


class FormulaPages:
    def __init__(self, stored: Stored) -> None:
        self._stored, self._formula = stored, _read(stored.folder / stored.files["formula"])
        self._evidence = self._formula.evidence

    def answer(self) -> Iterator[Block]:
        formula, evidence, test = self._formula, self._evidence, self._evidence["test"]
        formulas = {"From response spectra": formula}
        if "compared" in self._stored.summary["formula"]:
            formulas |= {
                title: _read(self._stored.folder / file) for file, title in _OTHERS.items()
            }
            yield "From response spectra alone:"
        yield Equation(mathml_terms(formula))
        text = f"On {len(evidence['test_recordings'])} recordings that the search never saw"
        if test["r2"] is None:
            yield f"{text}, it has no finite value in some cases. Do not use it."
        else:
            text += (
                f", R² is {test['r2']:.2f} and the RMSE is {test['rmse']:.3f}. 95% of new cases "
                f"should lie within a factor of {np.exp(1.96 * formula.scatter):.2f}."
            )
            few = len(evidence["test_recordings"]) < 3
            yield f"{text} That is too few recordings to judge by." if few else text
        for title, other in list(formulas.items())[1:]:
            yield from (f"{title}:", Equation(mathml_terms(other)))
        if len(formulas) > 1:
            rows = [{"formula": title} | _figures(each) for title, each in formulas.items()]
            caption = "Held-out scores, beside those of a power law in the same inputs."
            yield Listing(caption, pd.DataFrame(rows), "formulas")
        yield self._symbols(list(formulas.values()))

    def _symbols(self, formulas: list[Formula]) -> Listing:
        rows = {}
        for formula in formulas:
            symbols, meanings, units = (
                formula.evidence.get(k, {}) for k in ("symbols", "meanings", "units")
            )
            ranges = {formula.quantity: (None, None)} if formula.quantity in meanings else {}
            for name, ends in (ranges | dict(formula.ranges)).items():
                rows[name] = symbols.get(name), meanings[name], units.get(name), *ends, name
        caption = f"It gives {self._evidence['units'][self._formula.target]}, within these ranges"
        if lost := self._stored.summary["collapsed"] + self._stored.summary["failed"]:
            caption += (
                f", for a structure that survives: {lost:,} collapsed or failed cases are left out"
            )
        header = ["symbol", "meaning", "unit", "from", "to", "column"]
        table = pd.DataFrame(rows.values(), columns=header)
        table["symbol"] = [s and Symbol(mathml_name(n, {n: s})) for n, (s, *_) in rows.items()]
        return Listing(f"{caption}.", table.dropna(axis=1, how="all"))

    def evidence(self) -> Iterator[Block]:
        content = self._formula.to_dict()
        yield Verbatim("\n".join([*score_lines(content), *unit_lines(content)]))
        yield from self._fit()
        header, rows = front_table(self._formula)
        members = pd.DataFrame(rows, columns=header)
        yield self._front(members)
        yield Listing("Every formula of the front", members, folded=True)
        if self._formula.genes:
            yield self._trees()
        weights = pd.DataFrame(self._evidence["weights"])
        yield Listing("The weights, with 95% intervals that allow for shared recordings.", weights)
        yield Verbatim(f"{self._formula.text()}\n\n{latex(self._formula)}", "As text and as LaTeX")

    def _fit(self) -> Iterator[Block]:
        formula, target = self._formula, self._stored.settings("formula")["fit"]["target"]
        table = fitting_table(self._stored.results, target, list(formula.inputs))
        caption = f" {_MOST_POINTS:,} cases are drawn." if len(table) > _MOST_POINTS else ""
        table = table.sample(min(len(table), _MOST_POINTS), random_state=0).sort_index()
        table["held_out"] = table["recording"].isin(self._evidence["test_recordings"])
        table["predicted"] = formula.predict(table)
        table["residual"] = table[formula.target] - table["predicted"]
        table = table[abs(table["predicted"]) < 100]
        name = formula.target.removeprefix("ln_")
        figure, axes = new_axes(f"Computed {name}", "Predicted", 5.0)
        ends = np.exp(table[formula.target].agg(["min", "max"]))
        axes.plot(ends, ends, color="black", linewidth=1, zorder=3)
        _points(axes, np.exp(table[formula.target]), np.exp(table["predicted"]), table["held_out"])
        logarithmic(axes.xaxis)
        logarithmic(axes.yaxis)
        axes.legend(markerscale=3)
        yield Plot("predicted", f"Predicted against computed (Fig. 10).{caption}", figure, table)

        across = ["predicted", *formula.inputs]
        table["ratio"] = np.exp(table["residual"])
        columns = {column: table[column].to_numpy() for column in across}
        held = table["held_out"].to_numpy()
        figure = ratio_figure(table["ratio"].to_numpy(), columns, "Computed / predicted", held)
        caption = (
            "Computed over predicted, against the prediction and each input. Held-out cases are "
            "orange, and the dashed line is the 5% fractile."
        )
        yield Plot("residuals", caption, figure, table[[*across, "residual", "ratio", "held_out"]])

    def _front(self, members: pd.DataFrame) -> Plot:
        front = members.sort_values(["complexity", "validation_rmse"])
        front = front[front["validation_rmse"] == front["validation_rmse"].cummin()].copy()
        chosen, error = self._formula.complexity, self._evidence["validation"]["rmse"]
        errors = front["validation_rmse"]
        gained = errors.iloc[0] - errors >= _STEEP * (errors.iloc[0] - error)
        steep = min(front["complexity"][gained].min(), chosen) if gained.any() else chosen
        front["region"] = 1 + (front["complexity"] > steep) * 1 + (front["complexity"] > chosen)
        figure, axes = new_axes("Expressional complexity", "RMSE")
        axes.step(front["complexity"], errors, ".-", where="post", label="Validation")
        axes.plot(front["complexity"], front["test_rmse"], "x", color=GREY, label="Held out")
        axes.plot(chosen, error, "*", color=ORANGE, markersize=15, label="Chosen")
        edges = 0, steep, chosen, max(front["complexity"].max(), chosen) + 1
        axes.set_xscale("function", functions=(np.arcsinh, np.sinh))
        axes.set_xticks(
            [t for t in (0, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000) if t <= edges[-1]]
        )
        axes.set(
            xlim=(0, edges[-1]), ylim=(None, min(axes.get_ylim()[1], 1.15 * errors.iloc[0]) or 1)
        )
        for region, (start, end) in enumerate(pairwise(edges), 1):
            if start < end:
                axes.axvspan(start, end, color=BLUE, alpha=0.08 * (region == 2), lw=0)
                middle = np.sinh(np.arcsinh([start, end]).mean())
                axes.text(
                    middle,
                    1.01,
                    f"Region {region}",
                    ha="center",
                    transform=axes.get_xaxis_transform(),
                )
        axes.legend()
        caption = (
            f"The Pareto front (Fig. 8). Region 1 brings {_STEEP:.0%} of the gain, in region 2 "
            "complexity still pays, and in region 3 it hardly does."
        )
        return Plot("front", caption, figure, front)

    def _trees(self) -> Plot:
        nodes: list[tuple[str, float, float, Any]] = []
        left = top = bottom = 0.0
        for weight, tree in self._formula.genes:
            if left and left + _width(tree) > _ROW:
                left, top = 0.0, bottom + 1.3
            _place(tree, left, top + 0.8, nodes)
            nodes.append((f"{number_text(weight)} ×", nodes[-1][1], top, ()))
            left, bottom = left + _width(tree) + 2, max(node[2] for node in nodes)
        right = max(_ROW, *(_width(gene.tree) for gene in self._formula.genes))
        figure = Figure(figsize=(6.8 * right / _ROW, 0.42 * (bottom + 1.2)))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, right + 1), ylim=(bottom + 0.6, -0.6))
        axes.axis("off")
        for label, x, y, children in nodes:
            for child in children or ():
                axes.plot([x, child], [y, y + 1], color=GREY, linewidth=1)
            box = {"boxstyle": "round", "fc": "#dcecf6" if children else "#fdeadb", "ec": "none"}
            axes.text(x, y, label, ha="center", va="center", bbox=None if children == () else box)
        genes = pd.DataFrame(
            [(w, tree_text(t)) for w, t in self._formula.genes], columns=["weight", "gene"]
        )
        return Plot("genes", "The genes, each under its weight (Fig. 9).", figure, genes)


def _read(file: Path) -> Formula:
    return Formula.from_dict(json.loads(file.read_bytes()))


def _figures(formula: Formula) -> dict[str, Any]:
    test, law = formula.evidence["test"], formula.evidence["power_law"]["test"]
    return {
        "terms": len(formula.genes),
        "RMSE": test["rmse"],
        "R²": test["r2"],
        "power law's RMSE": law["rmse"],
    }


def _points(axes: Any, x: pd.Series, y: pd.Series, held_out: pd.Series) -> None:
    look = {
        "markersize": 3 if len(x) > 1000 else 6,
        "markeredgewidth": 0,
        "rasterized": len(x) > 1000,
    }
    for label, rows, colour in (("Training", ~held_out, BLUE), ("Held out", held_out, ORANGE)):
        axes.plot(x[rows], y[rows], ".", color=colour, alpha=0.5, label=label, **look)


def _label(tree: Tree) -> str:
    if isinstance(tree, Call):
        return _SIGNS.get(tree.operator, tree.operator)
    return tree if isinstance(tree, str) else number_text(tree)


def _width(tree: Tree) -> float:
    below = sum(map(_width, tree.arguments)) if isinstance(tree, Call) else 0
    return max(below, len(_label(tree)) + 2, 7)


def _place(tree: Tree, left: float, depth: float, nodes: list[Any]) -> float:
    """Adds each node after its children, with their places. Gives its own."""
    children = []
    for argument in tree.arguments if isinstance(tree, Call) else ():
        children.append(_place(argument, left, depth + 1, nodes))
        left += _width(argument)
    x = float(np.mean(children)) if children else left + _width(tree) / 2
    nodes.append((_label(tree), x, depth, children))
    return x
