"""Finding a publisher's checkpoint: in a folder, in the hub's cache, or on the hub."""

import os
from pathlib import Path

from keepsight.core.errors import InputError

FILE = "model.safetensors"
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
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(source, FILE))
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise InputError(
            f"{source} is no folder here, and could not be fetched ({type(error).__name__}). "
            + how_to_store(source, FILE)
        ) from None
