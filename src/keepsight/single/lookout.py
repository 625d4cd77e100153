"""Looking beyond the engine's window: for a lost target, and for the things that resemble it."""

import math

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.senses import Views
from keepsight.single.engine import Sighting, distance
from keepsight.single.fusion import Fusion
from keepsight.single.rivals import Rivals

NEIGHBOURHOOD = 60  # windows: all are surveyed on the first frame, and patrolled after it
SEARCH_LOOKS = 4  # a frame, which bounds the time that a lost target costs
SURVEY_EVERY = 8  # frames. Every other frame in between revisits a rival
WORTH_A_SECOND_LOOK = 0.25  # of the target's usual strength
ZOOMS = (1.0, 0.7, 1.0, 1.4)  # of the last known size, for one sweep each
ZOOM_AFTER = 0.5  # seconds lost


class Lookout:
    """Sweeps the frame from the target outwards, a few windows at a time.

    Whatever shows while the target is seen elsewhere is not the target. So patrols note the rivals that
    a search must pass over.
    """

    def __init__(self, engine: Fusion, views: Views, target: Sighting, usual: float) -> None:
        self._engine, self._frame_size = engine, np.array(views.shape[1::-1], float)
        self._rivals = Rivals(engine)
        self._searched = self._sweeps = self._frames = 0
        self._time, self._usual = 0.0, usual
        for place in self._neighbourhood(target):
            self._survey(views, place, target)

    def advance(self, seconds: float, usual: float) -> None:
        """Call it first on each frame, with the target's usual strength."""
        self._time, self._usual = self._time + seconds, usual

    def patrol(self, views: Views, target: Sighting) -> None:
        """Call it on the frames in which the target is clearly seen."""
        self._searched = self._sweeps = 0
        self._frames += 1
        turn, phase = divmod(self._frames, SURVEY_EVERY)
        if phase == 0 and len(places := self._neighbourhood(target)):
            self._survey(views, places[turn % len(places)], target)
        elif phase % 2 and phase // 2 < len(self._rivals):
            self._rivals.revisit(views, self._time, target.centre, target.size, self._usual)

    def search(
        self, views: Views, centre: Array, size: Array, reach: float, lost_for: float
    ) -> Sighting | None:
        """The best candidate in the next few windows within `reach` target sizes of `centre`."""
        self._rivals.revisit(views, self._time, centre, size, self._usual)
        zoomed = size * (ZOOMS[self._sweeps % len(ZOOMS)] if lost_for > ZOOM_AFTER else 1.0)
        places = self._places(centre, zoomed, reach * math.sqrt(size.prod()))
        sightings = [
            self._engine.look(views, place, zoomed) for place in places[self._searched :][:SEARCH_LOOKS]
        ]
        self._searched += SEARCH_LOOKS
        if self._searched >= len(places):
            self._searched, self._sweeps = 0, self._sweeps + 1
        candidates = [each for each in sightings if not self.is_rival(each)]
        if not candidates:
            return None
        best = self._squarely(views, max(candidates, key=Sighting.vetted))
        return None if self.is_rival(best) or distance(best.centre, centre, size) > reach else best

    def is_rival(self, sighting: Sighting) -> bool:
        return self._rivals.includes(sighting, self._time)

    def _survey(self, views: Views, place: Array, target: Sighting) -> None:
        def is_elsewhere(sighting: Sighting) -> bool:
            return bool((np.abs(sighting.centre - target.centre) > target.size).any())

        other = self._engine.look(views, place, target.size)
        if is_elsewhere(other) and is_elsewhere(other := self._squarely(views, other)):
            self._rivals.consider(other, self._time, self._usual)

    def _squarely(self, views: Views, glimpse: Sighting) -> Sighting:
        """Near the rim of a window, an engine sees a thing only weakly."""
        if glimpse.vetted() < WORTH_A_SECOND_LOOK * self._usual:
            return glimpse
        return self._engine.look(views, glimpse.centre, glimpse.size)

    def _neighbourhood(self, target: Sighting) -> Array:
        radius = math.sqrt(NEIGHBOURHOOD * (self._engine.view * target.size).prod())
        return self._places(target.centre, target.size, radius)[:NEIGHBOURHOOD]

    def _places(self, centre: Array, size: Array, radius: float) -> Array:
        """The centres of the windows that tile the frame around the target's own, nearest first."""
        stride = self._engine.view * size
        low, high = np.maximum(centre - radius, 0), np.minimum(centre + radius, self._frame_size)
        first, last = np.round((low - centre) / stride), np.round((high - centre) / stride)
        x, y = (np.arange(first[i], last[i] + 1) * stride[i] for i in (0, 1))
        rows, columns = np.divmod(np.argsort(x**2 + y[:, None] ** 2, axis=None, kind="stable")[1:], len(x))
        return centre + np.column_stack([x[columns], y[rows]])
