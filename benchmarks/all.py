"""Every figure that the docs state. It takes about two hours on two idle cores.

    pip install ".[benchmarks]"
    python benchmarks/all.py FOLDER DATA [PART...]

Each part's output goes to FOLDER/PART.txt. DATA holds the reference data that is not distributed.
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def parts(out: Path, data: Path) -> dict[str, list[list[object]]]:
    """Later parts use the results of the first two."""
    frames, walls, quakefit = out / "demo" / "cold", out / "walls", ("-m", "quakefit")
    database, tested = (walls / "database.csv", walls / "database_curves.csv"), data / "walls"
    columns = data / "columns" / "specimens.csv", data / "columns" / "curves.csv.gz"
    return {
        "demo": [["demo.py", out / "demo", "--repeat"], [*quakefit, "status", frames]],
        "walls": [
            [*quakefit, "demo", "walls", "-o", walls],
            [*quakefit, "curves", "fit", *database, "--group", "id", "-o", out / "walls.json"],
            ["refits.py", walls],
        ],
        "commands": [["commands.py", out / "commands"]],
        "comparison": [
            [*quakefit, "run", HERE.parent / "jobs" / "comparison.toml", "-o", out / "comparison"]
        ],
        "formulas": [
            ["frame_formula.py", frames, data],
            ["formula_tables.py", data],
            ["formula_search.py", data / "tables", frames],
            ["formula_scaling.py"],
        ],
        "campaigns": [["campaigns.py", out / "campaigns"]],
        "solvers": [["solvers.py"], ["physics.py"], ["shear.py"], ["residual.py"]],
        "scripts": [["scripts.py", data / "corpus"]],
        "materials": [["materials.py"]],
        "fragility": [["fragility.py"], ["portfolio.py"]],
        "records": [["spectra.py"], ["records.py"]],
        "trees": [
            ["trees.py"],
            ["classifiers.py", "--walls", tested / "peaks.csv"],
            ["clus_accuracy.py", data / "clus", "--seeds", "200"],
        ],
        "curves": [
            ["wall_model.py", tested],
            ["wall_curves.py", tested],
            ["paper_walls.py"],
            ["curves.py", tested / "specimens.csv", tested / "backbones.csv"],
            ["curves.py", *columns, "--assignments", "3"],
        ],
    }


def main(out: Path, data: Path, chosen: list[str]) -> None:
    out.mkdir(exist_ok=True)
    for name, commands in parts(out, data).items():
        if name in chosen or not chosen:
            print(name, flush=True)
            with (out / f"{name}.txt").open("w") as log:
                for command in commands:
                    subprocess.run(
                        [sys.executable, *map(str, command)], cwd=HERE, stdout=log, check=True
                    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), sys.argv[3:])
