"""Public OpenSees models, read from a folder of their repositories, and a bare OpenSeesPy loop.

The folder holds a clone of each repository as OWNER+NAME, at the commit in `MODELS`. No file of
theirs is edited. Three are libraries, which a short script in drivers/ calls.
"""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quakefit.mechanics.analysis import Motion, components
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import shaking
from quakefit.mechanics.opensees.domain import TOLERANCE
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.processes import OpenSeesError, Watch, in_child, isolated
from quakefit.mechanics.scripts.reading import read_model

HERE = "{repository}"  # in a variable or a path, the repository's folder
US, KN = ("kip", "in"), ("kN", "m")


class Entry(NamedTuple):
    repository: str  # OWNER/NAME@COMMIT
    file: str
    kind: str  # hinge, fibre or other
    units: tuple[str, str]
    floors: tuple[int, ...]
    period: float | None = None  # T₁ after gravity, from the script in OpenSees, in s
    damping: float | None = None  # for a script that sets none
    variables: Mapping[str, Any] = {}
    paths: Mapping[str, str] = {}

    def home(self, folder: Path) -> Path:
        return folder.absolute() / self.repository.partition("@")[0].replace("/", "+")

    def script(self, folder: Path) -> Path:
        driver = self.file.startswith("drivers/")
        return (Path(__file__).parent if driver else self.home(folder)) / self.file


_GALLERY, _EXAMPLES = "STAIRlab/opensees-gallery@a616210e52", "content/en/examples/"
_SMF, _ELKADY = "amaelkady/OpenSEES_Models_SMF@b5f81449bd", "Models and Tcl Files/"
_SAS = "WenchenLie/OpenSAS@c6a30fa7f1"
_SAS_FLOORS = (10010100, 10020500, 10030500, 10040500, 10050500)
_WOOD = "BuildingModels/MFD6B/DynamicAnalysis"
_RCMRF = "davitshahnazaryan3/RCMRF@abb64f53e9", "drivers/rc_frames.py"
# fmt: off
MODELS = {
    "MRF_2Story": Entry(
        _GALLERY, _EXAMPLES + "MRF_Concentrated/MRF_2Story_Concentrated.tcl",
        "hinge", US, (11, 12, 13), 0.8337),
    "PanelZone": Entry(
        _GALLERY, _EXAMPLES + "MRF_PanelZone/MRF_2Story_Concentrated_PanelZone.tcl",
        "hinge", US, (11, 1205, 1305), 0.8154),
    "SMF4B": Entry(_SMF, _ELKADY + "SMF4B.tcl", "hinge", US, (110, 250, 350, 450, 550), 1.5071),
    "SMF20CG": Entry(_SMF, _ELKADY + "SMF20CG.tcl", "hinge", US, (110, *range(250, 2151, 100))),
    "OpenSAS": Entry(
        _SAS, "models/MRF4S.tcl", "hinge", ("N", "mm"), _SAS_FLOORS, 1.2648,
        paths={"F:/Projects/OpenSAS": HERE}),
    "OpenSAS_py": Entry(
        _SAS, "drivers/opensas.py", "hinge", ("N", "mm"), _SAS_FLOORS, 1.2648,
        variables={"repository": HERE}),
    "WSMF": Entry(
        "galvisf/ModelerWSMF@ee4a16f3fc", "OUTPUTS/NLRHA/inputs_4storyFrameOakland_1.tcl",
        "hinge", US, (10100, 10604, 20604, 30604, 40604), 1.1323, variables={"outdir": "."}),
    "WoodSDA": Entry(
        "laxmandahal/Auto-WoodSDA@63abf4f104", _WOOD + "/Model.tcl",
        "hinge", US, (13011, 2000, 3000, 4000, 5000), 0.5054,
        variables={
            "MCE_SF": 1, "pathToResults": HERE, "pathToModel": f"{HERE}/{_WOOD}", "Pairing": 1,
            "eqNumber": 1, "dt": 0.01, "numPoints": 1, "GMX_FileName": "x", "GMZ_FileName": "z"}),
    "GEM": Entry(
        "GEMScienceTools/oq-vmtk@eb19522222", "drivers/gem.py", "hinge", KN, (0, 1, 2, 3, 4),
        damping=0.05, variables={"repository": HERE}),
    "RCMRF_Haselton": Entry(
        *_RCMRF, "hinge", KN, (1100, 2130, 3130, 4130, 5130, 6130),
        damping=0.05, variables={"repository": HERE, "kind": "Haselton"}),
    "RCMRF": Entry(
        *_RCMRF, "other", KN, (10, 11, 12, 13, 14, 15),
        damping=0.05, variables={"repository": HERE, "kind": "Hysteretic"}),
    "RCMRF_3D": Entry(
        *_RCMRF, "other", KN, (110, 111, 112, 113, 114),
        damping=0.05, variables={"repository": HERE, "kind": "3D"}),
    "Pushover_distributed": Entry(
        _GALLERY, _EXAMPLES + "MRF_Pushover/Pushover_distributed.tcl",
        "other", US, (11, 12, 13), 0.830, damping=0.02),
    "BRBF": Entry(
        "zsarnoczay/response_simulation@3181e8e006", "examples/dynamic_BRBF.tcl",
        "other", ("N", "m"), tuple(range(0, 801, 100)), 1.3893),
    "Ex6": Entry(
        _GALLERY, _EXAMPLES + "Ex6/Ex6.genericFrame2D.build.InelasticFiberRCSection.tcl",
        "fibre", US, (11, 22, 32, 42), 0.5554, damping=0.02),
    "Ex7": Entry(
        _GALLERY, _EXAMPLES + "Ex7/Ex7.Frame3D.build.Wsec.tcl",
        "fibre", US, (111, 121, 131, 141), 0.9538, damping=0.02),
    "Example5.1": Entry(
        "OpenSees/OpenSees@2890cb36f5", "EXAMPLES/ExampleScripts/Example5.1.tcl",
        "fibre", US, (1, 9, 14, 19), 1.1591),
    "SCBF3B": Entry(
        "amaelkady/OpenSEES_Models_CBF@4ddde30e9c", _ELKADY + "SCBF3B.tcl",
        "fibre", US, (110, 230, 330, 430), 0.6213),
    "SAC3": Entry(
        "arbarbosa/OpenSees_SAC_Models@29959c159b", "3story.tcl",
        "fibre", KN, (1, 7, 12, 17), 1.0409),
    "RCFrameEarthquake": Entry(
        "zhuminjie/OpenSeesPyDoc@ce0d8f1ded", "pyExamples/RCFrameEarthquake.py",
        "fibre", US, (1, 3)),
}
# fmt: on
SYSTEMS = ("ProfileSPD", "BandSPD", "BandGeneral", "SparseSYM", "SparseGeneral", "UmfPack")
_ALGORITHMS = ("Newton", "KrylovNewton")
_TESTS = ("EnergyIncr", "NormUnbalance", "NormDispIncr")


