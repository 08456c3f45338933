"""Public OpenSees scripts in quakefit's OpenSees solver: periods, drifts, CPU and convergence.

    python benchmarks/scripts.py CORPUS [periods] [tcl] [cpu] [stops] [--full] [--opensees PROGRAM]

CORPUS is the folder that corpus.py describes. PROGRAM is OpenSees' Tcl program, such as
conda-forge's. By default, records are cut to their strongest seconds and few are used.
"""

import argparse
import re
import resource
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import corpus
from quakefit.base.units import G
from quakefit.mechanics.analysis import COLLAPSED, FAILED, HISTORY_STEP, Analysis
from quakefit.mechanics.opensees import solver as opensees
from quakefit.motions.record import Record
from quakefit.motions.spectra import response_spectrum
from quakefit.motions.suites import load_suite

WITH_MOTIONS = ("MRF_2Story", "SMF4B", "BRBF", "SAC3", "Example5.1", "SCBF3B")
TIMED = ("MRF_2Story", "PanelZone", "SMF4B", "OpenSAS", "BRBF", "SAC3")


def cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def scaled(record: Record, period: float, share: float, seconds: float | None) -> Record:
    """At a share of the design spectrum of FEMA P695's SDC Dmax, cut to its strongest seconds."""
    acc = record.acc
    if seconds and (count := round(seconds / record.dt)) < len(acc):
        energy = np.cumsum(acc**2)
        start = int((energy[count:] - energy[:-count]).argmax())
        acc = acc[start : start + count]
    target = share * min(1.0, 0.6 / period) * G
    return Record(
        record.name, acc * target / response_spectrum(acc, record.dt, [period])[0], record.dt
    )


def periods(names: list[str], options: argparse.Namespace) -> None:
    print("model: CPU to read; longest period, against the script's own; T1")
    for name in names or corpus.MODELS:
        start, expected = cpu(), corpus.MODELS[name].period
        model = corpus.read(name, options.corpus)
        spent, modes, note = cpu() - start, opensees.modes(model), ""
        longest = modes.periods[0]
        if any("never analyses" in remark for remark in model.remarks):
            unloaded = tuple(command for command in model.commands if command[0] != "analyze")
            longest, note = opensees.periods(replace(model, commands=unloaded))[0], " (no gravity)"
        error = f", {longest / expected - 1:+.3%}" if expected else ""
        print(f"{name}: {spent:.1f} s; {longest:.4f} s{note}{error}; {modes.period:.4f} s")


def tcl(names: list[str], options: argparse.Namespace) -> None:
    print("model: seconds and step; peak storey drift in Tcl and here; largest storey's difference")
    for name in names or WITH_MOTIONS:
        entry, model = corpus.MODELS[name], corpus.read(name, options.corpus)
        with tempfile.TemporaryDirectory() as out:
            script = Path(out, "copy", entry.file)
            shutil.copytree(entry.home(options.corpus), Path(out, "copy"))
            if name == "MRF_2Story":  # its record is missing there, and is SMF4B's
                record = corpus.MODELS["SMF4B"].script(options.corpus).with_name("NR94cnp.txt")
                shutil.copy(record, script.with_name("NR94cnp.tcl"))
            dofs = [axis + 1 for axis in model.directions]
            lists = (" ".join(map(str, tags)) for tags in (model.floors, dofs))
            words = script.name, out, "1000" if options.full else "12", *lists
            command = options.opensees, Path(__file__).parent.absolute() / "drivers/watch.tcl"
            subprocess.run([*command, *words], cwd=script.parent, capture_output=True)
            *series, start = Path(out, "commands.txt").read_text().splitlines()
            records = [ground_motion(line, model.units.length) for line in series]
            (step, *rest), table = map(float, start.split()), np.loadtxt(Path(out, "floors.txt"))
        # Both are sampled at the same instants, so that neither sees more of the motion.
        times = np.arange(1, int(table[-1, 0] / HISTORY_STEP + 1e-6) + 1) * HISTORY_STEP
        sampled = np.transpose([np.interp(times, table[:, 0], column) for column in table.T[1:]])
        end, moved = times[-1], (sampled - rest).reshape(len(times), -1, len(dofs))
        theirs = abs(np.diff(moved, axis=1)).max(axis=(0, 2)) / np.diff(model.levels)
        motion = [Record("own", r.acc[: round(end / r.dt) + 1], r.dt) for r in records]
        tail = max(0.1, end - motion[0].duration)
        ours = opensees.analyse(model, motion, Analysis(1.0, tail, True, step=step))
        by_direction = [h for key, h in ours.histories.items() if key.startswith("storey_drift")]
        drifts = abs(np.array(by_direction)[:, : round(end / HISTORY_STEP) + 1]).max(axis=(0, 1))
        print(
            f"{name}: {end:.1f} s at {step:g} s; {theirs.max():.5f} and {drifts.max():.5f}, "
            f"{drifts.max() / theirs.max() - 1:+.3%}; {abs(drifts / theirs - 1).max():.3%}"
        )


