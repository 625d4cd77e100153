"""The examples in the manual run."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from media import ground, paste, texture, write_video

from keepsight.core import detections
from keepsight.evaluation import evaluate
from keepsight.multi import tracker
from keepsight.offline import tracker as offline

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/follow.md", "docs/track.md", "docs/offline.md"])
def test_a_pages_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.mp4", [paste(ground(), texture(32, 80), 40 + n, 60) for n in range(20)])
    (tmp_path / "found.csv").write_text("frame,x,y,w,h\n0,40,60,32,80\n")
    (tmp_path / "truth.csv").write_text("frame,id,x,y,w,h\n0,1,40,60,32,80\n")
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
        subprocess.run([sys.executable, "-m", *shlex.split(command, comments=True)], check=True)


@pytest.mark.parametrize("module", [detections, tracker, offline, evaluate])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0
