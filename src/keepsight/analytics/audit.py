"""A video in which to check the counts: the tracks, the lines and zones, and each count as it rises."""

from collections import Counter, deque
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from keepsight.analytics.counts import Counts, directions
from keepsight.core.errors import InputError
from keepsight.core.log import TrackLog
from keepsight.drawing.overlay import tag
from keepsight.io.staging import drafting
from keepsight.io.video import Video
from keepsight.io.video_writer import VideoWriter
from keepsight.pipeline.panes import Panes

FLASH = 0.4  # seconds
QUIET, FLASHING = (255, 255, 255), (255, 200, 0)


def render_audit(video: Video, log: TrackLog, counts: Counts, target: Path) -> Generator[None]:
    """It yields after each frame. The file is written once it has ended."""
    layout, panes = counts.layout, Panes(video.sensors)
    waiting = deque(
        sorted((each for each in counts.events if each.event != "move"), key=lambda each: each.frame)
    )
    sums, changed_at, number = Counter[tuple[str, str]](), dict[str, float](), -1
    with drafting(target) as staged:
        writer = VideoWriter(staged.draft, video.fps)
        try:
            for number, frame in enumerate(video):
                time = frame.time or 0.0
                while waiting and waiting[0].frame <= number:
                    event = waiting.popleft()
                    sums[event.place, event.detail or event.event] += 1
                    changed_at[event.place] = time
                image = panes.draw(frame, time, log.in_frame(number).rows())
                weight = max(round(min(image.shape[:2]) / 400), 1)
                for line, (name, shape) in enumerate((layout.lines | layout.zones).items(), 1):
                    colour = FLASHING if time - changed_at.get(name, -FLASH) < FLASH else QUIET
                    corners = np.reshape(shape, (-1, 2)).round().astype(np.int32)
                    for ink, width in (((0, 0, 0), 2 * weight + 2), (colour, 2 * weight)):
                        cv2.polylines(image, [corners], name in layout.zones, ink, width, cv2.LINE_AA)
                    kinds = directions(layout.lines[name]) if name in layout.lines else ("enter", "leave")
                    x, y = corners.mean(0).astype(int).tolist()
                    tag(image, name, x, y, colour, weight)
                    text = f"{name}: {', '.join(f'{each} {sums[name, each]}' for each in kinds)}"
                    tag(image, text, 4, len(image) - 18 * weight * (line - 1) - 4, colour, weight)
                writer.write(image, time)
                yield
        finally:
            writer.close()
        if log.frames.max(initial=-1) > number:
            raise InputError(
                f"the tracks go on to frame {log.frames[-1]:,}, past the video's last: is it the right one?"
            )
