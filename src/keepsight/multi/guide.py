"""Running a tracker's plug-ins and Python cost terms at the points where its compiled step pauses."""

from collections.abc import Callable, Sequence
from typing import Any

from keepsight.core.arrays import Array, Record
from keepsight.multi.gallery import Gallery
from keepsight.multi.looks import AppearanceTerm, Looks, Memory
from keepsight.multi.plugins import Moment, Plugin, add_costs
from keepsight.multi.senses import Sensed
from keepsight.multi.shapes import Shapes
from keepsight.multi.stages import CompiledTerm, Stage
from keepsight.multi.state import PREDICTED, PRICED, UPDATED
from keepsight.multi.step import Scratch


class Guide:
    def __init__(
        self,
        stages: Sequence[Stage],
        cost: Callable[..., Any] | None,
        plugins: Sequence[Plugin],
        memory: Memory,
        gallery: Gallery,
    ) -> None:
        own = [cost] if cost else []
        self._terms = [
            [term for term in each.terms if not isinstance(term, CompiledTerm)] + own for each in stages
        ]
        self._plugins, self._memory, self.gallery = list(plugins), memory, gallery
        self._looks: Looks | None = None
        self._shapes: Shapes | None = None

    @property
    def pauses(self) -> int:
        always = any(not isinstance(term, AppearanceTerm) for terms in self._terms for term in terms)
        return PREDICTED | PRICED | UPDATED if self._plugins else PRICED * always

    def prepare_for(self, sensed: Sensed, tracks: int) -> None:
        """Start the plug-ins that this frame is the first to need. They run before the user's."""
        if sensed.embeddings is not None:
            if self._looks is None:
                self._looks = Looks(
                    self._memory, self.gallery, sensed.are_own, sensed.embeddings.shape[1], tracks
                )
                self._plugins.insert(0, self._looks)
            self._looks.check(sensed.embeddings)
        if sensed.given and sensed.given.has_shapes and self._shapes is None:
            self._shapes = Shapes(tracks)
            self._plugins.insert(0, self._shapes)

    def act(
        self,
        engine: Record,
        table: Array,
        scratch: Scratch,
        rows: Array,
        sensed: Sensed | None,
        warp: Array | None,
    ) -> None:
        given, embeddings = (sensed.given, sensed.embeddings) if sensed else (None, None)
        xyxy, scores = rows[:, :4].reshape(-1, 4), scratch.scores[: len(rows)]
        moment = Moment(
            engine, table[: engine["count"]], xyxy, scores, given, warp, embeddings, self._plugins
        )
        if engine["reached"] != PRICED:
            for plugin in self._plugins:
                (plugin.predicted if engine["reached"] == PREDICTED else plugin.updated)(moment)
            return
        terms = [
            term
            for term in self._terms[engine["stage"]]
            if embeddings is not None or not isinstance(term, AppearanceTerm)
        ]
        terms += [self._shapes] if self._shapes and given and given.has_shapes else []
        if terms:
            add_costs(terms, moment, scratch, engine["stages"][engine["stage"]]["limit"])
