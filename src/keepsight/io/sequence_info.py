"""The seqinfo.ini of a MOTChallenge sequence."""

import configparser
from pathlib import Path

from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_FRAMES


def sequence_info(folder: Path, key: str) -> float | None:
    place, info = folder / "seqinfo.ini", configparser.ConfigParser(inline_comment_prefixes="#;")
    try:
        info.read(place, encoding="utf-8-sig")
        value = info.getfloat("Sequence", key, fallback=None)
        if value is not None and not 1 / MOST_FRAMES <= value <= MOST_FRAMES:
            raise ValueError(f"{value} is out of range")
        return value
    except (configparser.Error, ValueError) as error:
        raise InputError(f"{place}: {key} cannot be read: {error}") from None
