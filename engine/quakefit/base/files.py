"""Reading users' files, and writing files without tearing one or replacing one of theirs.

No command replaces or deletes a file that quakefit did not write. A saved model or a checkpoint
shows by its content that quakefit wrote it. Any other output is listed, with its digest, in a
hidden file in its folder, so one that the user has edited since is the user's. A result folder
keeps that list in its provenance: see `store.written`.
"""

import gzip
import io
import json
import os
import re
import zlib
from pathlib import Path
from typing import Any

from quakefit.base.errors import InputError

MEGABYTE = 1_000_000
LEDGER = ".quakefit-files"
# How a saved model starts, and a checkpoint, which is a NumPy archive.
_SIGNATURE = re.compile(
    rb'\{\s*"kind":\s*"(formula|tree|forest|rules|curves)",\s*"format_version":\s*\d'
    rb"|PK\x03\x04.{26}search\.npy",
    re.DOTALL,
)


def check_file(path: Path, limit: int) -> None:
    """Refuse a path that is not a file of at most `limit` bytes."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file.")
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MEGABYTE} MB.")


def read_text(path: Path, limit: int, errors: str = "replace") -> str:
    """A file's text, refused unread when it is longer than `limit` bytes. It may be gzipped."""
    return decoded(read_bytes(path, limit), path, errors)


def read_bytes(path: Path, limit: int) -> bytes:
    """As `read_text`, undecoded."""
    try:
        check_file(path, limit)
        opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rb") as file:
            content: bytes = file.read(limit + 1) if opener is gzip.open else file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
    if len(content) > limit:
        raise InputError(f"{path}: unpacks to more than the limit of {limit // MEGABYTE} MB.")
    return content


def decoded(content: bytes, path: Path, errors: str = "replace") -> str:
    """UTF-8 text with plain line ends. `errors` is as for `bytes.decode`."""
    if b"\0" in content:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    # A stray byte in a title must not cost the numbers below it.
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors=errors).read()


def write_text(path: Path, text: str) -> None:
    """As `write_bytes`, in UTF-8."""
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes, private: bool = False) -> None:
    """Replace a file in one step: a reader sees the old content or the new, never a part.

    This does not ask whose file it is. For a name that a user may have used, see `write_output`.
    A `private` file can be read by its owner alone.
    """
    partial = path.with_name(f".{path.name}.{os.urandom(16).hex()}.partial")
    try:
        mode = 0o600 if private else 0o666
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no folder {path.parent}. Make it first.") from None
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any, compact: bool = False) -> None:
    """As `write_bytes`, for JSON data, which may hold no NaN."""
    layout: dict[str, Any] = {"separators": (",", ":")} if compact else {"indent": 1}
    write_text(path, json.dumps(content, ensure_ascii=False, allow_nan=False, **layout) + "\n")


def is_ours(path: Path) -> bool:
    """Whether a file is there that quakefit wrote, and so may replace or delete."""
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        if _SIGNATURE.match(file.read(200)):
            return True
    listed = _ledger(path)
    is_named = any(entry.endswith(json.dumps(path.name).encode()) for entry in listed)
    return is_named and _entry(path, path.read_bytes()) in listed


def check_output(path: Path | None, *inputs: Path | None, suffix: str = "") -> None:
    """Raise before the work if `path` cannot be written, or if writing it would lose a file.

    Parameters
    ----------
    path
        The output. None passes.
    *inputs
        The command's other files, which it must differ from even if quakefit wrote them.
    suffix
        How its name must end.
    """
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: name a file in a folder that exists.")
    if not path.name.lower().endswith(suffix):
        raise InputError(f"{path}: its name must end in {suffix}.")
    if any(other and _is_same(other, path) for other in inputs):
        raise InputError(f"{path}: is used for something else here. Name another file.")
    is_blank = path.is_file() and not path.is_symlink() and not path.stat().st_size
    if os.path.lexists(path) and not (is_blank or is_ours(path)):
        raise InputError(
            f"{path}: exists, and quakefit did not write it, or it was edited since. Move it, or "
            "write somewhere else."
        )


def write_output(path: Path, content: str | bytes) -> None:
    """Write a file for the user, in one step, unless that would replace a file of theirs."""
    check_output(path)
    content = content.encode() if isinstance(content, str) else content
    if not _SIGNATURE.match(content):
        _record(path, content)  # first, so that a kill leaves it ours
    write_bytes(path, content)


def remove_output(path: Path) -> None:
    """Delete a file if quakefit wrote it."""
    if is_ours(path):
        path.unlink(missing_ok=True)


def _is_same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():  # a file system may ignore letter case
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _entry(path: Path, content: bytes) -> bytes:
    import hashlib  # which would slow the commands that only read

    return f"{hashlib.sha256(content).hexdigest()[:32]} {json.dumps(path.name)}".encode()


def _ledger(path: Path) -> list[bytes]:
    ledger = path.with_name(LEDGER)
    return ledger.read_bytes().splitlines() if ledger.is_file() else []


def _record(path: Path, content: bytes) -> None:
    if (entry := _entry(path, content)) not in _ledger(path):
        # Appending lets several commands share a folder.
        with path.with_name(LEDGER).open("ab") as ledger:
            ledger.write(entry + b"\n")
            ledger.flush()
            os.fsync(ledger.fileno())
