"""The files as a script sees them: it reads the user's, and writes to a scratch folder."""

import ctypes
import os
import re
import shutil
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import FileIO
from os import chdir, chmod, listdir, lstat, mkdir, stat  # the real ones, whatever a script gets
from stat import S_ISDIR

NO_FILE = ". If the script names a folder of another computer, map it in `paths`."
_DRIVE = re.compile(r"[A-Za-z]:(/|$)")
_DEVICES = ("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/proc/")
# Linux's Landlock: its three system calls, and the rights to write, delete and create files.
_CREATE_RULES, _ADD_RULE, _RESTRICT = 444, 445, 446
_CHANGES, _MOVES, _TRUNCATES = 0x1FF2, 1 << 13, 1 << 14
_FILE_RIGHTS = 1 << 1 | _TRUNCATES
_PR_SET_NO_NEW_PRIVS = 38


class Overlay:
    """Gives the real path for each one that a script uses.

    Every path has a twin in the scratch folder. Writing goes to the twin, and reading prefers it.
    Paths from Windows are understood: backslashes, drive letters and any letter case.

    Parameters
    ----------
    scratch
        An empty folder.
    paths
        Folders as the script names them, and where they are here.
    """

    def __init__(self, scratch: str, paths: Mapping[str, str]) -> None:
        self.scratch = os.path.realpath(scratch)
        self._root = os.path.join(self.scratch, "files")
        self._paths = sorted(
            ((old.replace("\\", "/").rstrip("/").lower(), new) for old, new in paths.items()),
            key=lambda pair: -len(pair[0]),
        )
        self._deleted: set[str] = set()
        self.opened: set[str] = set()  # the files that a Python model has read

    def confine(self) -> None:
        """Have Linux refuse any other change to files, as by compiled code or another program."""
        if sys.platform != "linux":
            return
        libc = ctypes.CDLL(None)
        if (version := libc.syscall(_CREATE_RULES, None, 0, 1)) < 2:
            return
        rights = _CHANGES | _MOVES | (_TRUNCATES if version > 2 else 0)
        rules = libc.syscall(_CREATE_RULES, struct.pack("Q", rights), 8, 0)
        for place, allowed in ((self.scratch, rights), (os.devnull, rights & _FILE_RIGHTS)):
            rule = struct.pack("=Qi", allowed, os.open(place, os.O_PATH))
            libc.syscall(_ADD_RULE, rules, 1, rule, 0)
        libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        libc.syscall(_RESTRICT, rules, 0)

    def reading(self, path: str) -> str:
        place = self._place(path)
        twin = self._twin(place)
        if not self._is_visible(place):
            return twin
        return twin if _exists(twin) and not _is_folder(twin) else place

    def writing(self, path: str, keep: bool = False) -> str:
        """With `keep`, as for appending, the file starts with what it held."""
        place = self._place(path)
        twin = self._twin(place)
        _make_folders(os.path.dirname(twin))
        if keep and self._is_visible(place) and not _exists(twin) and not _is_folder(place):
            with FileIO(place) as original, FileIO(twin, "w") as copy:
                shutil.copyfileobj(original, copy)
            chmod(twin, stat(place).st_mode | 0o600)
        return twin

    def exists(self, path: str) -> bool:
        return _exists(self.reading(path))

    def make_folder(self, path: str) -> None:
        _make_folders(self.writing(path))

    def delete(self, path: str) -> str | None:
        """Hide the user's file or folder. Gives the script's own, if any, to be deleted."""
        twin = self.writing(path)
        if twin != (place := self._place(path)):
            self._deleted.add(place)
        return twin if _exists(twin) else None

    def layers(self, folder: str) -> list[str]:
        """The real folders whose contents make up one of the script's."""
        place = self._place(folder)
        both = dict.fromkeys([self.reading(place), self._twin(place)])
        return [layer for layer in both if _is_folder(layer)] or [self.reading(place)]

    def is_scratch(self, place: str) -> bool:
        inside = (place + os.sep).startswith(self.scratch + os.sep)
        return inside or place.startswith(_DEVICES) or place == os.devnull

    def as_named(self, message: str) -> str:
        """A message with the script's paths in place of their twins."""
        return re.sub(re.escape(self._root) + "(/(?=[A-Za-z]:))?", "", message)

    @contextmanager
    def aside(self, words: Iterable[str], folder: str = ".") -> Iterator[None]:
        """Work in a folder's twin, with copies of the files among `words`.

        Another program's file operations cannot be redirected, so it is started there.
        """
        home = os.getcwd()
        for path in (os.path.join(folder, word) for word in words if not os.path.isabs(word)):
            if self.exists(path):
                self.writing(path, keep=True)
        self.make_folder(folder)
        chdir(self.writing(folder))
        try:
            yield
        finally:
            chdir(home)

    def _is_visible(self, place: str) -> bool:
        deleted = any((place + os.sep).startswith(gone + os.sep) for gone in self._deleted)
        return _exists(place) and not deleted

    def _place(self, path: str) -> str:
        """The absolute path that is meant, outside the twins."""
        path = path.replace("\\", "/")
        for old, new in self._paths:
            if (path.lower() + "/").startswith(old + "/"):
                path = new + path[len(old) :]
                break
        if os.name != "nt" and _DRIVE.match(path):
            path = "/" + path
        place = os.path.abspath(os.path.expanduser(path))
        if place == self._root or place.startswith(self._root + os.sep):
            place = place[len(self._root) :] or os.sep
            if os.name == "nt":
                place = f"{place[1]}:{place[2:] or os.sep}"
        return _in_its_case(place)

    def _twin(self, place: str) -> str:
        if self.is_scratch(place):
            return place
        return self._root + (os.sep + place.replace(":", "", 1) if os.name == "nt" else place)


def _in_its_case(place: str) -> str:
    folder, name = os.path.split(place)
    if not name or _exists(place):
        return place
    folder = _in_its_case(folder)
    try:
        alike = [found for found in listdir(folder) if found.lower() == name.lower()]
    except OSError:
        alike = []
    return os.path.join(folder, alike[0] if len(alike) == 1 else name)


def _exists(place: str) -> bool:
    try:
        lstat(place)
    except (OSError, ValueError):
        return False
    return True


def _is_folder(place: str) -> bool:
    try:
        return S_ISDIR(stat(place).st_mode)
    except OSError:
        return False


def _make_folders(place: str) -> None:
    if not _exists(place):
        _make_folders(os.path.dirname(place))
        mkdir(place)
