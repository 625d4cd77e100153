"""Telling which sightings from different cameras are of one object, by where they stand."""

from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.ground import squared_distances
from keepsight.solvers.assignment import NONE, best_pairs

# Twice the negative logarithm of a density in metres, past which a sighting is an object of its own.
APART = 9.0
SWEEPS = 3


class Sightings(NamedTuple):
    cameras: Array
    places: Array
    covariances: Array
    classes: Array


def group(sightings: Sightings) -> Array:
    """A number for each sighting's object, from 0 with no holes. No camera sees an object twice.

    Each camera in turn is matched with what the others have agreed on, until all have had second thoughts.
    """
    groups = np.full(len(sightings.cameras), NONE)
    for camera in np.tile(np.unique(sightings.cameras), SWEEPS):
        own = np.flatnonzero(sightings.cameras == camera)
        groups[own] = NONE
        others = np.flatnonzero(groups != NONE)
        _, members, groups[others] = np.unique(groups[others], return_index=True, return_inverse=True)
        places, covariances = fused(groups[others], sightings.places[others], sightings.covariances[others])
        distances, determinants = squared_distances(
            sightings.places[own, None] - places, sightings.covariances[own, None] + covariances
        )
        gains = APART - distances - np.log(determinants)
        rows, columns = np.nonzero(
            (gains > 0) & (sightings.classes[own, None] == sightings.classes[others[members]])
        )
        chosen = best_pairs(rows, columns, gains[rows, columns])
        groups[own] = len(places) + np.arange(len(own))
        groups[own[rows[chosen]]] = columns[chosen]
    return np.unique(groups, return_inverse=True)[1]


def fused(groups: Array, places: Array, covariances: Array) -> tuple[Array, Array]:
    """Each group's place and covariance: the product of its members' Gaussians."""
    precisions, count = np.linalg.inv(covariances), groups.max(initial=-1) + 1
    total, pull = np.zeros((count, 2, 2)), np.zeros((count, 2, 1))
    np.add.at(total, groups, precisions)
    np.add.at(pull, groups, precisions @ places[:, :, None])
    covariances = np.linalg.inv(total)
    return (covariances @ pull)[:, :, 0], covariances
