"""The catalogue, by the kind of input that each tracker takes."""

import keepsight as ks
from keepsight.catalog import find_recipe


def for_lidar(kind):
    return [name for name in ks.list_trackers(kind) if "lidar" in find_recipe(name).sensors]


def for_images(kind):
    return [name for name in ks.list_trackers(kind) if name not in for_lidar(kind)]
