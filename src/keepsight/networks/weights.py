"""Finding a publisher's checkpoint: in a folder, in the hub's cache, or on the hub."""

from pathlib import Path

from keepsight.core.errors import InputError

FILE = "model.safetensors"


def find_weights(source: str) -> Path:
    """`source` is a safetensors file, a folder that holds one, or a model's name on the hub."""
    place = Path(source).expanduser()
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
            f"{source} is no folder here, and could not be fetched from the Hugging Face hub "
            f"({type(error).__name__}). Download {FILE} from that model's page into a folder, and name it: "
            "weights=FOLDER, or --set weights=FOLDER on the command line"
        ) from None
