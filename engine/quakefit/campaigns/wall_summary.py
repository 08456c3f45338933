"""What a wall campaign found, as text."""

from typing import Any

from quakefit.walls.capacity.prediction import score_lines, tested_text


def curves_lines(curves: dict[str, Any]) -> list[str]:
    lines = [tested_text(curves), *score_lines(curves["held_out"], curves["level"])]
    if curves["examples"]:
        lines.append("The test walls furthest from the training walls, and nearest:")
        lines.append(f"  {'wall':14}{'D_M':>7}{'Eq. 11':>9}{'curve error':>13}")
        row = "  {id:14}{distance:7.1f}{mae:9.1%}{curve_error:13.1%}"
        lines += [row.format(**each) for each in curves["examples"]]
    return lines


def experiment_lines(experiments: dict[str, Any]) -> list[str]:
    row = "  {experiment:14}{variant:14}{distance:7.1f}{mae_avg:9.1%}{curve_error:13.1%}"
    return [
        f"Experiments, as medians over {experiments['repeats']} splits:",
        f"  {'experiment':14}{'variant':14}{'D_M':>7}{'Eq. 11':>9}{'curve error':>13}",
        *(row.format(**each) for each in experiments["medians"]),
    ]
