"""What holds for every command: how it ends, and which files it may replace."""

import subprocess
import sys
from pathlib import Path

import pytest

ARFF = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
ROWS = "".join(f"{x},{2 * x + x % 3}\n" for x in range(1, 41))
HISTORY = "disp_mm,force_kN\n0,0\n1,80\n2,100\n4,105\n6,100\n8,70\n"
PLOT = ["curves", "envelope", "history.csv", "--plot", "plot.svg"]
SEARCH = ["formula", "table.csv", "--target", "y", "--generations", "1", "--population", "20"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"run.arff": ARFF + ROWS, "table.csv": "x,y\n" + ROWS, "history.csv": HISTORY}
    for name, text in (files | {"run.s": "[Output]\nWritePredictions = {Train}\n"}).items():
        Path(name).write_text(text)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["clus", "run.s", "--save", "run.arff"], "run.arff"),
        (["clus", "run.s"], "run.out"),
        (["clus", "run.s"], "run.train.pred.arff"),
        ([*SEARCH, "-o", "notes.json"], "notes.json"),
        ([*SEARCH, "--checkpoint", ".profile"], ".profile"),
        (PLOT, "plot.svg"),
        (["init", "quick", "-o", "job.toml"], "job.toml"),
    ],
)
def test_a_file_of_the_users_is_never_replaced(quakefit, words, name):
    if not Path(name).exists():
        Path(name).write_text('{"mine": true}')
    before, result = contents(), quakefit(*words)
    assert result.exit_code == 2 and name in result.stderr
    assert contents() == before


@pytest.mark.parametrize(
    "words",
    [
        ["clus", "run.s", "-o", "new/out", "--save", "new/out/tree.json"],
        [*SEARCH, "-o", "formula.json", "--checkpoint", "search"],
        PLOT,
    ],
)
def test_a_command_replaces_its_own_files(quakefit, words):
    assert [quakefit(*words).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("body", "code", "line"),
    [
        ("import numpy; numpy.ones(2**58)", 1, "Error: out of memory."),
        ("interrupt()", 130, "Stopped."),
        (
            "try: interrupt()\n except KeyboardInterrupt: raise ImportError('numpy')",
            130,
            "Stopped.",
        ),
        ("ctypes.CFUNCTYPE(None)(interrupt)(); time.sleep(60)", 130, "Stopped."),
    ],
)
def test_an_interrupt_or_a_lack_of_memory_gives_one_line(body, code, line):
    program = (
        "import ctypes, signal, time\nfrom quakefit.cli.main import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def interrupt(): signal.raise_signal(signal.SIGINT); time.sleep(60)\n"
        f"@main.command()\ndef work():\n {body}\nmain(['work'])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == code
    assert done.stderr.strip().startswith(line) and "\n" not in done.stderr.strip()