class Settings(NamedTuple):
    system: str
    algorithm: str = "Newton"
    test: str = "EnergyIncr"


class Bare(NamedTuple):
    seconds: float  # of CPU, for the steps alone
    steps: int  # that converged
    finished: bool
    storey_drift: np.ndarray  # each storey's peak, in the first direction


def read(name: str, folder: Path | str) -> Model:
    """One of `MODELS`."""
    entry, folder = MODELS[name], Path(folder)

    def filled(values: Mapping[str, Any]) -> dict[str, Any]:
        home = str(entry.home(folder))
        return {k: v.replace(HERE, home) if isinstance(v, str) else v for k, v in values.items()}

    return read_model(
        entry.script(folder),
        units=entry.units,
        floors=entry.floors,
        damping=entry.damping,
        variables=filled(entry.variables),
        paths=filled(entry.paths),
    )


def bare_run(model: Model, motion: Motion, step: float, seconds: float, settings: Settings) -> Bare:
    """OpenSeesPy with nothing around it: one `analyze` call, and a recorder of the floors.

    A step that fails is tried once more, in tenths. Starting OpenSees and gravity are not timed.
    """
    return in_child(_bare_run, model, motion, step, seconds, settings)[0]


def fastest_settings(model: Model, motion: Motion, step: float, seconds: float = 0.5) -> Settings:
    """By timing each on the record's strongest `seconds`: first the system, then the rest.

    Settings count only if they converge, to within 0.1% of the drift that UmfPack gives.
    """
    return in_child(_fastest_settings, model, motion, step, seconds)[0]


def _fastest_settings(model: Model, motion: Motion, step: float, seconds: float) -> Settings:
    opensees()
    first = components(motion)[0]
    start = max(0, int(abs(first.acc).argmax() - seconds / 2 / first.dt))
    strong = [type(r)(r.name, r.acc[start:], r.dt) for r in components(motion)]
    reference = isolated(_bare_run, model, strong, step, seconds, Settings("UmfPack"))[0]
    # On a large model, a band solver takes a hundred times as long.
    watch = Watch(10 * reference.seconds + 5)

    def cost(settings: Settings, length: float = seconds) -> float:
        try:
            run = isolated(_bare_run, model, strong, step, length, settings, watch=watch)[0]
        except OpenSeesError:
            return np.inf
        error = abs(run.storey_drift - reference.storey_drift).max() / reference.storey_drift.max()
        right = run.finished and (length < seconds or error < 1e-3)
        return run.seconds / run.steps if right else np.inf

    hopeful = [
        s for s in SYSTEMS if cost(Settings(s), 2 * step) < 5 * reference.seconds / reference.steps
    ]
    system = min(hopeful or ["UmfPack"], key=lambda name: cost(Settings(name)))
    return min((Settings(system, a, t) for a in _ALGORITHMS for t in _TESTS), key=cost)


def _bare_run(
    model: Model, motion: Motion, step: float, seconds: float, settings: Settings
) -> Bare:
    domain = shaking.excited(model, motion)
    ops, dof = domain.ops, model.directions[0] + 1
    energy = TOLERANCE * domain.weight * domain.height
    tolerances = energy, 1e-6 * domain.weight, 1e-8 * domain.height
    ops.wipeAnalysis()
    ops.constraints(domain.handler)
    ops.numberer("RCM")
    ops.system(settings.system)
    ops.test(settings.test, tolerances[_TESTS.index(settings.test)], 25)
    ops.algorithm(settings.algorithm)
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    rest = [ops.nodeDisp(node, dof) for node in model.floors]
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "floors"))
        ops.recorder("Node", "-binary", file, "-node", *model.floors, "-dof", dof, "disp")
        start, finished = time.process_time(), True
        while finished and (left := round((seconds - ops.getTime()) / step)) > 0:
            finished = ops.analyze(left, step) == 0 or ops.analyze(10, step / 10) == 0
        spent, steps = time.process_time() - start, round(ops.getTime() / step)
        ops.wipe()
        row = np.dtype([("moved", float, len(rest)), ("end of line", "u1")])
        moved = np.fromfile(file, row)["moved"] - rest
    drifts = abs(np.diff(moved)).max(axis=0, initial=0.0) / np.diff(model.levels)
    return Bare(spent, steps, finished, drifts)
