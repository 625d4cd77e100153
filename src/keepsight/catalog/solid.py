"""Multi-object trackers for 3D boxes."""

from dataclasses import replace
from typing import Annotated, Any

from keepsight.catalog.many import Confident, KeepFor
from keepsight.catalog.recipe import recipe
from keepsight.core.about import About
from keepsight.multi.life import LifeCycle
from keepsight.multi.stages import Stage
from keepsight.multi.state import ANY, CONFIRMED, LOST
from keepsight.multi.tracker import PredictFor
from keepsight.solid.model import Affinity, Model, per_axis
from keepsight.solid.tracker import SolidTracker

LeastOverlap = Annotated[float, About("the least generalised overlap of a match", -1, 1)]
Sightings = Annotated[int, About("sightings after which a track is reported", 1)]

SENSORS = ("lidar",)
ENGINE_DEPARTURES = (
    "Time steps are real: the filter's noise per frame is taken as noise per 0.1 s.",
    "A track's heading is voted between the two ways that its detections face.",
    "Classes are voted. A detection of another class must overlap by 0.5 a track seen in the previous frame.",
    "An unconfirmed track ends at its first miss.",
)
AB3DMOT = Model(
    Affinity.GENERALISED,
    noise=per_axis(1, 1, 1, 1),
    drift=per_axis(1, 1, 1, 1),
    turn=per_axis(0.01, 0.01, 0, 0),
    first=per_axis(10, 10, 10, 10),
    first_rate=per_axis(10_000, 10_000, 0, 0),
)
OURS = Model(
    Affinity.SURPRISE,
    noise=per_axis(0.02, 0.03, 0.03, 0.01),
    drift=per_axis(0.03, 0.005, 1e-4, 0.002),
    turn=per_axis(0.0035, 1e-4, 0, 0),
    first=per_axis(0.04, 0.02, 0.05, 0.02),
    first_rate=per_axis(3, 0.003, 0, 0),
    doubt=3.0,
    suppress_above=0.1,
    learns_scene=True,
)


@recipe(paper=None, sensors=SENSORS, engine=SolidTracker, name="3d")
def own_3d(
    *,
    confident: Confident = 0.3,
    keep_for: KeepFor = 0.65,
    predict_for: PredictFor = 0.15,
    tolerance: Annotated[float, About("the cost past which a detection starts a new track instead", 0)] = 8.0,
    **settings: Any,
) -> SolidTracker:
    """Matches 3D boxes by likelihood, and needs no poses: a new object is taken to move as the others do."""
    stages = [Stage(ANY, scores=(0, 1), cost=(), limit=tolerance)]
    life = LifeCycle(confident, keep_for, confirm_after=1)
    return SolidTracker(model=OURS, stages=stages, life=life, predict_for=predict_for, **settings)


@recipe(
    paper="Weng et al., 3D Multi-Object Tracking: A Baseline and New Evaluation Metrics, IROS 2020",
    departures=(
        "Pairs are priced by generalised overlap, as for the authors' later results.",
        "All classes have one setting, with which a track is reported from its first sighting.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SolidTracker,
)
def ab3dmot(
    *,
    min_overlap: LeastOverlap = -0.4,
    confirm_after: Sightings = 1,
    keep_for: KeepFor = 0.45,
    predict_for: PredictFor = 0.15,
    **settings: Any,
) -> SolidTracker:
    """SORT in 3D: a constant-velocity Kalman filter, and one assignment by overlap."""
    stages = [Stage(ANY, scores=(0, 1), cost=(), limit=1 - min_overlap)]
    life = LifeCycle(0, keep_for, confirm_after)
    return SolidTracker(model=AB3DMOT, stages=stages, life=life, predict_for=predict_for, **settings)


@recipe(
    paper="Yin et al., Center-based 3D Object Detection and Tracking, CVPR 2021",
    departures=(
        "It is the tracker alone, for any detector. Without velocities, a track goes on as it last moved.",
        "Matching is optimal, not greedy, within one box length, not a distance for each class.",
        *ENGINE_DEPARTURES[1:3],
    ),
    sensors=SENSORS,
    engine=SolidTracker,
)
def centerpoint(
    *,
    reach: Annotated[float, About("the furthest match, in box lengths", 0, 2)] = 1.0,
    keep_for: KeepFor = 1.5,
    **settings: Any,
) -> SolidTracker:
    """Takes each detection back by its own velocity, and matches the nearest centres, with no filter."""
    exact = per_axis(1e-9, 1e-9, 1e-9, 1e-9)
    model = Model(
        Affinity.DISTANCE,
        noise=exact,
        drift=per_axis(0.1, 1, 1, 1),
        turn=per_axis(0.1, 0, 0, 0),
        first=exact,
        first_rate=per_axis(10, 0, 0, 0),
        goes_by_velocity=True,
    )
    stages = [Stage(ANY, scores=(0, 1), cost=(), limit=reach)]
    return SolidTracker(model=model, stages=stages, life=LifeCycle(0, keep_for, confirm_after=1), **settings)


@recipe(
    paper="Pang et al., SimpleTrack: Understanding and Rethinking 3D Multi-object Tracking, "
    "ECCV Workshops 2022",
    departures=(
        "A detection is suppressed by any stronger one that it overlaps, kept or not.",
        *ENGINE_DEPARTURES,
    ),
    sensors=SENSORS,
    engine=SolidTracker,
)
def simpletrack(
    *,
    confident: Confident = 0.5,
    min_overlap: LeastOverlap = -0.5,
    confirm_after: Sightings = 1,
    keep_for: KeepFor = 0.25,
    predict_for: PredictFor = 0.15,
    **settings: Any,
) -> SolidTracker:
    """`ab3dmot` with stricter suppression, and weak detections that keep a track alive without moving it."""
    model = replace(AB3DMOT, suppress_above=0.1, trust_above=confident, predicted_score=0.01)
    stages = [
        Stage(ANY, scores=(confident, 1), cost=(), limit=1 - min_overlap),
        Stage(CONFIRMED | LOST, scores=(0.1, confident), cost=(), limit=1 - min_overlap),
    ]
    life = LifeCycle(confident, keep_for, confirm_after)
    return SolidTracker(model=model, stages=stages, life=life, predict_for=predict_for, **settings)
