"""The demo's input."""

from contextlib import closing
from pathlib import Path

from keepsight.drawing import scene
from keepsight.io.staging import drafting
from keepsight.io.video_writer import VideoWriter


def write_scene(path: Path) -> list[float]:
    """Draw the scene as a video, and return the first beetle's box in its first frame."""
    with drafting(path) as staged, closing(VideoWriter(staged.draft, scene.FPS)) as writer:
        for frame in scene.frames():
            writer.write(frame.image, frame.time or 0.0)
    return scene.BEETLES[0].xywh(0).tolist()
