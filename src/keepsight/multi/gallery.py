"""Recognising an object that has been away, by its embedding."""

import numpy as np

from keepsight.core.arrays import Array, Record
from keepsight.multi import likeness
from keepsight.multi.looks import MEAN
from keepsight.multi.state import CONFIRMED, DEAD

CAPACITY = 1000  # identities; the first to be filed is the first to go


class Gallery:
    """The identities that are out of sight."""

    def __init__(self, seconds: float, by_colour: bool) -> None:
        self._seconds, self._by_colour = seconds, by_colour
        self._entries: dict[int, tuple[Array, float, float]] = {}  # embedding, class and time

    def takes(self, are_own: bool) -> bool:
        """Whether to trust such embeddings. By colours alone, each white car would pass for the last."""
        return self._seconds > 0 and (are_own or self._by_colour)

    def attend(self, engine: Record, tracks: Array, looks: Array) -> None:
        """File the tracks that are lost or dead, and give newcomers the identities that they had."""
        ids, states, newcomers = tracks["id"], tracks["state"], []
        for index, (identity, state) in enumerate(zip(ids.tolist(), states.tolist(), strict=True)):
            if state & CONFIRMED:
                self._entries.pop(identity, None)
                newcomers += [] if identity else [index]
            elif identity and (track := tracks[index])["looks"]:
                self._entries[identity] = (
                    looks[track["slot"], MEAN].copy(),
                    track["class_id"],
                    track["seen_at"],
                )
        ids[states == DEAD] = 0
        if newcomers:
            embeddings = looks[tracks["slot"][newcomers], MEAN] * (tracks["looks"][newcomers, None] > 0)
            for newcomer, identity in self._claim(engine, embeddings, tracks["class_id"][newcomers]).items():
                states[ids == identity], ids[ids == identity] = DEAD, 0
                ids[newcomers[newcomer]] = identity

    def _claim(self, engine: Record, embeddings: Array, classes: Array) -> dict[int, int]:
        """By newcomer, the identities that are taken out."""
        since, claimed = engine["time"] - self._seconds, dict[int, int]()
        self._entries = dict([each for each in self._entries.items() if each[1][2] >= since][-CAPACITY:])
        if identities := list(self._entries):
            known, known_classes, _ = map(np.array, zip(*self._entries.values(), strict=True))
            distances = np.where(classes[:, None] == known_classes, 1 - embeddings @ known.T, np.inf)
            near = np.argwhere(distances < likeness.limit(engine["likeness"], len(identities)))
            for newcomer, entry in near[np.argsort(distances[tuple(near.T)])].tolist():
                if newcomer not in claimed and identities[entry] in self._entries:
                    claimed[newcomer] = identities[entry]
                    del self._entries[identities[entry]]
        return claimed
