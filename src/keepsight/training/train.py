"""Training a model by its name: from the user's files to a file of weights."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, closing, nullcontext
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from keepsight.core.errors import InputError
from keepsight.datasets.finding import find_sequences
from keepsight.io.staging import StagedFile
from keepsight.networks.designs import ASSOCIATIONS, DESIGNS, HEADS, OBJECTIVES
from keepsight.networks.trained_file import SUFFIX, find_trained, read_record

try:
    import torch
except ImportError:
    raise InputError("training needs PyTorch: install Keepsight with its [torch] extra") from None

from keepsight.networks.graph import BACKBONES, GRAPHS
from keepsight.networks.modules.layers import own_tensors
from keepsight.networks.modules.learned.model import Model
from keepsight.networks.on_torch import checked_device, module_class, tensors_of
from keepsight.networks.weights import find_weights
from keepsight.training import teacher
from keepsight.training.footage import find_videos, read_shots
from keepsight.training.lessons import Lessons
from keepsight.training.loop import Trainer, write_tensors
from keepsight.training.matching import Matching
from keepsight.training.recordings import read_recording

FRESH_RATE, ADAPTING_RATE = 4e-3, 1e-3
NOTHING = "nothing"

Place = str | os.PathLike[str]
Progress = Callable[[int, str], AbstractContextManager[Callable[[], None]]]


def train(
    sources: Place | Iterable[Place],
    output: Place,
    model: str = "siamese",
    *,
    start: Place | None = None,
    head: str | None = None,
    objectives: Collection[str] = OBJECTIVES,
    only: Collection[str] = (),
    steps: int = 2000,
    rate: float | None = None,
    frames: int = 3000,
    tries: int = 300,
    seed: int = 0,
    device: str = "cpu",
    say: Callable[[str], None] = lambda _: None,
    progress: Progress = lambda *_: nullcontext(lambda: None),
) -> Path:
    """Train `model` on videos or data sets, and write it to `output`. docs/learned.md explains the keywords.

    A run that was stopped carries on when it is called again in the same way.
    """
    paths = [Path(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    output, model = Path(output).expanduser(), model.lower()
    start = os.fspath(start or {"instance": "siamese"}.get(model, model))
    _check(
        paths, output, model, head, objectives, {"steps": steps, "frames": frames, "tries": tries}, rate, seed
    )
    rate = rate or (FRESH_RATE if start == NOTHING else ADAPTING_RATE)
    network = _network(model, head, start, seed).to(checked_device(device))
    record: dict[str, Any] = {"model": model, "steps": steps, "rate": rate, "seed": seed}
    record["start"] = _digest(each.cpu().numpy() for each in own_tensors(network).values())

    lessons: Lessons | Matching
    if isinstance(network, Model):
        shots = read_shots(
            [each for path in paths for each in find_videos(path, "pairs" in objectives, only)], frames, say
        )
        labelled = [label.xyxy for shot in shots for track in shot.tracks for label in track.labels]
        say(f"Learning from {sum(len(each.images) for each in shots):,} frames, and {len(labelled):,} labels")
        footage, taught = _digest(image[::16, ::16] for shot in shots for image in shot.images), []
        if "distil" in objectives:
            kept = output.with_name(f"teacher-{_digest([footage.encode(), np.array([tries, seed])])}{SUFFIX}")
            with progress(tries, "boxes for SAM 2") as advance:
                taught = teacher.tracks_in(shots, kept, tries, seed, device, advance)
            say(f"SAM 2 followed {len(taught):,} objects. {kept} keeps them for another run")
        lessons = Lessons(network, shots, taught, objectives, seed)
        record |= {"head": network.design.head, "objectives": sorted(objectives), "tries": tries}
        record["data"] = _digest([footage.encode(), *labelled])
    else:
        sequences, random = (
            [each for path in paths for each in find_sequences(path, only)],
            np.random.default_rng(seed),
        )
        recordings = [read_recording(each, random) for each in sequences]
        say(f"Learning from {sum(len(each.ids) for each in recordings):,} detections, and drawn scenes")
        lessons, record["data"] = (
            Matching(network, model, recordings, seed),
            _digest(each.rows for each in recordings),
        )

    trainer, checkpoint = (
        Trainer(network, lessons.loss_at, steps, rate, seed),
        output.with_suffix(f".checkpoint{SUFFIX}"),
    )
    # Frozen after the Trainer is made, as a checkpoint keys optimiser state by place among all parameters.
    if isinstance(network, Model) and start == model and not (head or labelled):
        network.learn_only_features()  # a teacher's boxes are no better than those that the head learned from
    if checkpoint.exists():
        trainer.resume(checkpoint, record)
        say(f"Carrying on from step {trainer.step:,} of {steps:,}")
    with closing(trainer.run(checkpoint, record)) as run, progress(steps - trainer.step, "steps") as advance:
        for _ in run:
            advance()
    write_tensors(output, own_tensors(network), record)
    checkpoint.unlink(missing_ok=True)
    return output


def _check(
    paths: list[Path],
    output: Path,
    model: str,
    head: str | None,
    objectives: Collection[str],
    counts: dict[str, int],
    rate: float | None,
    seed: int,
) -> None:
    """Before any slow work."""
    if model not in (names := [*DESIGNS, *ASSOCIATIONS]):
        raise InputError(f"{model} cannot be trained; choose from {', '.join(names)}")
    if head and not (model in DESIGNS and DESIGNS[model].head and head in HEADS):
        raise InputError(
            f"{model} cannot have the head {head!r}; a tracker with a head takes {', '.join(HEADS)}"
        )
    if not objectives or set(objectives) - set(OBJECTIVES):
        raise InputError(f"the objectives must be among {', '.join(OBJECTIVES)}, not {objectives!r}")
    for name in (name for name, count in counts.items() if count < 1):
        raise InputError(f"{name} must be 1 or more, not {counts[name]}")
    if not (rate is None or 0 < rate < 1) or not 0 <= seed < 2**31:
        raise InputError(
            f"the rate must lie between 0 and 1, and the seed from 0 to 2^31, not {rate} and {seed}"
        )
    if not paths:
        raise InputError("there is nothing to train on: name a video, a folder of them, or a data set")
    if output.suffix.lower() != SUFFIX:
        raise InputError(f"{output}: the name must end in {SUFFIX}")
    StagedFile(output).discard()


def _network(model: str, head: str | None, start: str, seed: int) -> "torch.nn.Module":
    """With all the tensors of `start` that it has a place for."""
    held: dict[str, Any] = {}
    if start != NOTHING:
        record, held = read_record(find_trained(start)), tensors_of(find_trained(start))
        head = head or (record.get("head") if record["model"] == model else None)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        if design := DESIGNS.get(model):
            published = tensors_of(find_weights(BACKBONES[design.backbone]))
            network: torch.nn.Module = Model(design._replace(head=head or design.head), published)
        else:
            network = module_class(GRAPHS[model])()
    fitting = {
        name: held[name]
        for name, each in own_tensors(network).items()
        if name in held and held[name].shape == each.shape
    }
    if held and not fitting:
        raise InputError(f"{start} has no part that {model} has; to start afresh, start from {NOTHING}")
    network.load_state_dict(fitting, strict=False)
    return network


def _digest(parts: Iterable[Any]) -> str:
    return sha256(b"".join(np.asarray(each).tobytes() for each in parts)).hexdigest()[:12]
