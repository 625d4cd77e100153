"""The Python face of the 3D trackers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from keepsight.core import boxes3d
from keepsight.core import tracks as reported
from keepsight.core.about import Fps
from keepsight.core.arrays import Array
from keepsight.core.calibration import as_rigid
from keepsight.core.detections import Detections, as_table, as_table_3d
from keepsight.core.errors import InputError
from keepsight.core.frame import Frame, time_of
from keepsight.core.limits import MOST_VALUE
from keepsight.core.tracks import Tracks
from keepsight.geometry.boxes3d import POLYGONS
from keepsight.geometry.projection import lens_of
from keepsight.motion.box_motion import ConstantVelocity
from keepsight.multi.life import LifeCycle
from keepsight.multi.stages import Stage
from keepsight.multi.state import LOST, PREDICTED, PRICED, UPDATED
from keepsight.multi.tracker import OnlineTracker, PredictFor, ScoreRange
from keepsight.solid import kernels
from keepsight.solid.camera import Witness
from keepsight.solid.model import SOLID, Model


class SolidTracker(OnlineTracker):
    """Gives identities to 3D detections. The engine matches them, and keeps the tracks' lives.

    >>> import keepsight as ks
    >>> ks.multi_tracker("3d").update(ks.Detections(box3d=[[12, 3, -1, 4, 1.8, 1.5, 0]])).box3d
    array([[12. ,  3. , -1. ,  4. ,  1.8,  1.5,  0. ]])
    """

    def __init__(
        self,
        *,
        model: Model,
        stages: Sequence[Stage],
        life: LifeCycle,
        predict_for: PredictFor = 0.0,
        score_range: ScoreRange = None,
        fps: Fps = 10.0,
    ) -> None:
        super().__init__(
            motion=ConstantVelocity("xywh"),
            stages=stages,
            life=life,
            predict_for=predict_for,
            score_range=score_range,
            fps=fps,
        )
        self._engine["pauses"] = PREDICTED | PRICED | UPDATED
        self._model, self._solids = model.as_record(), np.zeros(len(self._tracks), SOLID)
        self._polygons = np.zeros(POLYGONS)

    def update(  # type: ignore[override]
        self,
        detections: Detections | ArrayLike | None,
        time: float | None = None,
        frame: Frame | None = None,
        camera: ArrayLike | None = None,
        *,
        pose: ArrayLike | None = None,
        camera_detections: Detections | ArrayLike | None = None,
    ) -> Tracks:
        """Track one frame. Call it for every frame, also those with no detections.

        `detections` has rows of `x, y, z, length, width, height, yaw, score[, class]`. `pose` (or the
        frame's) takes the sensor's axes to the world's. `camera_detections` need a calibrated frame.
        """
        if camera is not None:
            raise InputError("a 3D tracker takes the sensor's motion as pose=, not as a warp")
        table, lens = as_table_3d(detections), None
        if frame is not None:
            time, pose, lens = time_of(frame, time), frame.pose if pose is None else pose, lens_of(frame)
        pose = None if pose is None else as_rigid(pose, "the pose")
        witness = None if camera_detections is None else Witness(as_table(camera_detections), lens)
        with self._turn:
            rows = np.empty((len(table), 5))
            if not kernels.take_in(self._model, table, self.score_range is not None, rows):
                boxes3d.check_rows(table)
                raise InputError(f"detections may not have values near {MOST_VALUE:.0e}")
            if witness:
                table[:, boxes3d.SCORE], rows[:, 4] = witness.rescored(
                    table, self.scaled(table[:, boxes3d.SCORE]), self._as_given
                )
            self._table, self._pose, self._witness = table, pose, witness
            lines = super().update(rows, time)._table
            found = np.empty((len(lines), reported.COLUMNS_3D))
            found = found[: kernels.report(self._tracks, self._model, self._solids, lines, found)]
        if lens:
            unseen = (found[:, reported.ROW] < 0) | np.isnan(found[:, 0])
            found[unseen, :4] = lens.bounds(found[unseen, reported.BOX3D : reported.VELOCITY])
        return Tracks(found)

    def scaled(self, scores: Array) -> Array:
        return super().scaled(expit(scores) if self._model["has_logits"][0] else scores)

    def _as_given(self, chances: Array) -> tuple[Array, Array]:
        """Scores from 0 to 1 on the detector's scale, and on the engine's."""
        low, high = self.score_range or (0, 1)
        given = logit(chances) if self._model["has_logits"][0] else low + (high - low) * chances
        return given, given if self.score_range else chances

    def _attend(self, rows: Array, given: Detections | None, warp: Array | None) -> None:
        if self._pose is not None:
            kernels.move(self._model, self._solids, self._tracks[: self._engine["count"][0]], self._pose)
            self._pose = None
        kernels.attend(
            self._engine,
            self._tracks,
            self._model,
            self._solids,
            self._table,
            rows,
            self._scratch,
            self._polygons,
        )
        if self._witness and self._engine["reached"][0] == UPDATED:
            tracks = self._tracks[: self._engine["count"][0]]
            unseen = np.flatnonzero(tracks["state"] & LOST)
            tracks["seen_at"][unseen[self._witness.sees(self._solids["box"][tracks["slot"][unseen]])]] = (
                self.time
            )

    def _grow(self, more: int) -> None:
        super()._grow(more)
        self._solids = np.concatenate([self._solids, np.zeros(len(self._tracks) - len(self._solids), SOLID)])
