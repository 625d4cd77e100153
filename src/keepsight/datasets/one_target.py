"""The layouts of single-object data sets. Each yields the sequences in a folder that it recognises."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from keepsight.core.arrays import Array, to_xywh
from keepsight.core.errors import InputError
from keepsight.datasets.sequence import Sequence
from keepsight.io.any_table import open_table
from keepsight.io.folders import inner_folder
from keepsight.io.text import read_text

# OTB sequences whose images begin before their truth does. Those that only run on need no entry.
OTB_FIRST_FRAMES = {"david": 299, "tiger1": 5}
TIGER1_ROWS = 354  # as downloaded; the benchmark starts at the sixth
NFS_RATES = (30, 240)
ATTRIBUTES = {  # the columns of a toolkit's att/ files, by their number
    10: "DEF OCC SV BC LR FM MB OV IV TC",  # PTB-TIR
    11: "IV OPR SV OCC DEF MB FM IPR OV BC LR",  # OTB
    12: "SV ARC LR FM FOC POC OV BC IV VC CM SOB",  # UAV123
    14: "IV POC DEF MB CM ROT BC VC SV FOC FM OV LR ARC",  # LaSOT
    16: "DEF OCC DIS BC OV SV FM MB TC IV LR ARV vehicle drone surveillance hand-held",  # LSOTB-TIR
}


def otb(folder: Path) -> Iterator[Sequence]:
    """A folder may hold two targets, and Human4's first file is empty."""
    files = [file for file in sorted(folder.glob("groundtruth_rect*.txt")) if read_text(file).strip()]
    for file in files:
        truth: Any = file
        if folder.name.lower() == "tiger1" and len(table := open_table(file, "")) == TIGER1_ROWS:
            truth = table.numbers(range(4))[OTB_FIRST_FRAMES["tiger1"] :]
        yield Sequence(
            folder.name + "-".join(["", *re.findall(r"\d+", file.stem)]),
            truth,
            "one-pass",
            folder,
            first_frame=OTB_FIRST_FRAMES.get(folder.name.lower(), 0),
            pixel_origin=1,
            attributes=_words(folder / "attrs.txt"),
            other_name=folder.name if len(files) == 1 else None,
        )


def temple_colour(folder: Path) -> Iterator[Sequence]:
    truth, span = (folder / f"{folder.name}_{part}.txt" for part in ("gt", "frames"))
    if truth.exists() and span.exists():
        numbers = [int(image.stem) for image in folder.glob("img/*.jpg") if image.stem.isdigit()]
        first = int(np.count_nonzero(np.array(numbers) < _numbers(span)[0]))
        attributes = _words(folder / f"{folder.name}_att.txt")
        yield Sequence(folder.name, truth, "one-pass", folder, first, pixel_origin=1, attributes=attributes)


def with_groundtruth(folder: Path) -> Iterator[Sequence]:
    """GOT-10k, LaSOT, TNL2K, VOT and its thermal and depth sets, and a video beside its truth."""
    truth = folder / "groundtruth.txt"
    if not truth.exists():
        return
    frames = next(folder.glob("video.*"), None) or inner_folder(folder, ("color", "imgs", "ir"))
    sentences = [
        read_text(file).strip() for file in (folder / "nlp.txt", folder / "language.txt") if file.exists()
    ]
    tags = [file for file in sorted(folder.iterdir()) if file.suffix in (".tag", ".label")]
    facts: dict[str, Any] = {"protocol": "long-term", "sentence": next(iter(sentences), None)}
    if (folder / "cover.label").exists() or folder.name.startswith("GOT-10k"):
        facts["protocol"] = "GOT-10k"
        if (folder / "cover.label").exists():
            resolution = re.search(r"resolution: *\((\d+), *(\d+)\)", read_text(folder / "meta_info.ini"))
            facts |= {
                "absent": _numbers(folder / "cover.label") == 0,
                "size": resolution and tuple(map(float, resolution.groups())),
            }
    elif (folder / "out_of_view.txt").exists():
        absent = _numbers(folder / "out_of_view.txt") + _numbers(folder / "full_occlusion.txt") > 0
        facts |= {"protocol": "LaSOT", "absent": absent}
    elif sentences:
        facts["protocol"] = "LaSOT"
    elif tags or (folder / "sequence").exists():
        facts["protocol"] = "VOT"
        facts["attributes"] = tuple(file.stem for file in tags if _numbers(file).any())
    elif (table := open_table(truth, "")).names or table.width not in (4, 8):
        facts["protocol"] = None  # it may be of many objects
    yield Sequence(folder.name, truth, frames=frames, others=_others(folder), **facts)


def colour_and_thermal(folder: Path) -> Iterator[Sequence]:
    """LasHeR, which is scored on one truth; RGBT234; and GTOT, whose boxes are corners."""
    if "lasher" in "".join(folder.parts[-3:]).lower() and (folder / "init.txt").exists():
        yield Sequence(
            folder.name, folder / "init.txt", "one-pass", folder / "visible", others=_others(folder)
        )
    elif (folder / "visible.txt").exists() and (folder / "infrared.txt").exists():
        yield Sequence(
            folder.name,
            folder / "visible.txt",
            "RGB-T",
            folder / "visible",
            thermal_truth=folder / "infrared.txt",
            others=_others(folder),
        )
    elif (folder / "groundTruth_v.txt").exists():
        xyxy = [open_table(folder / f"groundTruth_{sensor}.txt", "").numbers(range(4)) for sensor in "vi"]
        colour, thermal = map(to_xywh, xyxy)
        yield Sequence(
            folder.name, colour, "GTOT", folder / "v", thermal_truth=thermal, others=_others(folder)
        )


