"""Running a tracker's plug-ins and Python cost terms at the points where its compiled step pauses."""

from collections.abc import Callable, Sequence
from typing import Any

from keepsight.core.arrays import Array, Record
from keepsight.core.detections import Detections
from keepsight.multi.plugins import Moment, Plugin, add_costs
from keepsight.multi.shapes import Shapes
from keepsight.multi.stages import CompiledTerm, Stage
from keepsight.multi.state import PREDICTED, PRICED, UPDATED
from keepsight.multi.step import Scratch


class Guide:
    def __init__(
        self, stages: Sequence[Stage], cost: Callable[..., Any] | None, plugins: Sequence[Plugin]
    ) -> None:
        own = [cost] if cost else []
        self._terms = [
            [term for term in each.terms if not isinstance(term, CompiledTerm)] + own for each in stages
        ]
        self._plugins, self.has_shapes = list(plugins), False

    @property
    def pauses(self) -> int:
        return (PREDICTED | UPDATED) * bool(self._plugins) | PRICED * any(self._terms)

    def add_shapes(self, tracks: int) -> None:
        shapes, self.has_shapes = Shapes(tracks), True
        self._plugins.insert(0, shapes)  # before the user's, which may fail
        self._terms = [[*terms, shapes] for terms in self._terms]

    def act(
        self,
        engine: Record,
        tracks: Array,
        scratch: Scratch,
        rows: Array,
        given: Detections | None,
        warp: Array | None,
    ) -> None:
        scores = scratch.facts["score"][: len(rows)]
        moment, point = (
            Moment(engine, tracks, rows[:, :4].reshape(-1, 4), scores, given, warp),
            engine["reached"],
        )
        if point != PRICED:
            for plugin in self._plugins:
                (plugin.predicted if point == PREDICTED else plugin.updated)(moment)
        elif terms := self._terms[engine["stage"]]:
            add_costs(terms, moment, scratch, engine["stages"][engine["stage"]]["limit"])
