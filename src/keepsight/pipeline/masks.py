"""A mask for each tracked box that has none."""

from collections.abc import Iterable, Iterator

import numpy as np

from keepsight.features.exposure import Exposure
from keepsight.networks.sam2 import Sam2
from keepsight.pipeline.outputs import Result
from keepsight.single.segmenter import Segmenter


def with_masks(results: Iterable[Result | None], device: str) -> Iterator[Result | None]:
    """SAM 2 is prompted anew in each frame. An object that is only interpolated is hidden, and gets none."""
    segmenter, exposure = Segmenter(Sam2(device=device), memories=0), Exposure()
    for result in results:
        if result and result.frame is not None:
            image, tracks = exposure(result.frame.image), result.tracks
            masks = list(result.masks) or [None] * len(tracks)
            for row in np.flatnonzero(~np.isnan(tracks.xyxy[:, 0]) & (tracks.status != "interpolated")):
                if masks[row] is None:
                    masks[row] = segmenter.boxed(image, tracks.xyxy[row]).mask_within(
                        image.shape, tracks.xyxy[row]
                    )
            result = result._replace(masks=masks)
        yield result
