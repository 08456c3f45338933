import pytest

from mechanics.cases import needs_opensees
from mechanics.scripts.samples import BY_NAME, TCL, read

pytestmark = needs_opensees
# Each rewrites, deletes and renames the user's files, and takes the mass from what it then reads.
TIDYING = {
    "frame.tcl": """
        proc number {path} {set f [open $path]; set found [read $f]; close $f; return $found}
        proc save {path mode text} {set file [open $path $mode]; puts $file $text; close $file}
        file delete -force results; file mkdir results/new
        save notes.txt a 1; save ../above.txt w 20
        cd results/new; save made.txt w 300; set made [glob *.txt]; cd ../..
        file copy -force results/new/$made data.txt; file rename moved.txt renamed.txt
        catch {exec rm notes.txt data.txt -f results/old.txt}
        save notes.txt a 1; file copy -force results/new/$made data.txt
        set left [expr [file exists results/old.txt] + [file exists moved.txt]]
        set sum [tcl::mathop::+ {*}[number notes.txt] [number ../above.txt] [number data.txt]]
        mass 2 [expr $sum + [number renamed.txt] + $left] 0 0
    """,
    "frame.py": """
import glob, os, shutil, subprocess
from pathlib import Path
import numpy as np, pandas as pd
shutil.rmtree("results"); os.makedirs("results/new")
os.system("rm notes.txt"); subprocess.run(["rm", "data.txt"])
print(1, file=open("notes.txt", "a")); np.savetxt("../above.txt", [20])
os.chdir("results/new"); pd.Series([300]).to_csv("made.txt", index=False, header=False)
os.chdir("../..")
shutil.copy(*glob.glob("results/*/*.txt"), "data.txt"); Path("moved.txt").rename("renamed.txt")
left = os.path.exists("results/old.txt") + ("moved.txt" in os.listdir())
files = "notes.txt", "../above.txt", "data.txt", "renamed.txt"
mass(2, sum(np.loadtxt(file).sum() for file in files) + left, 0, 0)
""",
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", TIDYING)
def test_a_script_sees_its_own_writes_and_the_users_files_never_change(tmp_path, name):
    (tmp_path / "model" / "results").mkdir(parents=True)
    files = {"notes": 7, "data": 8, "moved": 4000, "results/old": 9, "../above": 6}
    for file, number in files.items():
        (tmp_path / "model" / f"{file}.txt").write_text(f"{number}\n")
    (script := tmp_path / "model" / name).write_text(text := BY_NAME[name] + TIDYING[name])
    before = contents(tmp_path)
    assert read(script, text).nodes[2].mass[0] == 7 + 1 + 20 + 300 + 4000
    assert contents(tmp_path) == before


def test_paths_from_windows_are_found(tmp_path):
    (tmp_path / "Library").mkdir()
    (tmp_path / "Library" / "Masses.tcl").write_bytes(b"# M\xe4sse\r\nset big 50\r\n")
    (tmp_path / "Library" / "More.TCL").write_bytes(b"\xef\xbb\xbfset small 5\r\n")
    tail = r"""
        file mkdir H:/results; close [open H:/results/periods.out w]
        source {..\library\masses.tcl}
        cd "f:/My Models/library"; source more.tcl
        mass 2 [expr $big + $small + [llength [glob F:/My\ Models/Library/*]]] 0 0
    """
    model = read(tmp_path / "frames" / "a.tcl", TCL + tail, paths={r"F:\My Models": tmp_path})
    assert model.nodes[2].mass[0] == 57
