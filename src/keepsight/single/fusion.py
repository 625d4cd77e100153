"""An engine for each camera, and one answer from them all."""

from copy import deepcopy
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.features.crop import Picture, Stack
from keepsight.features.senses import Views
from keepsight.single.engine import FIRST_USUAL, Answer, Engine, Sighting
from keepsight.single.peaks import find_peak
from keepsight.single.ranging import Ranging, readings
from keepsight.single.second_opinion import SecondOpinion

USUAL_RATE = 0.03
SOLE_SAY = 3.0  # the most seconds for which the best camera, on its return, looks for the target alone
LESSON = 3  # frames: to save time, all but the best camera learn this much at once


class Camera:
    def __init__(self, engine: Engine, image: Picture, centre: Array, size: Array) -> None:
        engine.start(image, centre, size)
        self.engine, self.opinion = engine, SecondOpinion(image, centre, size)
        self.usual = max(FIRST_USUAL * engine.look(image, centre, size).strength, 1e-3)

    def reliability(self, answer: Answer) -> float:
        """High while the target has contrast, and the response has one peak and little else."""
        response = answer.response.ravel()
        clarity = max(response.max(), 0) ** 2 / (response @ response + 1e-9)
        return float(np.sqrt(clarity) * self.opinion.contrast + 1e-9)


class Part(NamedTuple):
    """One camera's part in a sighting."""

    name: str
    share: float
    sighting: Sighting
    thumbnail: Array


