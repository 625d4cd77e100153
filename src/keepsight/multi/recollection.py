"""A cost from a network that reads each track's latest sightings."""

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.plain import warped
from keepsight.motion.adaptive import measure
from keepsight.multi.plugins import Moment, Pairs, Plugin
from keepsight.multi.state import TENTATIVE
from keepsight.networks.graph import Network
from keepsight.solvers.assignment import NONE

SIGHTINGS = 16
REACH = 0.5  # box sizes past a track's box, within which the networks have learned to judge
TENTATIVE_COST = 2.0


class Recollection(Plugin):
    """It is both a plug-in and a cost term. The cost is minus the log-odds of a match."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._sightings = np.zeros((0, SIGHTINGS, 6))  # x1, y1, x2, y2, score, time

    def predicted(self, moment: Moment) -> None:
        if moment.warp is not None:
            self._sightings[..., :4] = warped(moment.warp, self._sightings[..., :4])

    def __call__(self, pairs: Pairs) -> Array:
        moment, sightings = pairs.moment, self._sightings
        ages = moment.engine["time"] - sightings[..., 5]
        (odds,) = self._network(
            sightings=np.stack(
                [*measure(np.moveaxis(sightings, -1, 0)), sightings[..., 4], ages], -1, dtype="f"
            ),
            detections=np.stack([*measure(moment.xyxy.T), moment.scores], -1, dtype="f"),
            tracks=pairs.tracks,
            rows=pairs.rows.astype(np.int64),
        )
        return TENTATIVE_COST * (moment.tracks["state"][pairs.tracks] & TENTATIVE > 0) - odds

    def updated(self, moment: Moment) -> None:
        self._sightings, (tracks, rows) = moment.carried(self._sightings), moment.seen()
        new = np.column_stack(
            [moment.xyxy[rows], moment.scores[rows], np.full(len(rows), moment.engine["time"])]
        )
        shifted = np.concatenate([self._sightings[tracks, 1:], new[:, None]], 1)
        self._sightings[tracks] = np.where(
            moment.tracks["was"][tracks, None, None] == NONE, new[:, None], shifted
        )
