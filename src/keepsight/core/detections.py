"""What a detector found in one frame."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keepsight.core import boxes3d
from keepsight.core.arrays import Array, as_numbers, as_rows
from keepsight.core.errors import InputError
from keepsight.core.limits import MOST_VALUE
from keepsight.core.shapes import POINT_RADIUS, as_masks, mask_bounds, oriented_bounds, point_bounds

# The columns of a detection array.
X1, Y1, X2, Y2, SCORE, CLASS = range(6)


class Detections:
    """Columns with a row for each object, checked on construction.

    Give `xyxy`, `box3d`, or a shape whose bounds become `xyxy`: `cxcywha`, an oriented box with its angle
    in radians from x towards y; `masks`, as `(N, H, W)`; or `points`, as `x, y`, with a `radius` in pixels.
    `velocities` go with `box3d`, in metres a second along x and y. Scores default to 1 and classes to 0.

    >>> len(Detections(xyxy=[[10, 20, 50, 120]], scores=[0.9]))
    1
    """

    __slots__ = (
        "box3d",
        "classes",
        "cxcywha",
        "embeddings",
        "masks",
        "points",
        "scores",
        "velocities",
        "xyxy",
    )

    def __init__(
        self,
        xyxy: ArrayLike | None = None,
        *,
        box3d: ArrayLike | None = None,
        cxcywha: ArrayLike | None = None,
        masks: ArrayLike | None = None,
        points: ArrayLike | None = None,
        radius: ArrayLike = POINT_RADIUS,
        scores: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        embeddings: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
    ) -> None:
        self.box3d = None if box3d is None else as_rows(box3d, "box3d", 7)
        self.cxcywha = None if cxcywha is None else as_rows(cxcywha, "cxcywha", 5)
        self.masks = None if masks is None else as_masks(masks)
        self.points = None if points is None else as_rows(points, "points", 2)
        self.xyxy = self._bounds(radius) if xyxy is None else as_rows(xyxy, "xyxy", 4)
        if self.xyxy is None and self.box3d is None:
            raise InputError("detections need xyxy=, box3d=, cxcywha=, masks= or points=")
        count = len(next(boxes for boxes in (self.xyxy, self.box3d) if boxes is not None))
        self.scores = np.ones(count) if scores is None else as_numbers(scores, "scores").ravel()
        self.classes: Array = np.zeros(count) if classes is None else as_numbers(classes, "classes").ravel()
        self.embeddings = None if embeddings is None else _as_embeddings(embeddings)
        self.velocities = None if velocities is None else as_rows(velocities, "velocities", 2)
        for name in self.__slots__:
            column: Sized | None = getattr(self, name)
            if column is not None and len(column) != count:
                raise InputError(f"detections have {count} boxes, but {len(column)} {name}")
        if self.box3d is not None:
            boxes3d.check_rows(np.column_stack([self.box3d, self.scores, self.classes]))
        if self.xyxy is not None:
            rows = self.as_array()
            if self.box3d is not None:  # NaN stands for a 3D box with no image box
                rows[np.isnan(self.xyxy).any(axis=1), :SCORE] = 0, 0, 1, 1
            check_rows(rows)
        self.classes = self.classes.astype(np.int64)

    def _bounds(self, radius: ArrayLike) -> Array | None:
        if self.cxcywha is not None:
            return oriented_bounds(self.cxcywha)
        if self.masks is not None:
            return mask_bounds(self.masks)
        return None if self.points is None else point_bounds(self.points, radius)

    @property
    def has_shapes(self) -> bool:
        return self.cxcywha is not None or self.masks is not None

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        return f"Detections({len(self)} rows)"

    def as_array(self) -> Array:
        """Rows of `x1, y1, x2, y2, score, class`."""
        if self.xyxy is None:
            raise InputError(
                "these detections have box3d only: give xyxy too, or use a 3D tracker such as 3d"
            )
        rows = np.empty((len(self.xyxy), CLASS + 1))  # twice as quick as stacking
        rows[:, :SCORE], rows[:, SCORE], rows[:, CLASS] = self.xyxy, self.scores, self.classes
        return rows


def _as_embeddings(value: ArrayLike) -> Array:
    embeddings = as_numbers(value, "embeddings")
    if len(embeddings) and (embeddings.ndim != 2 or not embeddings.size):
        raise InputError(f"embeddings must have the shape (N, D), not {embeddings.shape}")
    for row, *_ in np.argwhere(~(np.abs(embeddings) <= MOST_VALUE)):
        raise InputError(f"embedding row {row}: {FAULTS[0]}")
    return embeddings


def faults(row: Any) -> tuple[Any, Any, Any]:
    """Whether a row has each of `FAULTS`.

    Plain arithmetic, so that the same rules serve a compiled kernel row by row, and NumPy for all the
    rows of a transposed table at once.
    """
    size = abs(row[X1]) + abs(row[Y1]) + abs(row[X2]) + abs(row[Y2]) + abs(row[SCORE])
    class_id = row[CLASS] if len(row) > CLASS else size * 0
    return (
        (size != size) | (size + abs(class_id) > MOST_VALUE),
        (row[X2] <= row[X1]) | (row[Y2] <= row[Y1]),
        np.floor(class_id) != class_id,
    )


FAULTS = (
    f"a value is NaN, infinite or over {MOST_VALUE:.0e}",
    "the box is empty or inverted",
    "the class is not a whole number",
)


def first_fault(rows: Array) -> tuple[int, str] | None:
    """The first unusable row of a detection array, and what is wrong with it."""
    with np.errstate(invalid="ignore", over="ignore"):
        found = np.argwhere(np.transpose(faults(rows.T)))
    return (int(found[0, 0]), FAULTS[found[0, 1]]) if len(found) else None


def check_rows(rows: Array) -> None:
    if fault := first_fault(rows):
        row, cause = fault
        values = ", ".join(f"{value:g}" for value in rows[row])
        raise InputError(f"detection row {row}: {cause} (x1, y1, x2, y2, score[, class] = {values})")


def as_table(detections: Detections | ArrayLike | None) -> Array:
    """Any form of a frame's detections as a new array of rows."""
    if isinstance(detections, Detections):
        return detections.as_array()
    return as_rows([] if detections is None else detections, "detections", 5, 6).copy()


def as_table_3d(detections: Detections | ArrayLike | None) -> Array:
    """Any form of a frame's 3D detections, as a new array with all the columns of `core.boxes3d`."""
    if not isinstance(detections, Detections):
        rows = as_rows([] if detections is None else detections, "3D detections", 8, 9)
        table = np.full((len(rows), boxes3d.COLUMNS), np.nan)
        table[:, boxes3d.CLASS], table[:, : rows.shape[1]] = 0, rows
        return table
    table = np.full((len(detections), boxes3d.COLUMNS), np.nan)
    if len(detections):
        if detections.box3d is None:
            raise InputError("this tracker needs 3D detections (box3d), and these have image boxes only")
        table[:, : boxes3d.BOX], table[:, boxes3d.SCORE], table[:, boxes3d.CLASS] = (
            detections.box3d,
            detections.scores,
            detections.classes,
        )
        if detections.velocities is not None:
            table[:, boxes3d.VELOCITY : boxes3d.XYXY] = detections.velocities
        if detections.xyxy is not None:
            table[:, boxes3d.XYXY :] = detections.xyxy
    return table
