"""Multi-object trackers from papers that match by motion alone."""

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
from keepsight.geometry.ground import as_homography
from keepsight.motion.box_motion import ConstantVelocity
from keepsight.multi.life import LifeCycle
from keepsight.multi.on_ground import Acceleration, OnGround
from keepsight.multi.stages import Confidence, Direction, Overlap, Stage
from keepsight.multi.state import ANY, CONFIRMED, LOST, TENTATIVE
from keepsight.multi.tracker import OnlineTracker

Homography = tuple[float, float, float, float, float, float, float, float, float]


@from_paper(
    "Bochinski et al., High-Speed Tracking-by-Detection Without Using Image Information, AVSS 2017",
    "The matching is the best one, not greedy.",
    "Tracks are not sifted once they end: one starts at a confident detection, and shows from its second.",
    "A track that finds no match at its last box tries its predicted one, so that low frame rates work.",
)
def iou(
    *, confident: Confident = 0.5, min_overlap: MinOverlap = 0.5, keep_for: KeepFor = 0.0, **settings: Any
) -> OnlineTracker:
    """Continues each track with the box that overlaps its last one."""
    overlap = Overlap(at_least=min_overlap)
    return OnlineTracker(
        motion=ConstantVelocity(state="xywh"),
        stages=[
            Stage(ANY, scores=(0, 1), cost=overlap, from_last_sighting=True),
            Stage(ANY, scores=(0, 1), cost=overlap),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, report_detections=1),
        **settings,
    )


@from_paper(
    "Bewley et al., Simple Online and Realtime Tracking, ICIP 2016",
    "A track outlasts 0.3 s unseen, which is the paper's one missed frame only at 7 frames a second.",
    *SORT_DEPARTURES,
)
def sort(
    *, confident: Confident = 0.5, min_overlap: MinOverlap = 0.3, keep_for: KeepFor = 0.3, **settings: Any
) -> OnlineTracker:
    """One matching by overlap, and almost no memory."""
    return OnlineTracker(
        motion=ConstantVelocity(state="xysr"),
        stages=[Stage(ANY, scores=(confident, 1), cost=Overlap(at_least=min_overlap)), jump(confident)],
        life=LifeCycle(confident, keep_for, confirm_after=3),
        **settings,
    )


@from_paper(
    "Zhang et al., ByteTrack: Multi-Object Tracking by Associating Every Detection Box, ECCV 2022",
    "As in the authors' MOT17 runs: overlap is weighted by the score, and starting needs 0.1 more score.",
)
def bytetrack(*, confident: Confident = 0.6, keep_for: KeepFor = 1.0, **settings: Any) -> OnlineTracker:
    """Weak detections may continue a track, but never start one."""
    return OnlineTracker(
        motion=ConstantVelocity(state="xyah"),
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=Overlap(times_score=True), limit=0.8),
            Stage(CONFIRMED, scores=(WEAK, confident), cost=Overlap(), limit=0.5),
            Stage(TENTATIVE, scores=(confident, 1), cost=Overlap(times_score=True), limit=0.7),
            jump(a_little_above(confident)),
        ],
        life=LifeCycle(a_little_above(confident), keep_for),
        **settings,
    )


@from_paper(
    "Yang et al., Hard to Track Objects with Irregular Motions and Similar Appearances?, WACV 2023",
    "A Kalman filter predicts, in place of the mean of the last steps.",
    "As in ByteTrack, the second, wider matching takes weak detections, and unconfirmed tracks come last.",
)
def cbiou(
    *,
    confident: Confident = 0.6,
    buffer: Annotated[float, About("the share of its size by which a box first grows on each side", 0)] = 0.3,
    wider_buffer: Annotated[float, About("the same for the second matching", 0)] = 0.5,
    keep_for: KeepFor = 2.0,
    **settings: Any,
) -> OnlineTracker:
    """Matches enlarged boxes, and then larger ones, which helps with sudden moves."""
    first = Overlap(buffer=buffer, times_score=True)
    return OnlineTracker(
        motion=ConstantVelocity(state="xywh"),
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=first, limit=0.8),
            Stage(CONFIRMED, scores=(WEAK, 1), cost=Overlap(buffer=wider_buffer), limit=0.5),
            Stage(TENTATIVE, scores=(confident, 1), cost=first, limit=0.7),
            jump(a_little_above(confident)),
        ],
        life=LifeCycle(a_little_above(confident), keep_for, report_detections=1),
        **settings,
    )


