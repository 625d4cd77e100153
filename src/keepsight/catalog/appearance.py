"""Multi-object trackers from papers that also match by appearance."""

from typing import Annotated, Any

from keepsight.catalog.many import (
    OCSORT_DEPARTURES,
    SORT_DEPARTURES,
    WEAK,
    Confident,
    KeepFor,
    MinOverlap,
    a_little_above,
    from_paper,
    jump,
)
from keepsight.core.about import About
from keepsight.motion.box_motion import ConstantVelocity
from keepsight.multi.boosting import BoostedScores, BoostedSimilarity
from keepsight.multi.life import LifeCycle
from keepsight.multi.looks import Memory
from keepsight.multi.stages import Direction, Distance, Mahalanobis, Nearer, Overlap, Similarity, Stage
from keepsight.multi.state import ANY, CONFIRMED, LOST, TENTATIVE
from keepsight.multi.tracker import Appearance, CameraMotion, OnlineTracker

MaxDistance = Annotated[float, About("the greatest cosine distance of a match", 0, 2)]

NO_NETWORK = "No network is included: embeddings are yours, or else describe colour and texture."
BY_CORNERS = "The camera's motion comes from the flow of corners."


@from_paper(
    "Wojke et al., Simple Online and Realtime Tracking with a Deep Association Metric, ICIP 2017",
    NO_NETWORK,
    "The Mahalanobis distance has a small weight, so that it decides where there are no embeddings.",
    "The cascade is one assignment, in which a track seen more lately always wins a contested detection.",
)
def deepsort(
    *,
    confident: Confident = 0.5,
    max_distance: MaxDistance = 0.2,
    keep_for: KeepFor = 1.0,
    appearance: Appearance = True,
    **settings: Any,
) -> OnlineTracker:
    """Matches by the nearest of a track's last 100 embeddings, within the filter's gate."""
    cost = Mahalanobis(weight=0.002), Distance()
    return OnlineTracker(
        motion=ConstantVelocity(state="xyah"),
        memory=Memory(above=0, last=100),
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=cost, limit=max_distance, by_age=True),
            Stage(TENTATIVE | CONFIRMED, scores=(confident, 1), cost=Overlap(), limit=0.7),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, confirm_after=3),
        appearance=appearance,
        **settings,
    )


@from_paper(
    "Du et al., StrongSORT: Make DeepSORT Great Again, IEEE TMM 2023",
    NO_NETWORK,
    BY_CORNERS,
    "AFLink and GSI, which make StrongSORT++, are not included; see --offline.",
)
def strongsort(
    *,
    confident: Confident = 0.6,
    max_distance: MaxDistance = 0.45,
    keep_for: KeepFor = 1.0,
    appearance: Appearance = True,
    camera_motion: CameraMotion = True,
    **settings: Any,
) -> OnlineTracker:
    """Deep SORT with a running mean of embeddings, camera motion, and noise that follows the score."""
    cost = Mahalanobis(weight=0.02), Distance(weight=0.98)
    return OnlineTracker(
        motion=ConstantVelocity(state="xyah", noise_by_score=True),
        memory=Memory(above=0),
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=cost, limit=max_distance),
            Stage(TENTATIVE | CONFIRMED, scores=(confident, 1), cost=Overlap(), limit=0.7),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, confirm_after=3),
        appearance=appearance,
        camera_motion=camera_motion,
        **settings,
    )


@from_paper(
    "Aharon et al., BoT-SORT: Robust Associations Multi-Pedestrian Tracking, 2022",
    "No network is included. The paper's thresholds suit one, so colours are used only with appearance=true.",
    "As in the authors' MOT17 runs, overlap is weighted by the score.",
    "A camera warp moves and scales boxes, and leaves their variances as they are.",
)
def botsort(
    *,
    confident: Confident = 0.6,
    keep_for: KeepFor = 1.0,
    camera_motion: CameraMotion = True,
    **settings: Any,
) -> OnlineTracker:
    """ByteTrack with camera motion, a filter on width and height, and appearance between close boxes."""
    cost = Overlap(times_score=True), Nearer()
    return OnlineTracker(
        motion=ConstantVelocity(state="xywh"),
        memory=Memory(above=confident),
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=cost, limit=0.8),
            Stage(CONFIRMED, scores=(WEAK, confident), cost=Overlap(), limit=0.5),
            Stage(TENTATIVE, scores=(confident, 1), cost=cost, limit=0.7),
            jump(a_little_above(confident)),
        ],
        life=LifeCycle(a_little_above(confident), keep_for),
        camera_motion=camera_motion,
        **settings,
    )


@from_paper(
    "Maggiolino et al., Deep OC-SORT: Multi-Pedestrian Tracking by Adaptive Re-Identification, ICIP 2023",
    NO_NETWORK,
    "A pair's rivals, for the adaptive weight, are only the pairs that may match.",
    *OCSORT_DEPARTURES,
)
def deepocsort(
    *,
    confident: Confident = 0.6,
    min_overlap: MinOverlap = 0.3,
    keep_for: KeepFor = 1.5,
    appearance: Appearance = True,
    camera_motion: CameraMotion = True,
    **settings: Any,
) -> OnlineTracker:
    """OC-SORT with camera motion, and appearance that counts for more where it is decisive."""
    overlap = Overlap(at_least=min_overlap)
    return OnlineTracker(
        motion=ConstantVelocity(state="xysr"),
        memory=Memory(kept=0.95, above=confident, by_score=True),
        stages=[
            Stage(
                ANY, (confident, 1), cost=[overlap, Direction(weight=0.2), Similarity(0.75, stand_out=0.5)]
            ),
            Stage(ANY, (confident, 1), cost=overlap, from_last_sighting=True),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, confirm_after=3, replay_gaps=True, report_detections=1),
        appearance=appearance,
        camera_motion=camera_motion,
        **settings,
    )


@from_paper(
    "Stanojević and Todorović, BoostTrack, Machine Vision and Applications, 2024",
    "No network is included. With embeddings, or appearance=true, it is the paper's BoostTrack+.",
    BY_CORNERS,
    "The least overlap is 0.25, not 0.3.",
    "Only pairs that may match share in the Mahalanobis similarity.",
    "An unconfirmed track ends at its first miss.",
    *SORT_DEPARTURES,
)
def boosttrack(
    *,
    confident: Confident = 0.6,
    min_overlap: MinOverlap = 0.25,
    keep_for: KeepFor = 3.0,
    camera_motion: CameraMotion = True,
    **settings: Any,
) -> OnlineTracker:
    """One matching, after raising the scores of weak detections that are likely to be real."""
    cost = Overlap(at_least=min_overlap), BoostedSimilarity(), Similarity(weight=3)
    return OnlineTracker(
        motion=ConstantVelocity(state="xyhr"),
        memory=Memory(kept=0.95, above=confident, by_score=True),
        plugins=[BoostedScores(confident)],
        stages=[Stage(ANY, scores=(confident, 1), cost=cost), jump(confident)],
        life=LifeCycle(confident, keep_for, confirm_after=3),
        camera_motion=camera_motion,
        **settings,
    )
