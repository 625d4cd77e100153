"""The look-alikes that were seen at the same time as the target, and so are not it."""

from dataclasses import dataclass

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.senses import Views
from keepsight.single.engine import Sighting, distance
from keepsight.single.fusion import Fusion

MAX_RIVALS = 4
RIVAL_LIKENESS = 0.6  # of the target's usual strength
SAME_OBJECT = 0.7  # target sizes


@dataclass
class Rival:
    centre: Array
    velocity: Array
    seen_at: float
    strength: float

    def place(self, time: float) -> Array:
        return self.centre + self.velocity * (time - self.seen_at)


class Rivals:
    def __init__(self, engine: Fusion) -> None:
        self._engine = engine
        self._rivals: list[Rival] = []

    def __len__(self) -> int:
        return len(self._rivals)

    def includes(self, sighting: Sighting, time: float) -> bool:
        return any(
            distance(each.place(time), sighting.centre, sighting.size) < SAME_OBJECT for each in self._rivals
        )

    def consider(self, sighting: Sighting, time: float, usual: float) -> None:
        if sighting.vetted() > RIVAL_LIKENESS * usual and not self.includes(sighting, time):
            self._rivals.append(Rival(sighting.centre, np.zeros(2), time, sighting.vetted()))
            if len(self._rivals) > MAX_RIVALS:
                del self._rivals[int(np.argmin([each.strength for each in self._rivals]))]

    def revisit(self, views: Views, time: float, centre: Array, size: Array, usual: float) -> None:
        """Look for the rival that was seen longest ago. Drop it if it is gone, or has run into the target."""
        if not self._rivals:
            return
        rival = self._rivals.pop(0)
        seen = self._engine.look(views, rival.place(time), size)
        apart = distance(seen.centre, centre, size) > SAME_OBJECT and not self.includes(seen, time)
        if apart and seen.vetted() > RIVAL_LIKENESS * usual:
            velocity = (
                (seen.centre - rival.centre) / (time - rival.seen_at)
                if time > rival.seen_at
                else rival.velocity
            )
            self._rivals.append(Rival(seen.centre, velocity, time, seen.vetted()))
