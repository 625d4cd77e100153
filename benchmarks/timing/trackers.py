"""Trackers and detectors, on frames and detections that are already in memory."""

from functools import cache, partial

import cv2
import numpy as np
import pyxtrackers
import supervision
from trackers import BoTSORTTracker

import keepsight as ks
from keepsight.interop import OpenCVTracker
from timing.inputs import detections_of, scene
from timing.pictures import drain

FOUR_K, FULL_HD = (3840, 2160), (1920, 1080)
DETR = "facebook/detr-resnet-50"


@cache
def drawn(*layout):
    images, boxes = scene(*layout)
    return list(images), boxes


def follow(make, images, boxes):
    trackers = [make() for _ in boxes]
    for tracker, xywh in zip(trackers, boxes, strict=True):
        tracker.init(images[0], xywh)
    drain(tracker.update(image) for image in images[1:] for tracker in trackers)


def following(name, images, boxes):
    class Ours:
        """Without the adapter's change of colour order."""

        def __init__(self):
            self.update = (tracker := ks.single_tracker(name)).update
            self.init = lambda image, xywh: tracker.init(image, xywh=xywh)

    make = OpenCVTracker if name is None else Ours
    return partial(follow, make, images, boxes), partial(follow, cv2.TrackerCSRT_create, images, boxes)


def one_target(name, inputs, peer=cv2.TrackerCSRT_create):
    side = inputs.pick(10, 1500)
    return following(name, *drawn(FOUR_K, side, 1, 60))[0], same_peer(peer, side)


@cache
def same_peer(make, side):
    """One object for all its rows, so that it is timed once: CSRT takes a minute on the large target."""
    return partial(follow, make, *drawn(FOUR_K, side, 1, 60))


def many_targets(inputs):
    return following("fast", *drawn(FULL_HD, 40, inputs.pick(10, 100), 30))


def with_sensor(sensor, inputs):
    """Each frame is the target's, in colour and in 16 bits."""
    images = [each.rgb for each in inputs.frames]
    frames = [ks.Frame(rgb=each, **{sensor: each[..., 1].astype(np.uint16) * 4 + 2000}) for each in images]
    return following("fast", frames, inputs.boxes[:1])[0], following("fast", images, inputs.boxes[:1])[1]


def prompted(prompt, inputs):
    x, y, width, height = inputs.boxes[0]
    given = {"point": (x + width / 2, y + height / 2), "text": "a patterned square"}[prompt]
    return lambda: ks.single_tracker().init(inputs.frames[0], **{prompt: given}), None


def in_scans(inputs):
    def work():
        tracker = ks.single_tracker("lidar")
        tracker.init(inputs.scans[0], box3d=inputs.car)
        drain(map(tracker.update, inputs.scans[1:]))

    return work, None


def cython(frames):
    return lambda: drain(map(pyxtrackers.BYTETracker().update, frames))


def crowd(name, inputs):
    return lambda: drain(map(ks.multi_tracker(name).update, inputs.crowd)), cython(inputs.crowd)


def solids(inputs):
    boxes = [
        np.column_stack([each[:, :2] / 10, np.tile([0, 4, 2, 1.5, 0, 0.9], (len(each), 1))])
        for each in inputs.crowd
    ]
    return lambda: drain(map(ks.multi_tracker("3d").update, boxes)), None


def with_frames(inputs):
    rows = [[x, y, x + w, y + h, 0.9] for x, y, w, h in inputs.boxes]

    def work():
        tracker = ks.multi_tracker()
        drain(tracker.update(rows, frame=each) for each in inputs.frames)

    def peer():
        tracker, found = BoTSORTTracker(), np.array(rows)
        for each in inputs.frames:
            tracker.update(supervision.Detections(found[:, :4], confidence=found[:, 4]), each.rgb)

    return work, peer


def offline(inputs):
    frames = detections_of(inputs.tracks)
    return lambda: drain(ks.track_offline(frames)), None


def cameras(is_overlapping, inputs):
    def work():
        both = (
            ks.OverlappingCameras([np.diag([0.02, 0.02, 1])] * 2) if is_overlapping else ks.SeparateCameras(2)
        )
        drain(both.update([each, each]) for each in inputs.crowd)

    return work, None


def motion(inputs):
    def peer():
        subtract = cv2.createBackgroundSubtractorMOG2().apply
        drain(cv2.connectedComponentsWithStats(subtract(each.rgb)) for each in inputs.frames)

    return lambda: drain(map(ks.MotionDetector(), inputs.frames)), peer


def carried(inputs):
    found = ks.Detections([[x, y, x + w, y + h] for x, y, w, h in inputs.boxes])
    images = [each.rgb for each in inputs.frames]
    return (
        lambda: drain(map(ks.Carrier(lambda _: found, len(images)), images)),
        partial(follow, cv2.TrackerKCF_create, images, inputs.boxes),
    )


def detector(inputs):
    from PIL import Image
    from transformers import pipeline

    image = inputs.frames[0].rgb
    return partial(ks.Detector(DETR), image), partial(
        pipeline("object-detection", DETR), Image.fromarray(image)
    )


CASES = [
    *(
        (f"`{name}`, one target", "OpenCV CSRT", partial(one_target, name))
        for name in ("fast", "balanced", "accurate", "sam2", "siamese")
    ),
    (
        "`mosse`, one target",
        "OpenCV MOSSE",
        partial(one_target, "mosse", peer=cv2.legacy.TrackerMOSSE_create),
    ),
    ("`interop.OpenCVTracker`", "OpenCV CSRT", partial(one_target, None)),
    ("`fast`, 10 and 100 targets", "OpenCV CSRT", many_targets),
    *(
        (f"`fast`, with {each}", "CSRT, on colour", partial(with_sensor, each))
        for each in ("thermal", "depth")
    ),
    ("A start from a click", "", partial(prompted, "point")),
    ("A start from a sentence", "", partial(prompted, "text")),
    ("`lidar`", "", in_scans),
    *((f"`{name}`", "pyxtrackers ByteTrack", partial(crowd, name)) for name in ("adaptive", "bytetrack")),
    ("`adaptive`, with frames", "trackers BoT-SORT", with_frames),
    ("`3d`", "", solids),
    ("`track_offline`", "", offline),
    ("`OverlappingCameras`", "", partial(cameras, True)),
    ("`SeparateCameras`", "", partial(cameras, False)),
    ("`MotionDetector`", "OpenCV MOG2, with its blobs", motion),
    ("`ClusterDetector`", "", lambda inputs: (lambda: drain(map(ks.ClusterDetector(), inputs.scans)), None)),
    ("`Carrier`", "OpenCV KCF", carried),
    ("`Detector`, DETR", "transformers", detector),
]
