"""A mask for each tracked box that has none."""

from collections.abc import Iterable, Iterator

import numpy as np

from keepsight.features.exposure import Exposure
from keepsight.geometry.plain import xyxy_of
from keepsight.networks.sam2 import Sam2
from keepsight.pipeline.outputs import Result
from keepsight.single.segmenter import Segmenter


def with_masks(results: Iterable[Result | None], device: str) -> Iterator[Result | None]:
    """SAM 2 is prompted anew in each frame. An object that is only interpolated is hidden, and gets none."""
    segmenter, exposure = Segmenter(Sam2(device=device), memories=0), Exposure()
    for result in results:
        if result and result.frame is not None:
            image, rows = exposure(result.frame.image), []
            for row in result.rows:
                if row.xywh and row.mask is None and row.status != "interpolated":
                    xyxy = xyxy_of(np.array(row.xywh))
                    row = row._replace(mask=segmenter.boxed(image, xyxy).mask_within(image.shape, xyxy))
                rows.append(row)
            result = result._replace(rows=rows)
        yield result
