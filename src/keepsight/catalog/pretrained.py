"""Single-object trackers with pretrained networks. Their weights are fetched on first use."""

from typing import Annotated, Any

from keepsight.catalog.correlation import SENSORS
from keepsight.catalog.deep import MOBILENET_WEIGHTS, Device, Threads, Weights, balanced_engine
from keepsight.catalog.recipe import recipe
from keepsight.core.about import About, Fps
from keepsight.networks.sam2 import Sam2
from keepsight.perception.hub import OPEN_VOCABULARY
from keepsight.single.duet import Duet
from keepsight.single.pursuit import Pursuit
from keepsight.single.segmenter import Segmenter
from keepsight.single.tracker import FusionLevel, LanguageModel, SingleTracker

Model = Annotated[str, About("SAM 2.1's size: tiny, small, base-plus or large")]
Crop = Annotated[
    int, About("the side, in pixels, to which the crop is resampled; a multiple of 32", 64, 1024)
]
Memories = Annotated[int, About("trusted frames that are remembered, beside the prompted one", 1, 6)]

SAM2_WEIGHTS = f"facebook/sam2.1-hiera-tiny (Apache-2.0, 156 MB) and {MOBILENET_WEIGHTS}"


def with_sam2(
    every: float,
    *,
    model: Model = "tiny",
    crop: Crop = 224,
    mask_crop: Annotated[
        int, About("`crop`, for a target that starts from a mask or a click", 64, 1024)
    ] = 320,
    memories: Memories = 6,
    weights: Weights = "",
    device: Device = "cpu",
    threads: Threads = 2,
    fusion: FusionLevel = "late",
    language_model: LanguageModel = OPEN_VOCABULARY,
    fps: Fps = 30.0,
) -> SingleTracker:
    for_boxes, for_masks = (Sam2(model, weights, side, device, threads) for side in (crop, mask_crop))
    duet = Duet(
        Pursuit(balanced_engine(), refind=True),
        Segmenter(for_boxes, memories),
        Segmenter(for_masks, memories),
        every,
    )
    return SingleTracker(duet, fps=fps, fusion=fusion, language_model=language_model, for_clicks=for_masks)


@recipe(
    paper="Ravi et al., SAM 2: Segment Anything in Images and Videos, ICLR 2025",
    departures=(
        "It sees a crop around the target, not the whole frame at 1024 pixels, and widens it while lost.",
        "On the CPU, large matrix products have 7-bit weights and 8-bit inputs.",
        "Of its three masks, it picks by motion as well as by quality, as SAMURAI does.",
        "Only trusted frames enter the memory, and ages count those frames.",
        "The prompted frame's pointer comes from the prompt's box, and is never more than 16 frames old.",
        "`balanced` runs beside it, to place the crop, steady the box, and search for a lost target.",
    ),
    sensors=SENSORS,
    weights=SAM2_WEIGHTS,
    engine=with_sam2,
)
def sam2(**settings: Any) -> SingleTracker:
    """SAM 2.1 on every frame, in a crop that moves with the target. It gives masks."""
    return with_sam2(0, **settings)


@recipe(paper=None, sensors=SENSORS, weights=SAM2_WEIGHTS, engine=with_sam2)
def accurate(
    *,
    every: Annotated[float, About("the usual seconds between two looks with SAM 2", 0)] = 0.2,
    **settings: Any,
) -> SingleTracker:
    """`balanced` on every frame, and SAM 2 now and then and whenever that is in doubt."""
    return with_sam2(every, **settings)
