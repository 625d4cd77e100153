"""The records that the compiled step works on."""

import numpy as np

from keepsight.motion import kalman
from keepsight.motion.adaptive import PATH, SCENE
from keepsight.motion.box_motion import FILTERS, MODEL
from keepsight.multi.likeness import LIKENESS
from keepsight.multi.stages import STAGE

# A track's state is one of the first three bits, so that a stage can name several.
TENTATIVE = 1  # not yet reported
CONFIRMED = 2  # seen in the previous frame
LOST = 4  # confirmed, and missed since
NEWBORN = 8  # added to any state while the track has one sighting, and so no velocity
ANY = TENTATIVE | CONFIRMED | LOST
DEAD = 0

# The points of a frame at which the step can pause, for plug-ins to act.
PREDICTED, PRICED, UPDATED = 1, 2, 4
NEWS = 8  # as UPDATED, but only if an identity has ended or is about to be given

MAX_STAGES = 8
REMEMBERED = 4  # sightings whose boxes a track keeps

TRACK = np.dtype(
    [
        ("state", "i8"),
        ("id", "i8"),  # given when first reported, so that identities have no holes
        ("hits", "i8"),  # sightings that count towards confirmation
        ("row", "i8"),  # its detection in this frame, or NONE
        ("jumped", "i8"),  # to that detection
        ("was", "i8"),  # its place in the table before this frame's update, or NONE
        ("slot", "i8"),  # of its embeddings
        ("looks", "i8"),  # embeddings that it has learned
        ("score", "f8"),
        ("class_id", "f8"),
        ("class_lead", "i8"),  # Boyer and Moore's majority vote
        ("born_at", "f8"),
        ("seen_at", "f8"),
        ("xyxy", "f8", 4),  # predicted for this frame, and then corrected
        ("filters", "f8", FILTERS),
        ("score_filter", "f8", kalman.SIZE),
        ("last_scores", "f8", 2),  # from 0 to 1, the newest first
        ("sightings", "f8", (REMEMBERED, 4)),  # the newest first
        ("filters_when_seen", "f8", FILTERS),
        ("path", PATH),
    ]
)

LIFE = np.dtype(
    [
        ("start_above", "f8"),
        ("start_apart", "f8"),
        ("confirm_after", "i8"),
        ("keep_for", "f8"),
        ("replay_gaps", "i8"),
        ("report_detections", "f8"),
        ("relative_scores", "i8"),
    ]
)

MEMORY = np.dtype([("kept", "f8"), ("above", "f8"), ("by_score", "i8"), ("last", "i8")])

# What the step knows of a detection, beside its row.
FACT = np.dtype(
    [
        ("score", "f8"),  # from 0 to 1
        ("is_taken", "i8"),
        ("has_looks", "i8"),
        ("best", "f8"),  # of its similarities to the stage's tracks
        ("second", "f8"),
    ]
)

# A tracker's settings, clock and counters.
ENGINE = np.dtype(
    [
        ("motion", MODEL),
        ("scene", SCENE),
        ("life", LIFE),
        ("memory", MEMORY),
        ("likeness", LIKENESS),
        ("has_looks", "i8"),  # in this frame
        ("predict_for", "f8"),
        ("stages", STAGE, MAX_STAGES),
        ("stage_count", "i8"),
        ("stage", "i8"),  # the next to run in this frame
        ("pauses", "i8"),
        ("reached", "i8"),  # the latest of the points at which it could pause
        ("elapsed", "f8"),  # seconds since the previous frame
        ("frame_interval", "f8"),
        ("score_low", "f8"),
        ("score_span", "f8"),
        ("clip_scores", "i8"),
        ("top_score", "f8"),  # a running mean of each frame's best
        ("score_gain", "f8"),
        ("warp", "f8", (2, 3)),
        ("has_warp", "i8"),
        ("frames", "i8"),
        ("time", "f8"),
        ("count", "i8"),  # of live tracks, which fill the start of the table
        ("last_id", "i8"),
        ("detections_seen", "i8"),
        ("best_score", "f8"),
    ]
)
