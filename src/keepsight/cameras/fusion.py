"""Telling which sightings from different cameras are of one object, by where they stand."""

from typing import NamedTuple

import numpy as np

from keepsight.core.arrays import Array
from keepsight.geometry.ground import squared_distances
from keepsight.geometry.pairs import overlapping_pairs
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
        own_places, own_covariances = sightings.places[own], sightings.covariances[own]
        rows, columns, _ = overlapping_pairs(
            0 * own, _reach(own_places, own_covariances), 0 * members, _reach(places, covariances)
        )
        distances, determinants = squared_distances(
            own_places[rows] - places[columns], own_covariances[rows] + covariances[columns]
        )
        is_alike = sightings.classes[own[rows]] == sightings.classes[others[members[columns]]]
        chosen = best_pairs(rows, columns, (APART - distances - np.log(determinants)) * is_alike)
        groups[own] = len(places) + np.arange(len(own))
        groups[own[rows[chosen]]] = columns[chosen]
    return np.unique(groups, return_inverse=True)[1]


def _reach(places: Array, covariances: Array) -> Array:
    """A box around each place. Two places whose boxes do not touch are further than `APART`."""
    least = np.log(np.maximum(np.linalg.det(covariances), 1e-300))  # adding a covariance only raises it
    halves = np.sqrt(np.maximum(APART - least, 0)[:, None] * covariances.diagonal(axis1=1, axis2=2))
    return np.hstack([places - halves, places + halves])


def fused(groups: Array, places: Array, covariances: Array) -> tuple[Array, Array]:
    """Each group's place and covariance: the product of its members' Gaussians."""
    precisions, count = np.linalg.inv(covariances), groups.max(initial=-1) + 1
    total, pull = np.zeros((count, 2, 2)), np.zeros((count, 2, 1))
    np.add.at(total, groups, precisions)
    np.add.at(pull, groups, precisions @ places[:, :, None])
    covariances = np.linalg.inv(total)
    return (covariances @ pull)[:, :, 0], covariances
