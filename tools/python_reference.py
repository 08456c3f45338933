"""Writes docs/python.md from the docstrings of quakefit's public names.

python tools/python_reference.py
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import quakefit

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
# Each heading, with the packages whose names stand under it. The first that matches holds.
TOPICS = {
    "Models": ("api.models", "mechanics"),
    "Analyses": ("api",),
    "Campaigns": ("campaigns", "store.dataset"),
    "Records, measures and scaling": ("motions",),
    "Fragility and risk": ("risk",),
    "Formulas, trees and capacity curves": ("formulas", "trees", "walls", "store"),
    "Errors": ("base",),
}
INTRODUCTION = """\
# Python reference

<!-- Written by tools/python_reference.py. Edit the docstrings, and run it again. -->

Numbers are in SI. A model's or an analysis's quantity may also be text, such as `"30 ft"`.

```python
import quakefit as qf

model = qf.sdof(period=0.5, strength=0.3, height=6)
records = qf.load_suite("p695-far")
result = qf.analyse(model, records, scale=1.5)  # in this process
print(result.peak_roof_drift.median())

job = {"structures": {"mine": model}, "records": records, "analysis": {"audit": 0}}
summary = qf.run(job, "out", workers=1)  # on workers, into a folder
drift = qf.open_results("out")["peak_roof_drift"]
```

With no Dask client, an estimator works in the calling process, on one thread.
"""
_SECTION = re.compile(r"(?m)^(\w[\w ]*)\n-{3,}\n")
_LISTS = ("Parameters", "Attributes", "Returns", "Yields", "Raises")


def page_text() -> str:
    topics: dict[str, list[str]] = {topic: [] for topic in TOPICS}
    for name in sorted(quakefit.__all__, key=str.casefold):
        home = getattr(quakefit, name).__module__.removeprefix("quakefit.")
        topics[next(t for t, homes in TOPICS.items() if home.startswith(homes))].append(name)
    rows = (
        f"| {topic} | {', '.join(f'[`{name}`](#qf{name.lower()})' for name in names)} |"
        for topic, names in topics.items()
    )
    parts = [INTRODUCTION.rstrip(), "\n".join(["| Topic | Names |", "|---|---|", *rows])]
    for topic, names in topics.items():
        parts += [f"## {topic}", *(part for name in names for part in _entry(name))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(name: str) -> Iterator[str]:
    thing = getattr(quakefit, name)
    yield f"### `qf.{name}`"
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        yield _code(textwrap.fill(_call(name, thing), 100, subsequent_indent="    "))
    summary, *sections = _SECTION.split(inspect.getdoc(thing) or "")
    yield _prose(summary)
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield _code(re.sub(r" *# doctest:.*", "", text.strip()))
        elif title in _LISTS:
            yield "\n".join([f"| {title} | |", "|---|---|", *_rows(text)])
        else:
            yield _prose(text)
    if inspect.isclass(thing) and (methods := list(_methods(thing))):
        yield "\n".join(["| Methods | |", "|---|---|", *methods])


def _call(name: str, thing: Any) -> str:
    """Without annotations, whose text changes with the libraries' versions."""
    signature = inspect.signature(thing)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return f"{name}{inspect.Signature(bare)}"


def _methods(kind: type) -> Iterator[str]:
    for name, method in inspect.getmembers_static(kind, inspect.isfunction):
        if name[0] != "_" and method.__module__.startswith("quakefit."):
            summary = inspect.cleandoc(method.__doc__ or "").partition("\n\n")[0]
            yield f"| `{_call(name, method)}` | {_cell(summary)} |"


def _rows(text: str) -> Iterator[str]:
    for item in re.split(r"\n(?=\S)", text.strip()):
        heading, _, description = item.partition("\n")
        names, _, kind = heading.partition(" : ")
        yield f"| `{_cell(names)}`{f' ({_cell(kind)})' if kind else ''} | {_cell(description)} |"


def _prose(text: str) -> str:
    return text.strip().replace("``", "`")


def _cell(text: str) -> str:
    return " ".join(_prose(text).split()).replace("|", "\\|")


def _code(text: str) -> str:
    return f"```text\n{text}\n```"


if __name__ == "__main__":
    PAGE.write_text(page_text(), "utf-8")
