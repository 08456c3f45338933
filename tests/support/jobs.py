"""Small campaigns on short simulated records."""

import tomllib

import numpy as np

from quakefit.campaigns.config.templates import template_path

PAPER_RANGES = {
    family["base"]: {
        key: tuple(np.resize(given, 2).astype(float).tolist())
        for key, given in family.items()
        if key not in ("base", "count")
    }
    for family in tomllib.loads(template_path("walls").read_text())["structures"]["families"][:7]
}
STRUCTURES = """
seed = 3
[structures]
kind = "sccbf"
storeys = [2, 3]
bay = ["15 ft", "20 ft"]
fy = "50 ksi"
friction = 0.3
"""
RECORDS = """
[[records]]
files = "motions/*.txt"
dt = 0.01
units = "g"
scale = [1, 2]
"""
ANALYSIS = """
[analysis]
audit = 0
free_vibration = "1 s"
"""
FITS = """
[rank]
[formula]
islands = 3
population = 40
generations = 12
migration_interval = 4
"""
PLAIN = STRUCTURES + RECORDS + ANALYSIS
SLOW = (PLAIN + FITS).replace("friction = 0.3", "friction = [0.1, 0.15, 0.2, 0.25, 0.3, 0.35]")
SLOW = SLOW.replace('"1 s"', '"200 s"')
WALLS = """
[structures]
kind = "wall"
families = [{ base = "WSH3", count = 8, fc_MPa = [30, 50] }]
[analysis]
drifts = [0.002, 0.006, 0.012]
[curves]
method = "paper"
hold_out = "walls"
trees = 10
refits = 10
"""


def write_motion(path, seed, seconds=2.0):
    """Smoothed noise under an envelope, in g, every 0.01 s."""
    random, count = np.random.default_rng(seed), round(seconds / 0.01)
    noise = np.convolve(random.normal(size=count), np.hanning(15), "same") * np.hanning(count)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, noise / abs(noise).max() * random.uniform(0.1, 0.6), "%.6f")


def write_job(folder, text=PLAIN, motions=6, seconds=2.0):
    folder.mkdir(exist_ok=True)
    for number in range(motions):
        write_motion(folder / "motions" / f"m{number:02}.txt", number, seconds + 0.1 * number)
    (folder / "job.toml").write_text(text, encoding="utf-8")
    return folder / "job.toml"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
