"""What the pretrained models add: masks, sentences and slow detectors. `single` has their boxes."""

import subprocess
import sys
from time import perf_counter

import cv2
import numpy as np
import torch
import transformers
from report import print_table
from scoring import hota, load_clips, overlaps, with_videos

import keepsight as ks
from keepsight.geometry.masks import outline_agreement, region_overlap
from keepsight.io.image_folder import image_paths, read_mask
from keepsight.networks.graph import SAM2

STOCK_FRAMES, STOCK_TIMED = 10, 3  # its memory is full after seven


def masks(data):
    rows = []
    for name in ("sam2", "accurate"):
        scores = []
        for clip in sorted((data / "clips/masks").iterdir()):
            truth, video = (
                list(map(read_mask, image_paths(clip / "masks"))),
                ks.read_video(clip / "video.mp4"),
            )
            tracker, agreement = ks.single_tracker(name), []
            tracker.init(next(video), mask=truth[0])
            for true, estimate in zip(truth[1:-1], map(tracker.update, video), strict=False):
                found = np.zeros_like(true) if estimate.mask is None else estimate.mask
                agreement.append([region_overlap(true, found), outline_agreement(true, found)])
            scores.append(100 * np.mean(agreement, axis=0))
        rows.append([f"`{name}`", np.mean(scores), *np.mean(scores, axis=0)])
    print_table("Masks, from the first one", ["Tracker", "J&F", "J", "F"], rows)


def against_stock(clip):
    frames, (x, y, width, height) = list(ks.read_video(clip.video))[:100], clip.truth[0]
    model = transformers.Sam2VideoModel.from_pretrained(SAM2.format("tiny")).eval()
    processor = transformers.Sam2VideoProcessor.from_pretrained(SAM2.format("tiny"))
    session, stock = processor.init_video_session(), []
    for number, frame in enumerate(frames[:STOCK_FRAMES]):
        started, inputs = perf_counter(), processor(images=frame.rgb.copy(), return_tensors="pt")
        if number == 0:
            box = [[[x, y, x + width, y + height]]]
            processor.add_inputs_to_inference_session(
                session, 0, 1, input_boxes=box, original_size=inputs.original_sizes[0]
            )
        with torch.inference_mode():
            model(session, frame=inputs.pixel_values[0])
        stock.append(perf_counter() - started)
    tracker = ks.single_tracker("sam2")
    tracker.init(frames[0], xywh=clip.truth[0])
    list(map(tracker.update, frames[1:20]))
    started = perf_counter()
    list(map(tracker.update, frames[20:]))
    own, stock = (perf_counter() - started) / len(frames[20:]), np.mean(stock[-STOCK_TIMED:])
    print(f"A frame of {clip.name}: stock {1e3 * stock:.0f} ms, sam2 {1e3 * own:.1f} ms, {stock / own:.0f}x")


def memory(video, frames=5000):
    """In a process of its own, which has not loaded PyTorch."""
    program = f"""
import itertools, re, keepsight as ks
frames = list(ks.read_video({str(video)!r}))[:50]
tracker = ks.single_tracker("accurate")
tracker.init(frames[0], xywh=(50, 46, 25, 62))
for number, frame in zip(range(1, {frames + 1}), itertools.cycle(frames + frames[::-1])):
    tracker.update(frame.rgb)
    if number in (500, {frames}):
        status = open("/proc/self/status").read()
        print("accurate at frame", number, *re.findall(r"Vm(?:HWM|RSS):\\s*\\d+ kB", status))
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def sentences(data):
    missed, lines = [], (data / "clips/sentences.tsv").read_text().splitlines()[1:]
    for name, text in (line.split("\t") for line in lines):
        clip = data / "clips" / name
        if (clip / "masks").exists():
            true = np.array(cv2.boundingRect(read_mask(image_paths(clip / "masks")[0]).view(np.uint8)))
        else:
            true = np.loadtxt(clip / "groundtruth.txt", delimiter=",")[0]
        with ks.read_video(clip / "video.mp4") as video:
            first = ks.single_tracker().init(next(video), text=text)
        if first.status == "lost" or overlaps(true[None], first.xywh[None])[0] <= 0.5:
            missed.append(f"{clip.name} ({first.status})")
    print(f"Sentences: {len(lines) - len(missed)} of {len(lines)} first boxes are right; not", *missed)


def slow_detector(data):
    videos = [
        each for each in with_videos(data) if each[1].stem in ("TUD-Campus", "TUD-Stadtmitte", "MOT17-09")
    ]
    detector, rows = ks.Detector("facebook/detr-resnet-50", classes="person", size=480), []
    for every in (1, 5):
        started, results = perf_counter(), []
        for _, video in videos:
            detect, tracker = ks.Carrier(detector, every), ks.multi_tracker()
            tracked = (tracker.update(detect(frame), frame=frame) for frame in ks.read_video(video))
            results.append([(tracks.ids, tracks.xyxy) for tracks in tracked])
        seconds = perf_counter() - started
        rows.append([every, hota([each.folder for each, _ in videos], results), seconds])
    print_table("DETR at 480 px", ["`--detect-every`", "HOTA", "Seconds"], rows)


def main(data):
    torch.set_num_threads(2)
    clips = {clip.name: clip for clip in load_clips(data / "clips/rgb")}
    masks(data)
    against_stock(clips["car4"])
    memory(clips["couple"].video)
    sentences(data)
    slow_detector(data)
