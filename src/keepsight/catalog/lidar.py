"""The single-object tracker for point clouds."""

from typing import Annotated, Any

from keepsight.catalog import DEFAULT_SINGLE, find_recipe
from keepsight.catalog.recipe import recipe
from keepsight.core.about import About, Fps
from keepsight.core.errors import InputError
from keepsight.single.lidar import LidarTracker


@recipe(paper=None, sensors=("lidar", "lidar with rgb or thermal"))
def lidar(
    *,
    camera: Annotated[str, About("the tracker for the images, if there are any")] = DEFAULT_SINGLE,
    fps: Fps = 10.0,
) -> Any:
    """Registers each scan to the shape seen so far. It gives 3D boxes, and takes a camera's help."""
    in_image = find_recipe(camera, "single")
    if "rgb" not in in_image.sensors:
        raise InputError(f"the setting camera must name a tracker for images, not {camera}")
    return LidarTracker(in_image(fps=fps), fps=fps)