class Fusion:
    """Late fusion adds the cameras' responses, and middle fusion their features. Early stacks pixels."""

    def __init__(self, engine: Engine) -> None:
        self._template, self.level = engine, "late"
        self.ranging: Ranging | None = None

    def start(self, views: Views, centre: Array, size: Array) -> None:
        self._cameras: dict[str, Camera] = {}
        self.ranging = None
        self.blind_for = self._back_for = 0.0  # seconds for which the best camera was out, and since
        self._frames, self._was_sure = 0, False
        self._resting: str | None = None
        self._stacked = list(views.each) if self.level == "early" and len(views.each) > 1 else []
        self._enlist(views, centre, size)
        if not self._cameras:
            self._cameras[views.main] = Camera(deepcopy(self._template), views.picture, centre, size)
        self._first = next(iter(self._cameras.values()))
        self.view = self._first.engine.view

    @property
    def is_back(self) -> bool:
        """Whether the best camera has returned, and has yet to find the target."""
        return bool(self.blind_for and self._back_for)

    @property
    def unwatched_for(self) -> float:
        return self.blind_for + self._back_for

    def advance(self, views: Views, seconds: float) -> None:
        """Call it first on each frame."""
        self._frames += 1
        # Ranging keeps watch in any case, so depth's own filter is needed only in doubt, and to learn.
        is_calm = self._was_sure and self._best() in views.each and self.level == "late"
        self._was_sure = False
        self._resting = "depth" if is_calm and self._frames % LESSON and self._best() != "depth" else None
        if self.ranging:
            self.ranging.advance(views, seconds)
        if self._best() not in (views.each if self._stacked else self._shown(views)):
            self.blind_for, self._back_for = self.blind_for + seconds, 0.0
        elif self.blind_for:
            self._back_for += seconds
            self.blind_for *= self._back_for < min(SOLE_SAY, 2 * self.blind_for)

    def look(self, views: Views, centre: Array, size: Array) -> Sighting:
        cameras, images, window = self._cameras, self._images(views), self._first.engine.window
        answers = {name: cameras[name].engine.respond(each, centre, size) for name, each in images.items()}
        if not answers:
            return Sighting(centre, size, 0.0, [])
        shares = self._shares(answers)
        merit = reduce(np.add, (shares[name] * each.merit for name, each in answers.items()))
        in_view = self.ranging.in_view(views, centre, size, window) if self.ranging else None
        offset, parts = find_peak(merit if in_view is None else merit * in_view), []
        strength = usual = agreement = 0.0
        for name, share in shares.items():
            camera = cameras[name]
            sighting, thumbnail = camera.opinion.judged(
                images[name], camera.engine.sighting(answers[name], offset)
            )
            parts.append(Part(name, share, sighting, thumbnail))
            strength, usual = strength + share * sighting.strength, usual + share * camera.usual
            agreement += share * sighting.agreement
        # On the first camera's scale, so that the strength stays the same when a camera drops out.
        strength *= self._first.usual / usual * (1.0 if in_view is None else window.at(in_view, offset))
        return Sighting(sighting.centre, size, strength, parts, agreement)

    def learn(self, views: Views, sighting: Sighting, weight: float) -> Array:
        """Take a sighting as the target, trusted from 0 to 1, and return the target's size."""
        parts: list[Part] = sighting.sample
        lead = max(parts, key=lambda each: self._worth(each.name))
        engine, image = self._cameras[lead.name].engine, self._images(views)[lead.name]
        zoomed = engine.at_best_zoom(image, lead.sighting)
        for part in parts:
            camera = self._cameras[part.name]
            sample = (zoomed if part is lead else part.sighting).sample
            camera.opinion.learn(part.thumbnail, weight)
            camera.usual += USUAL_RATE * weight * (max(part.sighting.strength, 1e-3) - camera.usual)
            camera.engine.adapt(sample, weight)
            if self.level != "middle" and (part is lead or self._frames % LESSON == 0):
                camera.engine.teach([sample], [1.0], weight if part is lead else weight * LESSON)
        if self.level == "middle":
            engine.teach([each.sighting.sample for each in parts], [each.share for each in parts], weight)
        size = engine.measure(image, zoomed, weight)
        if weight == 1:
            self.blind_for, self._was_sure = self.blind_for * (not self._back_for), True
            self._enlist(views, sighting.centre, size)
        return self.ranging.learn(views, sighting.centre, size, weight) if self.ranging else size

    def best_of(self, views: Views) -> Views:
        """Enough for work on the side."""
        best = self._best()
        return (
            replace(views, each={best: views.each[best]})
            if len(self._cameras) > 1 and best in views.each
            else views
        )

    def _best(self) -> str:
        return max(self._cameras, key=self._worth)

    def _worth(self, name: str) -> float:
        return self._cameras[name].opinion.contrast * (name != "depth")  # whose outlines are ragged

    def _shares(self, answers: dict[str, Answer]) -> dict[str, float]:
        if len(answers) == 1:
            return dict.fromkeys(answers, 1.0)
        if self.is_back:  # the others may have strayed, and be sure of their place
            return {name: float(name == self._best()) for name in answers}
        weights = {name: self._cameras[name].reliability(each) for name, each in answers.items()}
        return {name: each / sum(weights.values()) for name, each in weights.items()}

    def _images(self, views: Views) -> dict[str, Picture]:
        return {
            name: each
            for name, each in self._shown(views).items()
            if name in self._cameras and name != self._resting
        }

    def _shown(self, views: Views) -> dict[str, Picture]:
        shown = (
            {name: self.ranging.focused(each) for name, each in views.each.items()}
            if self.ranging
            else views.each
        )
        return {views.main: Stack(list(map(shown.get, self._stacked)))} if self._stacked and shown else shown

    def _enlist(self, views: Views, centre: Array, size: Array) -> None:
        """A camera joins when it first shows the target."""
        if not self.ranging and (depths := readings(views, centre, size)) is not None:
            self.ranging = Ranging(depths, centre, size)
        for name, image in self._shown(views).items():
            if name not in self._cameras and (name != "depth" or self.ranging):
                first = next(iter(self._cameras.values()), None)
                engine = self._template.as_helper(first.engine) if first else deepcopy(self._template)
                self._cameras[name] = Camera(engine, image, centre, size)
                if first and self.level == "middle":
                    engine.filter = first.engine.filter