@from_paper("Cao et al., Observation-Centric SORT, CVPR 2023", *OCSORT_DEPARTURES)
def ocsort(
    *, confident: Confident = 0.6, min_overlap: MinOverlap = 0.3, keep_for: KeepFor = 1.5, **settings: Any
) -> OnlineTracker:
    """Trusts sightings over the filter, which helps with objects that turn and stop."""
    overlap = Overlap(at_least=min_overlap)
    return OnlineTracker(
        motion=ConstantVelocity(state="xysr"),
        stages=[
            Stage(ANY, scores=(confident, 1), cost=[overlap, Direction(weight=0.2)]),
            Stage(ANY, scores=(confident, 1), cost=overlap, from_last_sighting=True),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, confirm_after=3, replay_gaps=True, report_detections=1),
        **settings,
    )


@from_paper(
    "Yang et al., Hybrid-SORT: Weak Cues Matter for Online Multi-Object Tracking, AAAI 2024",
    "This is the version without appearance. Each corner has one heading, not the sum of three.",
    *OCSORT_DEPARTURES,
)
def hybridsort(
    *, confident: Confident = 0.6, min_overlap: MinOverlap = 0.15, keep_for: KeepFor = 1.0, **settings: Any
) -> OnlineTracker:
    """OC-SORT with weak cues: a box's height, its score and the headings of its corners."""
    overlap = Overlap(at_least=min_overlap, times_height=True)
    return OnlineTracker(
        motion=ConstantVelocity(state="xysr", filter_score=True),
        stages=[
            Stage(
                ANY, (confident, 1), cost=[overlap, Direction(0.05, of_corners=True), Confidence()], limit=1.5
            ),
            Stage(ANY, (WEAK, confident), cost=[overlap, Confidence(linear=True)], limit=1 - min_overlap),
            Stage(ANY, (confident, 1), cost=overlap, from_last_sighting=True),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, confirm_after=3, replay_gaps=True, report_detections=1),
        **settings,
    )


@from_paper(
    "Yi et al., UCMCTrack: Multi-Object Tracking with Uniform Camera Motion Compensation, AAAI 2024",
    "With no `ground`, the image is the ground, at the scale that makes the first boxes 1.7 m high.",
    "Only detections within one box size of the predicted box are priced.",
    "A camera warp, if there is one, moves the tracks; the paper has only its process noise.",
)
def ucmctrack(
    *,
    ground: Annotated[Homography | None, About("the homography from pixels to metres, row by row")] = None,
    acceleration: Acceleration = 0.5,
    confident: Confident = 0.6,
    limit: Annotated[float, About("the greatest mapped Mahalanobis distance of a match", 0)] = 10.0,
    keep_for: KeepFor = 1.0,
    **settings: Any,
) -> OnlineTracker:
    """Tracks where objects stand on the ground. Give it the camera's homography."""
    on_ground = OnGround(as_homography(ground, "ground") if ground else None, acceleration, speed=3.0)
    return OnlineTracker(
        motion=ConstantVelocity(state="xywh"),
        plugins=[on_ground],
        stages=[
            Stage(CONFIRMED | LOST, scores=(confident, 1), cost=on_ground, limit=limit, reach=1),
            Stage(CONFIRMED | LOST, scores=(WEAK, confident), cost=on_ground, limit=limit, reach=1),
            Stage(TENTATIVE, scores=(confident, 1), cost=on_ground, limit=limit, reach=1),
            jump(confident),
        ],
        life=LifeCycle(confident, keep_for, report_detections=1),
        **settings,
    )
