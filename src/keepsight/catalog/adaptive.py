"""Our own multi-object tracker."""

from typing import Annotated, Any

from keepsight.catalog.many import WEAK, Confident, KeepFor, jump
from keepsight.catalog.recipe import recipe
from keepsight.core.about import About
from keepsight.motion.box_motion import Adaptive
from keepsight.multi.life import LifeCycle
from keepsight.multi.looks import Memory
from keepsight.multi.stages import Evidence, Overlap, Stage, Surprise
from keepsight.multi.state import ANY, CONFIRMED
from keepsight.multi.tracker import Appearance, CameraMotion, OnlineTracker


@recipe(paper=None, engine=OnlineTracker)
def adaptive(
    *,
    confident: Confident = 0.73,
    keep_for: KeepFor = 2.0,
    tolerance: Annotated[
        float, About("the cost past which a detection starts a new track instead", 0)
    ] = 21.6,
    appearance: Appearance = True,
    camera_motion: CameraMotion = True,
    **settings: Any,
) -> OnlineTracker:
    """Learns how the scene's objects move and how its detector errs, and matches by likelihood."""
    likely = Stage(ANY, scores=(WEAK, 1), cost=[Surprise(), Overlap(weight=9), Evidence()], limit=tolerance)
    return adapting(
        [likely], confident, keep_for, appearance=appearance, camera_motion=camera_motion, **settings
    )


def adapting(first_stages: list[Stage], confident: float, keep_for: float, **settings: Any) -> OnlineTracker:
    return OnlineTracker(
        motion=Adaptive(),
        memory=Memory(kept=0.97),
        stages=[
            *first_stages,
            Stage(CONFIRMED, scores=(confident, 1), cost=Overlap(), limit=0.75),  # a jolt in a calm scene
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, start_apart=0.6, report_detections=0.6, relative_scores=True),
        **settings,
    )