def princeton(folder: Path) -> Iterator[Sequence]:
    """Only the validation sequences have truth, which ends in a column of frame numbers."""
    if (folder / "init.txt").exists() and (folder / "depth").is_dir():
        truth = folder / f"{folder.name}.txt"
        xywh = open_table(truth if truth.exists() else folder / "init.txt", "").numbers(range(4))
        yield Sequence(
            folder.name,
            xywh,
            "long-term",
            next(folder.glob("video.*"), folder / "rgb"),
            others=_others(folder),
        )


def need_for_speed(folder: Path) -> Iterator[Sequence]:
    """The 30 frames/s version. Its truth may have the rows of the 240 frames/s one."""
    slow, quick = NFS_RATES
    truth, frames = folder / f"{slow}/{folder.name}.txt", folder / f"{slow}/{folder.name}"
    if truth.exists():
        xyxy, count = open_table(truth, "").numbers(range(1, 5)), len(list(frames.glob("*.jpg")))
        xyxy = xyxy[:: quick // slow][:count] if len(xyxy) > 2 * count else xyxy
        yield Sequence(folder.name, to_xywh(xyxy), "one-pass", frames)


def matlab_toolkit(folder: Path) -> Iterator[Sequence]:
    """UAV123, PTB-TIR and LSOTB-TIR. Their configSeqs.m says where each target's frames are, and begin."""
    if not (folder / "configSeqs.m").exists():
        return
    truths = inner_folder(folder, ("anno/UAV123", "anno/UAV123_10fps", "anno/UAV20L", "tiranno", "anno"))
    is_slow = "10fps" in truths.name
    entry = r"'name', *'([^']+)', *'path', *'([^']+)', *'startFrame', *(\d+)"
    entries = re.findall(entry, read_text(folder / "configSeqs.m"))  # UAV's subsets repeat some names
    for name, path, start in {each[0]: each for each in entries if ("10fps" in each[1]) == is_slow}.values():
        if (truth := truths / f"{name}.txt").exists():
            yield Sequence(
                name,
                truth,
                "one-pass",
                folder.joinpath(*PureWindowsPath(path).parts[-3:]),
                int(start) - 1,
                pixel_origin=1,
                fps=10 if is_slow else None,
                attributes=_flagged(truth),
            )


def tracking_net(folder: Path) -> Iterator[Sequence]:
    if (folder / "frames").is_dir():
        for truth in sorted(folder.glob("anno/*.txt")):
            yield Sequence(truth.stem, truth, "TrackingNet", folder / "frames" / truth.stem)


def masks(folder: Path) -> Iterator[Sequence]:
    """DAVIS, and a video beside its masks."""
    if (folder / "masks").is_dir():
        yield Sequence(folder.name, folder / "masks", "DAVIS", next(folder.glob("video.*"), None))
    for truth in sorted(folder.glob("Annotations/480p/*/")):
        yield Sequence(truth.name, truth, "DAVIS", folder / "JPEGImages/480p" / truth.name)


def loose(folder: Path, tables: list[Path]) -> Iterator[Sequence]:
    """A file for each sequence, with the side files of LaSOT's toolkit if it has them; or one of masks."""
    for truth in tables:
        absent, sentence = folder / "absent" / truth.name, folder / "nlp" / truth.name
        facts: dict[str, Any] = {}
        if absent.exists():
            words = read_text(sentence).strip() if sentence.exists() else None
            facts = {"protocol": "LaSOT", "absent": _numbers(absent) > 0, "sentence": words}
        yield Sequence(truth.stem, truth, attributes=_flagged(truth), **facts)
    if not tables and any(folder.glob("*.png")):
        yield Sequence(folder.name, folder, "DAVIS")


def _others(folder: Path) -> dict[str, Path]:
    thermal = [
        *folder.glob("thermal.*"),
        folder / "infrared",
        folder / "i",
        *[folder / "ir"] * (folder / "color").is_dir(),
    ]
    places = {"thermal": thermal, "depth": [folder / "depth"]}
    return {name: found for name, each in places.items() if (found := next(filter(Path.exists, each), None))}


def _flagged(truth: Path) -> tuple[str, ...]:
    """The attributes in a toolkit's att/ folder. Those of an unknown toolkit go by their column."""
    file = truth.parent / "att" / truth.name
    flags = _numbers(file) if file.exists() else np.empty(0)
    names = ATTRIBUTES.get(len(flags), "").split() or [f"column {n + 1}" for n in range(len(flags))]
    return tuple(name for name, flag in zip(names, flags, strict=True) if flag)


def _words(file: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[\w-]+", read_text(file))) if file.exists() else ()


def _numbers(file: Path) -> Array:
    try:
        return np.array(read_text(file).replace(",", " ").split(), float)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
