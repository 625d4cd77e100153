"""A correlation filter and SAM 2, each correcting the other.

The filter is quick, sees wide, knows the target's look-alikes, and keeps its box while part of the target is
hidden. SAM 2 holds on through changes of pose and size, but its mask may shrink to a part or spill onto a
neighbour. So the filter has the say for as long as it is trusted. It loses that trust when it falters while
SAM 2 sees well, and earns it back by agreeing.
"""

import math
from copy import deepcopy
from dataclasses import replace

import numpy as np

from keepsight.core.arrays import Array
from keepsight.core.errors import InputError
from keepsight.core.estimate import Estimate, Status
from keepsight.features.senses import Views
from keepsight.geometry.boxes import overlap
from keepsight.geometry.plain import centre_of, size_of, xywh_around, xyxy_of
from keepsight.single.engine import distance
from keepsight.single.mask_finder import GOOD, MaskFinder, Sighting
from keepsight.single.prompts import Prompt
from keepsight.single.pursuit import MOMENTUM, REACH, REACH_GROWTH, SURE, VELOCITY_RATE, Pursuit
from keepsight.single.segmenter import Guess, Segmenter

# Overlaps of the two boxes.
JUMP, APART, AGREED, CLOSE = 0.1, 0.4, 0.7, 0.8
FIRM = 0.7  # the filter's score under which it falters
TRUSTED = 0.5
# Times are in seconds.
TRUST_FALL_TIME, TRUST_RISE_TIME = 0.1, 2.0
PULL_TIME, SIZE_TIME = 0.5, 0.4  # in which a trusted filter, and the usual size, follow the mask
LEAST_WAIT = 0.06  # between looks, unless the filter has lost the target
RESTORE_AFTER = 0.3  # lost, after which the filter from before a restart gets its turn
HURRIED, CALM = 0.5, 1.5  # multiples of the wait, after the two have differed, and been close
# Changes of size are logarithms: of a side for the first, and of the area for the rest.
DISCORD, SPILL, HIDING, LEAVING, ODD = 0.3, 0.4, -0.35, -0.2, 0.6
FILTERS_SHARE = 0.25  # of the box, where it is sure and the two are in accord