def ground_motion(line: str, length: float) -> Record:
    """From a folder, and the command that OpenSees was given in it."""
    folder, command = line.split("\t", 1)
    given = dict(re.findall(r"-(filePath|dt|factor)\s+([^\s}]+)", command))
    values = np.array(Path(folder, given["filePath"]).read_text().split(), float)
    return Record("own", values * float(given["factor"]) * length, float(given["dt"]))


def timing(names: list[str], options: argparse.Namespace) -> None:
    """Ours is the whole call, with the start of OpenSees. The bare loop's is its steps alone."""
    print("model: cases; CPU for a case here, and in a bare loop; ratio; the loop's settings")
    for name in names or (corpus.MODELS if options.full else TIMED):
        model = corpus.read(name, options.corpus)
        period, small = opensees.modes(model).period, name == "MRF_2Story"
        count, seconds = (16, None) if options.full or small else (2, options.seconds)
        records = [scaled(r, period, 1.0, seconds) for r in load_suite("p695-far")[::2][:count]]
        step = Analysis().newmark_step(model, records[0])
        records = [r for r in records if Analysis().newmark_step(model, r) == step]
        settings = corpus.fastest_settings(model, records[0], step)
        start = cpu()
        responses = opensees.analyse_all(model, records, Analysis(free_vibration=0.1))
        ours = (cpu() - start) / sum(response.end_time for response in responses)
        bare = [
            corpus.bare_run(model, record, step, response.end_time, settings)
            for record, response in zip(records, responses, strict=True)
        ]
        theirs = sum(run.seconds for run in bare) / sum(run.steps * step for run in bare)
        mean = np.mean([response.end_time for response in responses])
        print(
            f"{name}: {len(records)} of {mean:.0f} s; {ours * mean:.2f} and {theirs * mean:.2f} s;",
            f"{ours / theirs:.2f}; {' '.join(settings)}, which stopped in",
            sum(not run.finished for run in bare),
        )


def stops(names: list[str], options: argparse.Namespace) -> None:
    print("model: cases, at design and maximum intensities; collapsed; stopped; largest drift")
    hinged = [name for name, entry in corpus.MODELS.items() if entry.kind == "hinge"]
    slow = () if options.full else ("SMF20CG", "WoodSDA", "OpenSAS_py")
    for name in names or [name for name in hinged if name not in slow]:
        model, suite = corpus.read(name, options.corpus), load_suite("p695-far")
        period = opensees.modes(model).period
        chosen, seconds = (suite, None) if options.full else (suite[::4], 10.0)
        records = [scaled(r, period, share, seconds) for share in (1.0, 1.5) for r in chosen]
        responses = opensees.analyse_all(model, records, Analysis(free_vibration=1.0))
        counts = Counter(response.status for response in responses)
        largest = max(np.max(r.peaks.get("peak_storey_drift", 0.0)) for r in responses)
        print(f"{name}: {len(records)}; {counts[COLLAPSED]}; {counts[FAILED]}; {largest:.3f}")


if __name__ == "__main__":
    parts = {"periods": periods, "tcl": tcl, "cpu": timing, "stops": stops}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--models", nargs="*", default=[])
    parser.add_argument("--seconds", type=float, default=20.0, help="of the timed records")
    parser.add_argument("--opensees", default="OpenSees")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.models, arguments)
