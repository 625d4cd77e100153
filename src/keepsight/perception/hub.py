"""Detectors from the Hugging Face hub, through transformers. Each pickles as its name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.networks.weights import how_to_store, stored
from keepsight.perception.suppression import suppressed

OPEN_VOCABULARY = "google/owlvit-base-patch32"


@dataclass(frozen=True)
class HubModel:
    """An object-detection model; or, with `phrases`, an open-vocabulary one, whose classes they are."""

    name: str
    phrases: tuple[str, ...] = ()
    side: int | None = None  # the shorter one, to which images are resized, if not the model's own
    device: str = "cpu"

    @property
    def class_names(self) -> Sequence[str]:
        labels = _load(self.name, False, self.device)[1].config.id2label
        return [labels.get(number, str(number)) for number in range(max(labels) + 1)]

    def __call__(self, rgb: Array, least_score: float) -> Array:
        """Rows of `x1, y1, x2, y2, score, class`."""
        if self.phrases:
            xyxy, scores = self.scores(rgb)
            rows = np.column_stack([xyxy, scores.max(axis=1), scores.argmax(axis=1)])
            return suppressed(rows[scores.max(axis=1) >= least_score])
        processor, _ = _load(self.name, False, self.device)
        outputs = self._run(rgb, **({"size": _sized(processor.size, self.side)} if self.side else {}))
        (found,) = processor.post_process_object_detection(outputs, least_score, target_sizes=[rgb.shape[:2]])
        return np.column_stack([found[name].cpu().numpy() for name in ("boxes", "scores", "labels")])

    def scores(self, rgb: Array) -> tuple[Array, Array]:
        """Of a model like OWL-ViT: every box that it offers, and how well each fits each phrase."""
        processor, _ = _load(self.name, True, self.device)
        outputs = self._run(rgb, text=[list(self.phrases)], truncation=True)
        if outputs.logits.shape[-1] != len(self.phrases):
            raise InputError(f"{self.name} does not score whole phrases, as OWL-ViT and OWLv2 do")
        (found,) = processor.post_process_grounded_object_detection(outputs, -1, target_sizes=[rgb.shape[:2]])
        return found["boxes"].double().cpu().numpy(), outputs.logits[0].double().sigmoid().cpu().numpy()

    def _run(self, rgb: Array, **arguments: Any) -> Any:
        processor, model = _load(self.name, bool(self.phrases), self.device)
        inputs = processor(
            images=np.array(rgb), input_data_format="channels_last", return_tensors="pt", **arguments
        )
        return model(**inputs.to(self.device))


def _sized(size: Any, side: int) -> dict[str, int]:
    """In whichever of its two ways the model states its size."""
    return (
        {"shortest_edge": side, "longest_edge": 2 * side}
        if size.get("shortest_edge")
        else {"height": side, "width": side}
    )


@cache
def _load(name: str, is_open: bool, device: str) -> tuple[Any, Any]:
    try:
        import transformers

        from keepsight.networks.on_torch import checked_device
    except (ImportError, InputError):
        raise InputError(
            f"{name} needs PyTorch and transformers: install Keepsight with its [torch] extra"
        ) from None
    kind = (
        transformers.AutoModelForZeroShotObjectDetection
        if is_open
        else transformers.AutoModelForObjectDetection
    )
    try:
        processor = (
            transformers.AutoProcessor if is_open else transformers.AutoImageProcessor
        ).from_pretrained(stored(name))
        model = kind.from_pretrained(stored(name), use_safetensors=True, trust_remote_code=False)
    except Exception as error:  # the hub raises its own errors, its HTTP client's and the system's
        raise InputError(
            f"{name} could not be loaded as {'an open-vocabulary' if is_open else 'an object'} detector: "
            f"{str(error).splitlines()[0]} {how_to_store(name, 'the files')}"
        ) from None
    return processor, model.to(checked_device(device)).eval().requires_grad_(False)
