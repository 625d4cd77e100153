"""A tracker's name and settings, as `tune` writes them."""

import json
from pathlib import Path
from typing import Any

from keepsight.core.errors import InputError
from keepsight.io.text import read_json

FORMAT = 1


def settings_text(tracker: str, settings: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, "tracker": tracker, "settings": settings}, indent=2) + "\n"


def read_settings(path: Path) -> tuple[str, dict[str, Any]]:
    match read_json(path):
        case {"format": int(version)} if version > FORMAT:
            raise InputError(f"{path}: this file has format {version}, from a newer Keepsight: upgrade")
        case {"tracker": str(tracker), "settings": dict(settings)}:
            return tracker, settings
    raise InputError(f'{path}: a settings file needs "tracker" and "settings"')
