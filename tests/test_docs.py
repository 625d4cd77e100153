"""The examples in the manual run."""

import doctest
import json
import re
import shlex
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import keepsight
from media import ground, paste, texture, write_video
from scans import RIG, car, scan

from keepsight.analytics import counter, measuring
from keepsight.core import detections
from keepsight.evaluation import evaluate
from keepsight.io import track_log
from keepsight.multi import tracker
from keepsight.offline import tracker as offline
from keepsight.solid import tracker as solid

ROOT = Path(__file__).parents[1]


def write_rig(folder):
    write_video(
        folder / "thermal.mp4", [255 - paste(ground(), texture(32, 80), 40 + n, 60) for n in range(20)]
    )
    for name in ("depth", "images", "scans"):
        (folder / name).mkdir()
    for number in range(20):
        cv2.imwrite(f"{folder}/depth/{number}.png", np.full((240, 320), 2000, np.uint16))
    for number in range(3):
        cv2.imwrite(f"{folder}/images/{number}.png", ground())
        np.save(folder / f"scans/{number}.npy", scan(car(number)))
    rig = {name: getattr(RIG, name).tolist() for name in ("intrinsics", "lidar_to_camera")}
    (folder / "rig.json").write_text(json.dumps(rig))
    (folder / "found3d.csv").write_text("frame,x,y,z,length,width,height,yaw\n0,14,3,-1,4,2,1.5,0\n")
    np.savetxt(folder / "poses.txt", np.eye(4).reshape(1, 16))


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/follow.md", "docs/track.md", "docs/offline.md", "docs/sensors.md", "docs/lidar.md"]
    + [f"docs/{name}.md" for name in ("traffic", "animal", "adapters", "runs")],
)
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", [paste(ground(), texture(32, 80), 40 + n, 60) for n in range(20)])
    (tmp_path / "found.csv").write_text("frame,x,y,w,h\n0,40,60,32,80\n")
    (tmp_path / "truth.csv").write_text("frame,id,x,y,w,h\n0,1,40,60,32,80\n")
    write_rig(tmp_path)
    text = (ROOT / page).read_text(encoding="utf-8")
    programs, commands = (
        re.findall(r"```python\n(.*?)```", text, re.DOTALL),
        re.findall(r"^keepsight .*", text, re.MULTILINE),
    )
    assert programs
    assert commands
    for program in programs:
        exec(program, {})
    for command in commands:
        keepsight(*shlex.split(command, comments=True)[1:])


@pytest.mark.parametrize(
    "module", [detections, tracker, offline, evaluate, solid, counter, measuring, track_log]
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
