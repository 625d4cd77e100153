"""Files of text, and of JSON."""

import json
from pathlib import Path
from typing import Any

from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_TEXT_BYTES


def read_text(path: Path) -> str:
    if (size := path.stat().st_size) > MOST_TEXT_BYTES:
        raise InputError(f"{path}: it has {size:,} bytes, and the most for text is {MOST_TEXT_BYTES:,}")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: this is not UTF-8 text (byte {error.start}); save it as CSV UTF-8"
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text (it has NUL bytes); save it as CSV UTF-8")
    return text


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not JSON: {error}") from None
