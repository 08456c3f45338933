"""The files in a folder or a zip. A zip is read in memory, and nothing is extracted."""

import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, NoReturn

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, check_file, read_bytes

FILE_LIMIT = 50 * MEGABYTE
ZIP_LIMIT = 2000 * MEGABYTE  # as it is, and unpacked
MOST_FILES = 100_000
_INNER_ZIP_LIMIT = 200 * MEGABYTE
_DEEPEST = 3  # CESMD sends zips within zips
_HIDDEN = re.compile(r"\.[^.]|__MACOSX$|__pycache__$|~\$|thumbs\.db$|desktop\.ini$", re.IGNORECASE)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, ValueError)
# Encrypted members and unknown compression methods.
_UNSUPPORTED = (RuntimeError, NotImplementedError)


class Member(NamedTuple):
    path: Path  # for a file in a zip, as if the zip were a folder
    content: Callable[[], bytes]  # to be called before the next member is asked for


def is_bundle(path: Path) -> bool:
    return path.is_dir() or _is_zip(path)


def members(path: Path) -> Iterator[Member]:
    """Every file that is not hidden, at any depth, in the order of their names."""
    if path.is_dir():
        for file in _walked(path):
            yield from members(file)
    elif _is_zip(path):
        check_file(path, ZIP_LIMIT)
        yield from _Unpacking(path).members(path, path, depth=1)
    else:
        yield Member(path, partial(read_bytes, path, FILE_LIMIT))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _walked(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise InputError(f"{error.filename}: {error.strerror}. Check its permissions.")

    files: list[Path] = []
    seen = set()
    for root, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(root).resolve()) in seen:  # a link may lead back up
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _HIDDEN.match(name))
        files += [Path(root, name) for name in names if not _HIDDEN.match(name)]
        if len(files) > MOST_FILES:
            raise InputError(f"{folder}: holds more than {MOST_FILES:,} files. Name a part of it.")
    return sorted(files)


class _Unpacking:
    """One zip and the zips in it, which share its limits."""

    def __init__(self, outermost: Path) -> None:
        self.outermost, self.size, self.files = outermost, 0, 0

    def members(self, source: Path | IO[bytes], path: Path, depth: int) -> Iterator[Member]:
        try:
            archive = zipfile.ZipFile(source)
        except (*_ZIP_ERRORS, *_UNSUPPORTED) as error:
            raise InputError(f"{path}: not a readable zip ({error}). Download it again.") from None
        with archive:
            self._count(archive.infolist(), depth)
            for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
                name = entry.filename.replace("\\", "/")
                parts = PurePosixPath(name.lstrip("/")).parts
                if name.endswith("/") or any(map(_HIDDEN.match, parts)):
                    continue
                inner = path.joinpath(*parts)
                if _is_zip(inner):
                    content = _content(archive, entry, inner, _INNER_ZIP_LIMIT)
                    yield from self.members(io.BytesIO(content), inner, depth + 1)
                else:
                    yield Member(inner, partial(_content, archive, entry, inner, FILE_LIMIT))

    def _count(self, entries: list[zipfile.ZipInfo], depth: int) -> None:
        self.size += sum(entry.file_size for entry in entries)
        self.files += len(entries)
        if self.size > ZIP_LIMIT or self.files > MOST_FILES or depth > _DEEPEST:
            raise InputError(
                f"{self.outermost}: unpacks to more than the limit of {ZIP_LIMIT // MEGABYTE:,} "
                f"MB, {MOST_FILES:,} files or {_DEEPEST} levels of zips. Unpack the part you need."
            )


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, path: Path, limit: int) -> bytes:
    if entry.file_size > limit:
        raise InputError(f"{path}: unpacks to more than the limit of {limit // MEGABYTE} MB.")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)  # a bound holds even if the stated size is false
    except _UNSUPPORTED as error:
        raise InputError(f"{path}: {error}. Unpack the zip, and name the folder.") from None
    except _ZIP_ERRORS as error:
        raise InputError(f"{path}: damaged in the zip ({error}). Download it again.") from None
