"""The job files and cluster profiles that come with quakefit."""

from pathlib import Path

TEMPLATES = {
    "frames": "jobs/frames.toml",
    "quick": "jobs/quick.toml",
    "comparison": "jobs/comparison.toml",
    **{kind: f"jobs/{kind}.toml" for kind in ("sdof", "stripes", "ida", "collapse", "portfolio")},
    "own-model": "jobs/own_model.toml",
    "own-records": "jobs/own_records.toml",
    "walls": "jobs/walls.toml",
    "own-walls": "jobs/own_walls.toml",
    "script": "jobs/own_client.py",
    **{kind: f"cluster/{kind}.toml" for kind in ("slurm", "pbs", "scheduler")},
}
COMPANIONS = {
    "own-model": ["fibre_frame.py"],
    "collapse": ["moment_frame.tcl", "simulated_hazard.csv"],
    "portfolio": ["buildings.csv"],
}


def template_path(name: str) -> Path:
    package = Path(__file__).parents[2]
    # A wheel holds them inside the package. An editable install reads the checkout's own.
    packaged = package / "templates"
    return (packaged if packaged.is_dir() else package.parents[1]) / TEMPLATES[name]
