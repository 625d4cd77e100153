"""What a cosine distance means, learned from the tracks: each model's embeddings have their own scale."""

import math
from typing import Any

import numpy as np

from keepsight.core.arrays import Record
from keepsight.runtime.jit import helper

MOST_SAMPLES = 2000
FAR = 0.35  # a distance past which two embeddings are not taken for one object
NEAR = 0.05  # one within which they are, while there is no stranger to compare with
FALSE_CLAIMS = 0.01  # roughly, the chance that a stranger is given an old identity
LEAST_SPREAD = 0.25  # of the logarithm of the distance: a few objects show too little of it
MOST_EVIDENCE = 4.0  # as a logarithm of odds: an occluder's colours may fill the box
TINY = 1e-4

# Running means of the logarithms of distances: within one object, and between two that are seen together.
DISTANCES = np.dtype([("samples", "f8"), ("average", "f8"), ("square", "f8")])
LIKENESS = np.dtype([("same", DISTANCES), ("different", DISTANCES)])


@helper
def add(distances: Record, distance: float) -> None:
    logarithm = math.log(max(distance, TINY))
    distances.samples = min(distances.samples + 1, MOST_SAMPLES)
    distances.average += (logarithm - distances.average) / distances.samples
    distances.square += (logarithm * logarithm - distances.square) / distances.samples


@helper
def spread(distances: Record) -> float:
    return math.sqrt(max(distances["square"] - distances["average"] ** 2, LEAST_SPREAD**2))


@helper
def evidence_against(likeness: Record, distance: Any) -> Any:
    """The logarithm of the odds that a distance is between two objects; 0 until both kinds are known."""
    same, different = likeness["same"], likeness["different"]
    near, far, near_spread, far_spread = (
        same["average"],
        different["average"],
        spread(same),
        spread(different),
    )
    slope = max(far - near, 0) / (near_spread * far_spread) if different["samples"] else 0.0
    middle = (near * far_spread + far * near_spread) / (near_spread + far_spread)
    evidence = slope * (np.log(np.maximum(distance, TINY)) - middle)
    return np.minimum(np.maximum(evidence, -MOST_EVIDENCE), MOST_EVIDENCE)


def limit(likeness: Record, candidates: int) -> float:
    """The distance under which the nearest of this many candidates is no stranger."""
    same, different = likeness["same"], likeness["different"]
    usual = math.exp(same["average"]) if same["samples"] else 0.0
    nearest_stranger = max(3 * usual, NEAR)
    if different["samples"]:
        rarity = math.sqrt(2 * math.log(candidates / FALSE_CLAIMS))
        nearest_stranger = math.exp(different["average"] - rarity * spread(different))
    return min(nearest_stranger, max(2 * usual, FAR))
