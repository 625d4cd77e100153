"""Finding a publisher's checkpoint: in a folder, in the hub's cache, or on the hub."""

import errno
import os
from contextlib import suppress
from pathlib import Path

import safetensors

from keepsight.core.errors import InputError

FILE = "model.safetensors"
CANNOT_WRITE = errno.EACCES, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.ENOTDIR
MODELS = "KEEPSIGHT_MODELS"


def stored(source: str) -> str:
    """The model's place in the user's folder of models, if it is there."""
    place = Path(os.environ.get(MODELS, "")).expanduser() / source
    return str(place) if place.exists() else source


def how_to_store(source: str, files: str) -> str:
    return (
        f"With no network, download {files} from that model's Hugging Face page into FOLDER/{source}, "
        f"and set the environment variable {MODELS} to FOLDER"
    )


def find_weights(source: str) -> Path:
    """`source` is a safetensors file, a folder that holds one, or a model's name on the hub."""
    place = Path(stored(source)).expanduser()
    if place.exists():
        if not (file := place / FILE if place.is_dir() else place).exists():
            raise InputError(f"{place}: there is no {FILE} in this folder")
        return file

    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(source, FILE)  # so that a second run needs no network
        if isinstance(cached, str) and _is_whole(cached):
            return Path(cached)
        return Path(hub.hf_hub_download(source, FILE, force_download=isinstance(cached, str)))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        if isinstance(error, OSError) and error.errno in CANNOT_WRITE:
            raise InputError(
                f"{source} cannot be stored in {hub.constants.HF_HUB_CACHE}: {error.strerror}. "
                "Set the environment variable HF_HOME to a folder that can be written"
            ) from None
        raise InputError(
            f"{source} is no folder here, and could not be fetched ({type(error).__name__}). "
            + how_to_store(source, FILE)
        ) from None


def _is_whole(path: str) -> bool:
    """The hub's client checks a file only as it arrives."""
    with suppress(safetensors.SafetensorError), safetensors.safe_open(path, "numpy"):
        return True
    return False
