"""What the words in a header, a heading or a file's name say of a channel: its direction, its
sensor's location, and its quantity."""

import re
from pathlib import Path
from typing import NamedTuple

from quakefit.base.units import parse_unit
from quakefit.motions.record import peer_recording


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.IGNORECASE)


# SEED's channel codes are a band, an instrument and an orientation, as in HNZ.
_SEED = "[bcdehs][ghlnp]"
_SURELY_VERTICAL = rf"ud[12]?|dwn|vrt|vert|verti[ck]al\w*|updown|{_SEED}z"
_SURELY_HORIZONTAL = rf"(?:ns|ew|h)[12]|ns|ew|[ns]\d\d[ew]|h[nlg][ne12]|(?-i:{_SEED.upper()}[NE12])"
_VERTICAL = _any_word(
    rf"{_SURELY_VERTICAL}|up|down|u[-_/]d|ver|[uvz]|(?:a|g|gf|acc?|accel)z|上下|竖向"
)
_HORIZONTAL = _any_word(
    rf"{_SURELY_HORIZONTAL}|n[-_/]?s|s[-_/]?n|e[-_/]?w|w[-_/]?e|[nsewxylth]|f[np]|[ns]\d+[ew]"
    r"|(?:a|g|gf|acc?|accel)[xy]|north|south|east|west|hor|horiz\w*|long|longitudinal|radial|tran"
    r"|trans|transvers\w+|^\d{2,3}(?: ?deg)?$|^0$|南北|東西|东西"
)

_ORDINAL = r"(?:0?[2-9]|[1-9]\d+) ?(?:st|nd|rd|th)|second|third|fourth|fifth|sixth|top|upper"
_ABOVE_FIRST = r"\W*(?:0?[2-9]|[1-9]\d+)"
_SURELY_ABOVE = (
    rf"roof\w*|deck|crest|penthouse|azotea|(?:{_ORDINAL}) floor|(?:floor|piso){_ABOVE_FIRST}"
)
_ABOVE_IN_NAME = _any_word(_SURELY_ABOVE)
_ABOVE_GROUND = _any_word(
    rf"{_SURELY_ABOVE}|top|tower|\w*span|girder|mezzanine|parapet|above|superstructure"
    rf"|(?:{_ORDINAL}) (?:level|stor[e]?y|flr)|(?:level|stor[e]?y|nivel){_ABOVE_FIRST}"
)
_GROUND = _any_word(
    r"free.?field|ff|g|ground|grnd|grade|surface|reference|vault|\w*basement|bsmt|base|foundation"
    r"|footing|pile ?cap|mat|toe|downstream"
    r"|(?:1st|first) (?:floor|flr|level)|(?:floor|level) 0?[01]\b"
)
_BURIED = _any_word(r"depth|deep|down.?hole|bore.?hole")

_QUANTITIES = {
    "velocity": _any_word(r"vel|velo|veloc\w*|vt2|vitesse|geschwindigkeit|速度"),
    "displacement": _any_word(r"dis|disp|displ\w*|dsp|dt2|desp|despl\w*|d[eé]placement|位移|変位"),
    "other": _any_word(
        r"arias|husid|cav|energy|intensity|batt\w*|volt\w*|temp|temperature|humid\w*|pressure"
        r"|force|load|shear|moment|drift|strain|stress|rotation|tilt|gyro\w*|jerk|flag|status"
    ),
}
_ACCELERATION = re.compile(r"(?<![a-z])ac(c|el)|加速度", re.IGNORECASE)

_SEQUENCE_NUMBER = re.compile(r"(?<![a-z])(?:rsn|nga_?(?:no)?)[_ ]?(\d{1,6})(?!\d)", re.IGNORECASE)
# The words of kobe_N-S, KobeUP and TCU068V, but the Z of a time stamp is none.
_WORD = re.compile(
    r"(?i:(?<![a-z])(?:n-s|e-w|u-d)(?![a-z]))|[NS]\d\d[EW]|\d+T\d+Z|[A-Z]*[a-z]*\d*(?<=[^\W_])"
)
# These might be anything within a name, so they count only at its end.
_LAST_VERTICAL = r"up|down|ver|[uvz]|(?:a|acc)z"
_LAST_HORIZONTAL = r"[nexylt]|f[np]|(?:a|acc)[xy]"
_AFTER_DIRECTION = re.compile(r"ac(c|el)\w*|comp\w*|dir|raw|(un)?corr\w*|filt\w*|scaled", re.I)


