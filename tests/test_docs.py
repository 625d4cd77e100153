"""The examples in the manual run, its links lead somewhere, and its catalogue is current."""

import doctest
import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import keepsight
from media import ground, paste, texture, write_video
from scans import RIG, car, scan
from test_detectors import yolo

from keepsight.analytics import counter, measuring
from keepsight.core import detections
from keepsight.evaluation import evaluate
from keepsight.io import track_log
from keepsight.multi import tracker
from keepsight.offline import tracker as offline
from keepsight.solid import tracker as solid

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
WITH_LARGE_MODELS = ("learned.md", "models.md")
SHORTENED = {  # these would run for minutes
    "-o mine.safetensors": "-o mine.safetensors --steps 2 --tries 2",
    "steps=500": "steps=3, tries=2",
    "--trials 40": "--trials 2",
    "--workers 2": "--workers 1",
}
EXAMPLE = re.compile(r"```python\n(?P<program>(?s:.*?))```|^keepsight (?P<command>.*)", re.MULTILINE)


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


def write_data_sets(folder):
    path = "".join(f"{40 + n},60,32,80\n" for n in range(20))
    rows = "".join(f"{n},1,{box},1,1,1\n" for n, box in enumerate(path.split(), 1))
    clips = {"my-clips/a": path, "my-videos/a": path, "GOT-10k/test/GOT-10k_Test_000001": path.split()[0]}
    many = [f"{each}/{name}" for each in ("MOT17/train", "my-sequences") for name in "abc"]
    files = {
        **{f"{name}/groundtruth.txt": text for name, text in clips.items()},
        **{f"{name}/{part}/{part}.txt": rows for name in many for part in ("gt", "det")},
        **{f"my-results/{name}.txt": rows for name in "abc"},
        **{f"OTB100/{name}/groundtruth_rect.txt": path for name in ("Car4", "Dog")},
        **{f"otb-results/{name}.txt": path for name in ("Car4", "Dog")},
        "tracks.csv": (folder / "truth.csv").read_text(),
        "mine.py": "class MyTracker:\n    init = update = lambda self, image, xywh=None: None\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for name in clips:
        shutil.copy(folder / "clip.mp4", folder / name / "video.mp4")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("inputs")
    write_video(folder / "clip.mp4", [paste(ground(), texture(32, 80), 40 + n, 60) for n in range(20)])
    (folder / "found.csv").write_text("frame,x,y,w,h\n0,40,60,32,80\n")
    (folder / "truth.csv").write_text("frame,id,x,y,w,h\n0,1,40,60,32,80\n")
    yolo(folder, names="{0: 'person', 1: 'car'}").rename(folder / "yolo.onnx")
    write_rig(folder)
    write_data_sets(folder)
    return folder


@pytest.mark.parametrize("page", sorted(name for name, text in PAGES.items() if EXAMPLE.search(text)))
def test_a_pages_examples_run(page, inputs, tmp_path, monkeypatch, request):
    if page in WITH_LARGE_MODELS:
        request.getfixturevalue("all_tests")
        request.getfixturevalue("hub")
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "copy"))
    text = PAGES[page]
    for long, short in SHORTENED.items():
        text = text.replace(long, short)
    for example in EXAMPLE.finditer(text):
        if example["program"]:
            exec(example["program"], {})
        else:
            keepsight(*shlex.split(example["command"], comments=True))


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = folder / (name or page)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[target.name].lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], name


def test_the_catalogue_is_current():
    assert PAGES["catalogue.md"] == runpy.run_path(ROOT / "scripts/write_catalogue.py")["page"]()


@pytest.mark.parametrize(
    "module", [detections, tracker, offline, evaluate, solid, counter, measuring, track_log]
)
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
