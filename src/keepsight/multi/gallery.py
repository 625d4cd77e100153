"""Recognising an object that has been away, by its embedding."""

import math

import numpy as np

from keepsight.core.arrays import Array

CAPACITY = 1000  # identities; the longest unseen goes first
MOST_SAMPLES = 2000
FAR = 0.35  # a cosine distance past which two embeddings are not taken for one object
NEAR = 0.05  # one within which they are, while there is no stranger to compare with
FALSE_CLAIMS = 0.01  # roughly, the chance that a stranger is given an old identity
LEAST_SPREAD = 0.25  # of the logarithm of the distance: a few objects show too little of it
MOST_EVIDENCE = 4.0  # as a logarithm of odds: an occluder's colours may fill the box
TINY = 1e-4


class Distances:
    """The running mean and spread of the logarithm of some cosine distances."""

    def __init__(self) -> None:
        self.count, self.mean, self._square = 0, 0.0, 0.0

    def add(self, distances: Array) -> None:
        if len(distances):
            logarithms = np.log(np.maximum(distances, TINY), dtype=float)
            self.count = max(min(self.count + len(distances), MOST_SAMPLES), len(distances))
            self.mean += (logarithms.sum() - len(distances) * self.mean) / self.count
            self._square += (logarithms @ logarithms - len(distances) * self._square) / self.count

    @property
    def spread(self) -> float:
        return math.sqrt(max(self._square - self.mean**2, LEAST_SPREAD**2))


class Likeness:
    """What a distance means for these embeddings, learned from the tracks: each model has its own scale."""

    def __init__(self) -> None:
        self.same, self.different = Distances(), Distances()

    def learn(self, remembered: Array, seen: Array) -> None:
        """Each row of the two is one object, and no two rows are the same one."""
        self.same.add(1 - np.vecdot(remembered, seen))
        if len(seen) > 1:
            self.different.add(1 - np.vecdot(remembered[1:], seen[:-1]))

    def evidence_against(self, distances: Array) -> Array:
        """The logarithm of the odds that a distance is between two objects; 0 until both kinds are known."""
        same, different = self.same, self.different
        slope = max(different.mean - same.mean, 0) / (same.spread * different.spread) * bool(different.count)
        middle = (same.mean * different.spread + different.mean * same.spread) / (
            same.spread + different.spread
        )
        return (slope * (np.log(np.maximum(distances, TINY)) - middle)).clip(-MOST_EVIDENCE, MOST_EVIDENCE)

    def limit(self, candidates: int) -> float:
        """The distance under which the nearest of this many candidates is no stranger."""
        usual = math.exp(self.same.mean) if self.same.count else 0.0
        if not self.different.count:
            return min(max(3 * usual, NEAR), max(2 * usual, FAR))
        rarity = math.sqrt(2 * math.log(candidates / FALSE_CLAIMS))
        return min(math.exp(self.different.mean - rarity * self.different.spread), max(2 * usual, FAR))


class Gallery:
    """The identities that are out of sight."""

    def __init__(self, seconds: float, by_colour: bool) -> None:
        self._seconds, self._by_colour, self.likeness = seconds, by_colour, Likeness()
        self._entries: dict[int, tuple[Array, float, float]] = {}  # embedding, class and time, oldest first

    def takes(self, are_own: bool) -> bool:
        """Whether to trust such embeddings. By colours alone, each white car would pass for the last."""
        return self._seconds > 0 and (are_own or self._by_colour)

    def remember(self, identity: int, embedding: Array, class_id: float, time: float) -> None:
        self._entries[identity] = embedding.copy(), class_id, time
        if len(self._entries) > CAPACITY:
            self.forget(next(iter(self._entries)))

    def forget(self, identity: int) -> None:
        self._entries.pop(identity, None)

    def claim(self, embeddings: Array, classes: Array, time: float) -> Array:
        """For each newcomer, the identity that it takes out of the gallery, or 0."""
        self._entries = {key: each for key, each in self._entries.items() if time - each[2] <= self._seconds}
        claimed, identities = np.zeros(len(embeddings), np.int64), list(self._entries)
        if not identities:
            return claimed
        known, known_classes, _ = map(np.array, zip(*self._entries.values(), strict=True))
        distances = np.where(classes[:, None] == known_classes, 1 - embeddings @ known.T, np.inf)
        newcomers, entries = np.nonzero(distances < self.likeness.limit(len(identities)))
        for pair in np.argsort(distances[newcomers, entries]):
            if not claimed[newcomers[pair]] and identities[entries[pair]] in self._entries:
                claimed[newcomers[pair]] = identities[entries[pair]]
                self.forget(identities[entries[pair]])
        return claimed
