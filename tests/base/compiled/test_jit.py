import subprocess
import sys

from quakefit.base.compiled.dependencies import modules_behind

PACKAGE = {
    "__init__": "",
    "constants": "GAIN = 2\n",
    "derived": "from sample.constants import GAIN\nfrom .labels import LABEL\nSLOPE = 10 * GAIN\n",
    "labels": "LABEL = 'a'\n",
    "helper": (
        "from quakefit.base.compiled.jit import kernel\n"
        "@kernel\ndef shifted(x):\n    return x + 1\n"
    ),
    "pairs": "from collections import namedtuple\nPair = namedtuple('Pair', 'first second')\n",
    "kernels": (
        "from quakefit.base.compiled.jit import kernel\n"
        "from sample import helper\nfrom .derived import SLOPE\n"
        "@kernel\ndef scaled(x):\n    return SLOPE * x\n"
        "@kernel\ndef moved(x):\n    return helper.shifted(x)\n"
        "@kernel\ndef first(pair):\n    return pair.first\n"
        "@kernel\ndef alone(x):\n    return -x\n"
    ),
}
PROGRAM = """
from sample.kernels import *
from sample.pairs import Pair
print(scaled(1), moved(1), first(Pair(first=3, second=4)), alone(1))
print(*[k.__name__ for k in (scaled, moved, first, alone) if k.stats.cache_hits])
"""


def test_a_kernel_is_compiled_again_only_when_a_file_behind_it_changes(tmp_path):
    package = tmp_path / "sample"
    package.mkdir()

    def run(**sources):
        for name, source in sources.items():
            (package / f"{name}.py").write_text(source)
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.splitlines()

    assert run(**PACKAGE) == ["20 2 3 -1", ""]
    assert run(labels="LABEL = 'b'\n") == ["20 2 3 -1", "scaled moved first alone"]
    assert run(
        constants="GAIN = 3\n",
        helper=PACKAGE["helper"].replace("+ 1", "+ 5"),
        pairs=PACKAGE["pairs"].replace("first second", "second first"),
    ) == ["30 6 3 -1", "alone"]


def test_intrinsics_and_the_compiler_options_are_dependencies():
    from quakefit.base.compiled.vector_math import dot

    modules = modules_behind(dot.py_func)
    assert {"quakefit.base.compiled.vectors", "quakefit.base.compiled.jit"} <= modules
    assert not any(".trees" in module for module in modules)
