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
_VERDICTS = {
    "better": "better",
    "level": "level with it, within two standard errors",
    "worse": "worse",
}
_MOST_FORMS = 8


def evidence_lines(content: Mapping[str, Any]) -> list[str]:
    """From `Formula.to_dict`."""
    units, meanings = content.get("units", {}), content.get("meanings", {})
    lines = [f"Formula, of complexity {content['complexity']}:", f"  {content['text']}"]
    if content["inputs"]:
        lines.append("It holds for:")
    for each in content["inputs"]:
        name, unit = each["name"], f" {units[each['name']]}" if each["name"] in units else ""
        meaning = f" ({meanings[name]})" if meanings.get(name, name) != name else ""
        lines.append(f"  {name}{meaning} from {each['min']:.4g} to {each['max']:.4g}{unit}")
    if content["target"] in units:
        lines.append(f"  and gives {content['target']} in {units[content['target']]}")
    lines += [*unit_lines(content), *score_lines(content)]
    if weights := content.get("weights"):
        lines.append(f"Weights of {content.get('weights_of', 'the terms')}, with 95% intervals:")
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


def unit_lines(content: Mapping[str, Any]) -> list[str]:
    if (phrases := content.get("constants_with_units")) is None:
        return []
    if not phrases:
        return ["It is dimensionally consistent: no constant carries a unit."]
    return [f"It holds only in those units: {'; '.join(phrases)}."]


def score_lines(content: Mapping[str, Any]) -> list[str]:
    lines, crossed = [], content.get("cross_validation")
    for part, label in _PARTS.items():
        if (scores := content.get(part)) and not (part == "test" and _is_crossed(content)):
            groups, extent = content.get(f"{part}_recordings"), counted(scores["rows"], "row")
            if groups:
                extent += f" from {len(groups)} recordings"
            if 0 < len(groups or ()) < 3 or scores["rows"] < 10:
                extent += ", too few to judge by"
            lines.append(f"{label}: {_figures(scores)} ({extent})")
    law = content.get("power_law", {})
    if crossed:
        extent = f"{counted(crossed['rows'], 'row')}, in {crossed['folds']} folds"
        extent += " of the whole search" if "search" in content else ""
        if "train" in content:
            label = "Held out" if _is_crossed(content) else "Cross-validated"
            lines.append(f"{label}: {_figures(crossed)} ({extent})")
        lines.append(
            f"A power law, cross-validated: {_figures(crossed['power_law'])}. The formula is "
            f"{_VERDICTS[crossed['verdict']]}."
        )
    elif law:
        part = "test" if "test" in law else "train"
        lines.append(f"A power law ({_PARTS[part].lower()}): {_figures(law[part])}")
    if ratios := content.get("tested_over_predicted"):
        text = "Tested over predicted: mean {mean:.3f}, CoV {cov:.3f}, 5% fractile {fractile_5:.3f}"
        lines.append(text.format(**ratios))
    if criteria := content.get("criteria"):
        failed = ", ".join(criteria["failed"])
        where = "External validation" if "test" in content else "With no test rows, validation"
        lines.append(f"{where}: {f'fails {failed}' if failed else 'passes every criterion'}.")
    if scatter := content.get("scatter"):
        text = f"Scatter of held-out rows: {scatter['total']:.3g}"
        if "within" in scatter:
            text += ": {between:.3g} between groups and {within:.3g} within".format(**scatter)
        if parts := [part["rms"] for part in scatter.get("by_prediction", ())]:
            text += f"; from {min(parts):.3g} to {max(parts):.3g} along the predicted range"
        lines.append(f"{text}.")
    return lines


def _is_crossed(content: Mapping[str, Any]) -> bool:
    """Whether the test score is that of the cross-validation, with no rows set aside for it."""
    return (
        "train" in content
        and content["test"].items() <= content.get("cross_validation", {}).items()
    )


def _figures(scores: Mapping[str, Any]) -> str:
    if scores["r2"] is None:
        return "no finite value in some rows"
    return f"R² {scores['r2']:.3f}, RMSE {scores['rmse']:.4g}"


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