class FileName(NamedTuple):
    """What a name such as kobe_UD_acc.txt says. `quantity` and `location` may be empty."""

    recording: str
    vertical: bool
    quantity: str
    location: str


def names_vertical(direction: str) -> bool:
    return _VERTICAL.search(direction) is not None


def names_direction(text: str) -> bool:
    return names_vertical(text) or _HORIZONTAL.search(text) is not None


def names_structure(text: str) -> bool:
    """Whether free text, such as a heading, names a place on a structure above its base."""
    return _ABOVE_GROUND.search(text.replace("_", " ")) is not None


def names_borehole(location: str) -> bool:
    return _BURIED.search(location) is not None


def on_ground(location: str, at_structure: bool) -> bool:
    """Whether a sensor records the ground's motion. One at a structure must be said to."""
    if names_structure(location):
        return False
    return not at_structure or names_borehole(location) or _GROUND.search(location) is not None


def named_quantity(text: str) -> str:
    """Acceleration, velocity, displacement or other, if a word names one. Otherwise empty."""
    if _ACCELERATION.search(text):
        return "acceleration"
    return next((kind for kind, words in _QUANTITIES.items() if words.search(text)), "")


def sequence_recording(text: str) -> str | None:
    """The recording that text such as RSN953_NORTHR_MUL009 or NGA_no_953 names."""
    number = _SEQUENCE_NUMBER.search(text)
    return peer_recording(int(number[1])) if number else None


def read_file_name(path: Path) -> FileName:
    """kobe_NS.txt and kobe_EW.txt share the recording kobe, as do kobe/NS.txt and kobe/EW.txt."""
    stem, folder = path.stem, path.parent.name or Path.cwd().name
    words = [word for word in _WORD.finditer(stem) if word[0]]
    direction = _direction_in(words)
    recording = stem
    if direction:
        before, after = stem[: direction.start()].rstrip("-_. "), stem[direction.end() :]
        recording = (before + after).lstrip("-_. ") or folder or stem
    sequence = sequence_recording(path.name)
    vertical = (
        bool(direction and names_vertical(direction[0]))
        or bool(re.fullmatch(rf"\.(?:{_SURELY_VERTICAL}|up)", path.suffix, re.IGNORECASE))
        # PEER runs the station and the component together.
        or stem.upper().endswith(("DWN", "UP", "UD", "VRT") if sequence else "DWN")
    )
    spaced = " ".join([*(word[0] for word in words), path.suffix[1:]])
    location = _ABOVE_IN_NAME.search(spaced)
    return FileName(
        sequence or recording,
        vertical,
        _quantity_in(spaced, folder),
        location[0] if location else "",
    )


def _direction_in(words: list[re.Match[str]]) -> re.Match[str] | None:
    """The last word that is a direction."""
    last = True
    for index, word in reversed(list(enumerate(words))):
        if re.fullmatch(rf"{_SURELY_VERTICAL}|{_SURELY_HORIZONTAL}|\w-\w|(?-i:UP)", word[0], re.I):
            return word
        ending = re.fullmatch(rf"{_LAST_VERTICAL}|{_LAST_HORIZONTAL}", word[0], re.IGNORECASE)
        is_verb = index > 0 and re.match(r"scal|ramp|sampl", words[index - 1][0], re.IGNORECASE)
        if last and ending and not is_verb and (index > 0 or len(words) == 1 or len(word[0]) > 1):
            return word
        unit = parse_unit(word[0], "acceleration")
        last = last and bool(unit or _AFTER_DIRECTION.fullmatch(word[0]))
    return None


def _quantity_in(name: str, folder: str) -> str:
    quantity = named_quantity(name)
    if quantity == "acceleration" or "pulse" in name.lower():  # as in velocity_pulse_1
        return ""
    if re.search(r"(?<![a-z])(?:spectrum|spectra|psa|psv|fourier) \w*$", name, re.IGNORECASE):
        return "spectrum"
    if quantity == "other":  # most such words could as well be a study's
        return "other" if re.search(r"arias|husid", name, re.IGNORECASE) else ""
    kinds = ("velocity", "displacement")
    return quantity or next((kind for kind in kinds if _QUANTITIES[kind].fullmatch(folder)), "")
