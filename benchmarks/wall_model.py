"""The wall model against measured tests, and the cost and outcome of the paper's 182 walls.

python benchmarks/wall_model.py DATA [--seed 0]

DATA is a folder with the histories in curves/, and with specimens.csv, backbones.csv and peaks.csv.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.studies.loading import load_study
from quakefit.walls.curve import curve_error
from quakefit.walls.database import base_walls
from quakefit.walls.envelope import envelope
from quakefit.walls.simulation import Protocol, cycle_wall
from quakefit.walls.wall import wall_from_columns

TESTS = ("Thomsen_RW1", "Thomsen_RW2", "Dazio_WSH2", "Dazio_WSH3", "Dazio_WSH6")


def amplitudes(disp: np.ndarray) -> list[float]:
    """The size of each reversal, or of the last point, that goes 5% beyond any before it."""
    turns = np.flatnonzero(np.diff(np.diff(disp) > 0)) + 1
    found: list[float] = []
    for size in abs(disp[[*turns, -1]]).tolist():
        if not found or size > 1.05 * found[-1]:
            found.append(size)
        found[-1] = max(found[-1], size)
    return found


def against_histories(data: Path) -> pd.DataFrame:
    rows = []
    for test in TESTS:
        wall = base_walls()[test.split("_")[1]]
        disp, force = pd.read_csv(data / "curves" / f"{test}.csv").to_numpy().T * [[1e-3], [1e3]]
        drifts = tuple(size / wall.drift_height for size in amplitudes(disp))
        tested = envelope(*cycle_wall(wall, Protocol(drifts, cycles=2))[1:3])
        to_failure = envelope(*cycle_wall(wall, Protocol())[1:3])
        for side, model, spent, measured in zip(
            "+-", tested, to_failure, envelope(disp, force), strict=True
        ):
            measured = measured.to_ultimate()
            rows.append(
                {
                    "wall": f"{wall.name} {side}",
                    "measured kN": measured.peak / 1e3,
                    "model kN": model.peak / 1e3,
                    "peak error %": 100 * (model.peak / measured.peak - 1),
                    "curve error %": 100 * curve_error(model.to_ultimate(), measured),
                    "uncut %": 100 * curve_error(model, measured),
                    "measured ultimate mm": 1e3 * measured.end,
                    "model ultimate mm": 1e3 * spent.to_ultimate().end,
                }
            )
    return pd.DataFrame(rows).set_index("wall")


def against_backbones(data: Path) -> pd.DataFrame:
    backbones, rows = pd.read_csv(data / "backbones.csv").groupby("id"), []
    for specimen in pd.read_csv(data / "specimens.csv").to_dict("records"):
        history = cycle_wall(wall_from_columns(str(specimen["id"]), specimen), Protocol())
        points = backbones.get_group(specimen["id"])
        measured = envelope(points.disp_mm / 1e3, points.force_kN * 1e3).positive.to_ultimate()
        model = envelope(history.disp, history.force).positive.to_ultimate()
        rows.append(
            {
                "shear span": "2 or more" if specimen["shear_span_ratio"] >= 2 else "under 2",
                "finished": history.status == "finished",
                "peak error %": 100 * abs(model.peak / measured.peak - 1),
                "curve error %": 100 * curve_error(model, measured),
                "ultimate error %": 100 * abs(model.end / measured.end - 1),
            }
        )
    groups = pd.DataFrame(rows).groupby("shear span")
    return groups.median().assign(finished=groups.finished.sum(), walls=groups.size())


def against_peaks(data: Path, each: int = 12) -> pd.DataFrame:
    """A sample of each shape, squat and slender."""
    walls = pd.read_csv(data / "peaks.csv")
    walls["span"] = np.where(walls.shear_span_ratio < 1.5, "squat", "slender")
    walls = walls.groupby(["section_shape", "span"]).sample(each, random_state=1)
    histories = [
        cycle_wall(wall_from_columns(r["id"], r), Protocol()) for r in walls.to_dict("records")
    ]
    bias = 100 * (
        np.array([abs(h.force).max() for h in histories]) / 1e3 / walls.measured_peak_kN - 1
    )
    table = pd.DataFrame({"peak bias %": bias, "peak error %": bias.abs()})
    return table.groupby([walls.section_shape, walls.span]).median()


def database(seed: int) -> None:
    walls = load_study(template_path("walls"), seed).walls[:182]
    start = sum(os.times()[:4])
    histories = [cycle_wall(wall, Protocol()) for wall in walls]
    print(f"{len(walls)} walls in {sum(os.times()[:4]) - start:.0f} CPU seconds, with children;")
    print(f"at most {max(len(history.disp) for history in histories)} points in a history")
    endings = Counter((h.status, h.message.split(" at a drift")[0]) for h in histories)
    for (status, message), count in endings.most_common():
        print(f"{count:5} {status}: {message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(against_histories(arguments.data).round(1).to_string(), end="\n\n")
    print("Medians over other tested walls")
    print(against_backbones(arguments.data).round(1).to_string(), end="\n\n")
    print(against_peaks(arguments.data).round(1).to_string(), end="\n\n")
    database(arguments.seed)


if __name__ == "__main__":
    main()
