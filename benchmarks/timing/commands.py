"""Whole processes, beside one that only decodes, or only reads and writes the tables."""

import shutil
import subprocess
import sys
from functools import partial

import numpy as np

import keepsight as ks
from keepsight.pipeline.convert import write_tracks
from timing.inputs import OBJECTS, VIDEO_FRAMES, walks
from timing.tables import LINE

DECODE = """
import sys, av
for path in sys.argv[1:]:
    container = av.open(path)
    container.streams.video[0].thread_type = "AUTO"
    convert = av.video.reformatter.VideoReformatter().reformat
    for picture in container.decode(video=0):
        convert(picture, format="rgb24").to_ndarray()
"""
RECODE = """
import sys, av
container, out = av.open(sys.argv[1]), av.open("recoded.mp4", "w")
source, convert = container.streams.video[0], av.video.reformatter.VideoReformatter().reformat
options = {"preset": "superfast", "crf": "22"}
stream = out.add_stream("libx264", 30, options, width=source.width, height=source.height)
source.thread_type = stream.thread_type = "AUTO"
for picture in container.decode(video=0):
    out.mux(stream.encode(av.VideoFrame.from_ndarray(convert(picture, format="rgb24").to_ndarray(), "rgb24")))
out.mux(stream.encode())
out.close()
"""
READ = "import sys, polars; tables = [polars.read_csv(each) for each in sys.argv[1:]]"
COPY = READ + "; tables[0].write_csv('copy.csv')"
FLOORS = {
    DECODE: "Decoding",
    RECODE: "Decoding and encoding",
    READ: "Polars, reading",
    COPY: "Polars, copying",
}


class Files:
    """The paths that commands name, each made when it is asked for."""

    def __init__(self, inputs):
        self._inputs = inputs

    def __getitem__(self, name):
        inputs = self._inputs
        if name == "box":
            return ",".join(map(str, inputs.boxes[0]))
        if name == "scans":
            return inputs.scan_folder("bin")
        if name == "short":
            write_tracks(ks.read_tracks(walks(VIDEO_FRAMES, OBJECTS)), path := inputs.folder / "short.csv")
            return path
        if name == "set":
            for sequence in ("a", "b", "c"):
                for part in ("gt/gt.txt", "det/det.txt"):
                    (path := inputs.folder / "set" / sequence / part).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    write_tracks(inputs.log[np.arange(len(inputs.log) // 3)], path)
            return inputs.folder / "set"
        return inputs.video if name == "video" else inputs.table(name)


def run(folder, *words, until=None):
    shutil.rmtree(folder := folder / "work", ignore_errors=True)
    folder.mkdir()
    with subprocess.Popen(
        [sys.executable, *words], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        said = process.stderr.readline() if until else process.stderr.read()
        if until:
            process.terminate()
    assert until in said if until else process.returncode == 0, said


def command(words, floor, given, inputs):
    files, until = Files(inputs), "Reviewing at" if words.startswith("review") else None
    ours, theirs = (each.format_map(files).split() for each in (words, given))
    return (
        partial(run, inputs.folder, "-m", "keepsight", *ours, until=until),
        floor and partial(run, inputs.folder, "-c", floor, *theirs),
    )


_LINE = ",".join(map(str, LINE))
CASES = [
    (title, FLOORS.get(floor, ""), partial(command, words, floor, given))
    for title, words, floor, given in [
        ("`list`", "list", None, ""),
        ("`follow`", "follow {video} --box {box}", DECODE, "{video}"),
        ("`follow --render`", "follow {video} --box {box} --render out.mp4", RECODE, "{video}"),
        ("`track VIDEO`", "track {video}", DECODE, "{video}"),
        ("`track VIDEO --detections`", "track {video} --detections {short}", DECODE, "{video}"),
        ("`track --detections`", "track --detections {csv} -o out.csv", COPY, "{csv}"),
        ("`track --offline`", "track --detections {csv} --offline -o out.csv", COPY, "{csv}"),
        ("`track SCANS`", "track {scans}", None, ""),
        ("`batch`", "batch {video}", DECODE, "{video}"),
        ("`convert`", "convert {csv} out.txt", COPY, "{csv}"),
        ("`count`", "count {csv} --line " + _LINE, READ, "{csv}"),
        (
            "`count --render`",
            "count {short} --video {video} --render out.mp4 --line " + _LINE,
            RECODE,
            "{video}",
        ),
        ("`measure`", "measure {csv} --rows out.csv", COPY, "{csv}"),
        ("`eval`", "eval {csv} {csv}", READ, "{csv} {csv}"),
        ("`bench`", "bench {set}", None, ""),
        ("`tune`, two trials", "tune {set} --trials 2", None, ""),
        ("`review`, until it serves", "review {video} {short} --no-browser --project edits.db", None, ""),
    ]
]
