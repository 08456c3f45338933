"""A formula's evidence, as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from quakefit.base.names import counted
from quakefit.formulas.expression.formula import Formula

_PARTS = {
    "train": "Training",
    "validation": "Validation",
    "test_by_row": "Test, by row",
    "test": "Held out",
}
_MOST_FORMS = 8


def evidence_lines(content: Mapping[str, Any]) -> list[str]:
    """From `Formula.to_dict`."""
    units, meanings = content.get("units", {}), content.get("meanings", {})
    lines = [f"Formula, of complexity {content['complexity']}:", f"  {content['text']}"]
    lines += ["It holds for:"] * bool(content["inputs"])
    for each in content["inputs"]:
        name, unit = each["name"], f" {units[each['name']]}" if each["name"] in units else ""
        meaning = f" ({meanings[name]})" if meanings.get(name, name) != name else ""
        lines.append(f"  {name}{meaning} from {each['min']:.4g} to {each['max']:.4g}{unit}")
    if content["target"] in units:
        lines.append(f"  and gives {content['target']} in {units[content['target']]}")
    lines += score_lines(content)
    if weights := content.get("weights"):
        lines.append("Weights, with 95% intervals from resampled groups:")
        row = "  {weight:>12.10g}  {low:10.4g} to {high:<10.4g}  {term}"
        lines += [row.format(**each) for each in weights]
    if again := content.get("recurrence"):
        for kind in ("inputs", "forms"):
            counts = list(again[kind].items())[: _MOST_FORMS if kind == "forms" else None]
            listed = "; ".join(f"{name} {count}" for name, count in counts)
            lines.append(f"Of {again['seeds']} seeds, those with these {kind}: {listed}")
    if search := content.get("search"):
        lines.append(f"The search ran {search['generations']:,} generations.")
    return lines


def score_lines(content: Mapping[str, Any]) -> list[str]:
    lines = []
    for part, label in _PARTS.items():
        if scores := content.get(part):
            groups = content.get(f"{part}_recordings")
            extent = counted(scores["rows"], "row") + (
                f" from {len(groups)} recordings" if groups else ""
            )
            extent += ", too few to judge by" * (0 < len(groups or ()) < 3 or scores["rows"] < 10)
            figures = "no finite value in some rows"
            if scores["r2"] is not None:
                figures = f"R² {scores['r2']:.3f}, RMSE {scores['rmse']:.4g}"
            lines.append(f"{label}: {figures} ({extent})")
    if criteria := content.get("criteria"):
        failed = ", ".join(criteria["failed"])
        where = "External validation" if "test" in content else "With no test rows, validation"
        lines.append(f"{where}: {f'fails {failed}' if failed else 'passes every criterion'}.")
    if scatter := content.get("scatter"):
        parts = ": {between:.3g} between groups and {within:.3g} within" * ("within" in scatter)
        lines.append(f"Scatter in validation and test: {{total:.3g}}{parts}.".format(**scatter))
    return lines


def comparison_lines(methods: Sequence[Mapping[str, Any]]) -> list[str]:
    """Table III, from `comparison.spread`."""

    def cell(figures: Sequence[float | None], form: str) -> str:
        median, low, high = ("none" if each is None else format(each, form) for each in figures)
        return f"{median} ({low} to {high})".ljust(26)

    forms = {"train_r2": ".3f", "test_r2": ".3f", "complexity": ".0f"}
    rows = [f"{m['method']:8}" + "".join(cell(m[n], f) for n, f in forms.items()) for m in methods]
    return [
        "Methods on equal budgets, as the median and range over seeds:",
        f"{'method':8}{'training R²':26}{'held-out R²':26}complexity",
        *map(str.rstrip, rows),
    ]


def front_table(formula: Formula) -> tuple[list[str], list[list[Any]]]:
    """A header, and a row for each member of the Pareto front."""
    front = formula.evidence.get("front", [])
    header = [name for name in (front[0] if front else ["complexity"]) if name != "formula"]
    rows = [[*(member[name] for name in header), member["formula"]["text"]] for member in front]
    return [*header, "formula"], rows