class Duet:
    """SAM 2 looks at least `every` seconds. A start from a mask uses `for_masks`, and favours the mask."""

    def __init__(self, pursuit: Pursuit, for_boxes: Segmenter, for_masks: Segmenter, every: float) -> None:
        self.pursuit, self._segmenters, self._every = pursuit, (for_boxes, for_masks), every

    def start(self, views: Views, prompt: Prompt) -> Estimate:
        if not views.has_picture:
            raise InputError(
                "SAM 2 needs a colour or thermal image in the first frame, and that is missing or blank"
            )
        has_mask = prompt.mask is not None
        self._finder = MaskFinder(self._segmenters[has_mask], views.picture, prompt)
        self.pursuit.start(views, prompt)
        self._mask: tuple[Guess, Array] | None = (
            self._finder.first_guess,
            self.pursuit.centre,
        )  # the latest, and the filter's centre then
        self._spare: Pursuit | None = None
        self._xyxy, self._size, self._velocity = xyxy_of(prompt.xywh), self._finder.first_size, np.zeros(2)
        self._trust, self._pace = float(not has_mask), HURRIED
        self._lost_for, self._since, self._searches = 0.0, 0.0, 0
        return Estimate(prompt.xywh, 1.0, Status.TRACKED, self._finder.first_mask)

    def step(self, views: Views, seconds: float) -> Estimate:
        quick = self.pursuit.step(views, seconds)
        self._since += seconds
        if not views.has_picture:
            return quick if quick.status is Status.LOST else self._moved(quick, seconds)
        quick = self._vetoed(views, quick, seconds)
        if self._may_wait(quick):
            return self._moved(replace(quick, mask=self._carried_mask(views)), seconds)
        elapsed, self._since, self._pace, self._mask = self._since, 0.0, HURRIED, None
        if sighting := self._find(views, quick, seconds):
            return self._moved(self._merge(views, sighting, quick, elapsed), seconds)
        if self._leads(quick):
            self._size = _towards(self._size, quick.xywh[2:], _share(elapsed, SIZE_TIME))
            return self._moved(Estimate(quick.xywh, quick.score / 2, Status.UNCERTAIN), seconds)
        self._lost_for, self._velocity = self._lost_for + seconds, np.zeros(2)
        xyxy = quick.xyxy if quick.status is not Status.LOST and self._trust > TRUSTED else self._xyxy
        if self._spare and self._lost_for > RESTORE_AFTER:
            self.pursuit, self._spare, self._trust = self._spare, None, 1.0
            self.pursuit.centre = centre_of(self._xyxy)
        return Estimate(xywh_around(centre_of(xyxy), size_of(xyxy)), 0.0, Status.LOST)

    def _vetoed(self, views: Views, quick: Estimate, seconds: float) -> Estimate:
        """The filter may not jump away while SAM 2 still sees the target where it was."""
        own = self._xyxy + np.tile(self._velocity * seconds, 2)
        if self._lost_for or quick.status is Status.LOST or overlap(quick.xyxy, own) > JUMP:
            return quick
        sighting = self._finder.look(views.picture, [own], self._size, 1.0)
        if not (
            sighting
            and overlap(sighting.xyxy, own) > APART
            and self._finder.believes(views.picture, sighting, self._size, is_jump=False)
        ):
            return quick
        self.pursuit.correct(views, centre_of(sighting.xyxy), size_of(own), self._velocity)
        return Estimate(xywh_around(centre_of(own), size_of(own)), 0.0, Status.LOST)

    def _leads(self, quick: Estimate) -> bool:
        return quick.score >= SURE and self._trust > TRUSTED

    def _may_wait(self, quick: Estimate) -> bool:
        if self._lost_for or quick.status is Status.LOST or (quick.score < SURE and self._trust <= TRUSTED):
            return False
        return self._since + 1e-6 < (
            self._every * self._pace if self._leads(quick) else min(self._every, LEAST_WAIT)
        )

    def _carried_mask(self, views: Views) -> Array | None:
        if self._mask is None:
            return None
        guess, centre = self._mask
        return guess.mask(views.shape, shift=self.pursuit.centre - centre)

    def _moved(self, estimate: Estimate, seconds: float) -> Estimate:
        step = (centre_of(estimate.xyxy) - centre_of(self._xyxy)) * (not self._lost_for)
        self._velocity += VELOCITY_RATE * (MOMENTUM * step / seconds - self._velocity)
        self._xyxy, self._lost_for = estimate.xyxy, 0.0
        return estimate

    def _find(self, views: Views, quick: Estimate, seconds: float) -> Sighting | None:
        own, widening = self._xyxy + np.tile(self._velocity * seconds, 2), 1.0
        keeps_up = quick.score >= SURE and not self._lost_for and overlap(quick.xyxy, own) > 0.3
        expected = [quick.xyxy, own] if self._leads(quick) or keeps_up else [own]
        is_searching = self._lost_for > 0 and len(expected) == 1
        if is_searching:
            self._searches += 1
            widening = min(2.0 ** (self._searches % 3), 1.5 + 8 * self._lost_for)
        sighting = self._finder.look(
            views.picture, expected, np.maximum(self._size, size_of(expected[0])), widening
        )
        if sighting is None:
            return None
        is_jump = is_searching or max(overlap(sighting.xyxy, box) for box in expected) <= JUMP
        is_far = (
            distance(centre_of(sighting.xyxy), centre_of(own), self._size)
            > REACH + REACH_GROWTH * self._lost_for
        )
        if is_jump and (is_far or self._leads(quick) or self.pursuit.is_rival(sighting.xyxy)):
            return None
        return sighting if self._finder.believes(views.picture, sighting, self._size, is_jump) else None

    def _merge(self, views: Views, sighting: Sighting, quick: Estimate, elapsed: float) -> Estimate:
        guess, centre, size = sighting.guess, centre_of(sighting.xyxy), size_of(sighting.xyxy)
        quick_centre, quick_size, is_held = (
            centre_of(quick.xyxy),
            quick.xywh[2:],
            quick.status is not Status.LOST,
        )
        agreement = overlap(sighting.xyxy, quick.xyxy) * is_held
        growth = math.log(size.prod() / self._size.prod())
        is_hiding = (growth < LEAVING and guess.touches_border(views.shape)) or (
            growth < HIDING and self._trust > TRUSTED
        )
        is_good = guess.quality > GOOD and guess.presence > 1 and not is_hiding
        self._judge_filter(quick.score, agreement, is_good, elapsed)

        # The mask's share in each axis falls as its size differs from that of a filter that is sure.
        sureness = self._trust * (max(quick.score, FIRM) if is_hiding else quick.score) ** 2 * is_held
        share = (1 - FILTERS_SHARE * sureness) / (1 + sureness * (np.log(size / quick_size) / DISCORD) ** 2)
        spills = sureness * math.log(size.prod() / quick_size.prod()) >= SPILL
        is_trusted = is_good and not spills and self._trust * abs(growth) < ODD
        if is_trusted:
            self._finder.remember(guess, elapsed)

        follows = self._trust < TRUSTED and not is_hiding
        if agreement < APART and is_trusted and share.min() > APART:
            self._spare, self._trust = self._spare or deepcopy(self.pursuit), 0.0
            self.pursuit.correct(views, centre, size, self._velocity, afresh=True)
        elif is_held:
            centre, size = quick_centre + share * (centre - quick_centre), _towards(quick_size, size, share)
            if is_trusted or follows:
                pull = _share(elapsed, PULL_TIME * self._trust)
                self.pursuit.correct(
                    views, quick_centre + pull * (centre - quick_centre), _towards(quick_size, size, pull)
                )
        elif follows:
            self.pursuit.correct(views, centre, size, self._velocity)
        lag = 0.03 + SIZE_TIME * self._trust * (1 if is_trusted else 3) + is_hiding
        self._size = _towards(self._size, size, _share(elapsed, lag))
        self._mask = guess, self.pursuit.centre
        status = Status.TRACKED if is_trusted else Status.UNCERTAIN
        return Estimate(xywh_around(centre, size), guess.quality, status, guess.mask(views.shape))

    def _judge_filter(self, score: float, agreement: float, is_good: bool, elapsed: float) -> None:
        self._pace = HURRIED if agreement < AGREED else CALM if agreement > CLOSE else 1.0
        if is_good and score < FIRM and agreement < AGREED:
            self._trust *= math.exp(-elapsed / TRUST_FALL_TIME * (1 - score))
        elif agreement > AGREED and score > FIRM:
            self._trust += (1 - self._trust) * _share(elapsed, TRUST_RISE_TIME)


def _share(elapsed: float, lag: float) -> float:
    """How far a running mean with this lag moves."""
    return elapsed / (elapsed + lag)


def _towards(size: Array, other: Array, share: Array | float) -> Array:
    return size * (other / size) ** share
