"""A small file of each kind that Keepsight reads, and a command that reads it."""

import io
import json
import struct

import cv2
import numpy as np
import polars
from media import ground
from scans import RIG

TRACKS = "frame,time,id,x,y,w,h,score,class,status\n" + "".join(
    f"{n},{n / 10},{k},{10.5 + 9 * n},{20 + 50 * k},30,40,0.9,{'car' if k == 1 else 'bus'},observed\n"
    for n in range(4)
    for k in (1, 2)
)
MOT = "".join(f"{n},{k},{10.5 + n},{20 + 50 * k},30,40,1,1,1\n" for n in (1, 2, 3) for k in (1, 2))
KITTI = "".join(
    f"{n} 1 Car 0 0 -1.5 100 120 180 170 1.5 1.8 4.2 -3 1.6 {14 + n} -1.6 0.9\n" for n in range(3)
)
POINTS = np.random.default_rng(0).uniform([13, 2, -1.5], [15, 4, 0], (12, 3)).astype("<f4")
PCD = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nPOINTS 12\nDATA "
PLY = "ply\nformat {} 1.0\nelement vertex 12\n" + "".join(f"property float {each}\n" for each in "xyz")
PLY += "end_header\n"
POINT_LINES = "".join(f"{x:.3f} {y:.3f} {z:.3f}\n" for x, y, z in POINTS)
LITERALS = b"".join(b"\x0f" + each.tobytes() for each in POINTS.T.reshape(-1, 4))  # LZF that saves nothing
SCORE = '<attribute name="score">0.5</attribute>'
BOX = '<box frame="{}" xtl="1" ytl="2" xbr="30" ybr="40" outside="{}">' + SCORE + "</box>\n"
COCO = {
    "images": [{"id": n, "video_id": 1, "frame_id": n, "time": n / 10} for n in range(2)],
    "annotations": [
        {"image_id": n, "track_id": 1, "bbox": [1, 2, 30, 40], "category_id": 1} for n in range(2)
    ],
    "categories": [{"id": 1, "name": "car"}],
}
SOLID = {"translation": [1, 2, 0], "size": [2, 4, 1], "rotation": [1, 0, 0, 0], "velocity": [1, 0]}
NUSCENES = {"results": {name: [SOLID | {"detection_name": "car", "detection_score": 0.9}] for name in "ab"}}
LAYOUT = {"format": 1, "lines": {"gate": [40, 0, 40, 240]}, "zones": {"nest": [[0, 0], [99, 0], [99, 99]]}}
FOLLOW_SCAN = "follow scans --box3d 14,3,-0.9,4,2,1.5,0"
TRACK_3D = "track --detections kitti.txt"


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


TABLE = polars.read_csv(TRACKS.encode())
SAMPLES = {
    "tracks.csv": (TRACKS, "convert {} out.xml", "measure {}", "count {} --line 40,0,40,240", "eval {} {}"),
    "tracks.jsonl": (TABLE.write_ndjson(), "convert {} out.json", "track --detections {} --offline"),
    "tracks.parquet": (saved(TABLE.write_parquet), "convert {} out.jsonl"),
    "mot.txt": (MOT, "eval {} {} --protocol MOT17", "track --detections {}", "convert {} out.parquet"),
    "kitti.txt": (KITTI, "eval {} {}", "track --detections {} --offline -o out.txt", "convert {} out.csv"),
    "mots.txt": ("0 1001 1 9 9 d036000R1\n1 1001 1 9 9 d036000R1\n", "eval {} {}", "convert {} out.csv"),
    "cvat.xml": (
        f'<annotations><track id="0" label="a">\n{BOX.format(0, 0)}{BOX.format(3, 1)}</track></annotations>',
        "convert {} out.csv",
    ),
    "coco.json": (json.dumps(COCO, indent=0), "convert {} out.csv"),
    "nuscenes.json": (json.dumps(NUSCENES, indent=0), "track --detections {} -o out.json"),
    "sample.json": (
        json.dumps(
            [{"token": each, "scene_token": "s", "timestamp": 5e5 * n} for n, each in enumerate("ab")]
        ),
        "track --detections nuscenes.json --samples {}",
    ),
    "solids.csv": ("frame,time,x,y,z,l,w,h,yaw,vx,vy\n0,0,14,3,-1,4,2,1.5,0,1,0\n", "track --detections {}"),
    "list.txt": ("0,2,100,120,180,170,9.5,1.5,1.8,4.2,-3,1.6,14,-1.6,-1.5\n" * 2, "track --detections {}"),
    "shapes.csv": ("frame,cx,cy,w,h,angle\n0,50,60,40,10,1.5\n1,51,60,40,10,1.4\n", "track --detections {}"),
    "boxes.txt": ("10,20,30,40\n11,20,30,40\nnan,nan,nan,nan\n", "eval {} {}"),
    "camera.txt": ("1 1 0 0.5 0 1 0\n2 1 0 2 0 1 0\n", "track --detections mot.txt --camera {}"),
    "poses.txt": ("1 0 0 0.5 0 1 0 0 0 0 1 0\n" * 3, TRACK_3D + " --poses {}"),
    "oxts.txt": (("49.01 8.42 112.8 0.02 0.01 -1.2" + " 0" * 24 + "\n") * 3, TRACK_3D + " --poses {}"),
    "rig.json": (
        json.dumps({name: getattr(RIG, name).tolist() for name in ("intrinsics", "lidar_to_camera")}),
        TRACK_3D + " --calibration {}",
    ),
    "calib.txt": (
        "P2: 700 0 600 0 0 700 170 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
        "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n",
        TRACK_3D + " --calibration {}",
    ),
    "layout.json": (
        json.dumps(LAYOUT | {"scale": [0, 0, 100, 0, 2.5]}),
        "count tracks.csv --layout {}",
        "measure tracks.csv --layout {}",
    ),
    "settings.json": (
        json.dumps(
            {"format": 1, "tracker": "bytetrack", "settings": {"keep_for": 1.5, "score_range": [0, 1]}}
        ),
        "track --detections mot.txt --settings {}",
    ),
    "walk/gt/gt.txt": (MOT, "eval walk mot.txt"),
    "walk/seqinfo.ini": (
        "[Sequence]\nframeRate=14\nseqLength=3\n",
        "eval walk mot.txt",
        "measure walk/gt/gt.txt",
    ),
    "vot/sequence": ("", "eval vot boxes.txt"),
    "vot/groundtruth.txt": ("10,20,30,40\n1,1,9,1,9,9,1,9\nm5,5,2,2,1,3\n", "eval vot boxes.txt"),
    "regions.bin": (
        struct.pack("<hIB4fBH6fBhhHHH2H", 1, 3, 1, *range(4), 2, 3, *range(6), 3, 0, 0, 2, 2, 2, 1, 3),
    ),
    "images/0.png": (cv2.imencode(".png", ground(48, 32))[1].tobytes(), "follow images --box 9,9,9,9"),
    "images/1.bmp": (cv2.imencode(".bmp", ground(12, 8))[1].tobytes(), "follow images --box 9,9,9,9"),
    "scans/0.bin": (np.pad(POINTS, [(0, 0), (0, 1)]).tobytes(), FOLLOW_SCAN, "track scans"),
    "scans/1.npy": (saved(lambda file: np.save(file, POINTS)), FOLLOW_SCAN),
    "scans/2.pcd": (f"{PCD}ascii\n{POINT_LINES}", FOLLOW_SCAN),
    "scans/3.pcd": (f"{PCD}binary\n".encode() + POINTS.tobytes(), FOLLOW_SCAN),
    "scans/4.pcd": (
        f"{PCD}binary_compressed\n".encode() + struct.pack("<II", 153, 144) + LITERALS,
        FOLLOW_SCAN,
    ),
    "scans/5.ply": (PLY.format("ascii") + POINT_LINES, FOLLOW_SCAN),
    "scans/6.ply": (PLY.format("binary_little_endian").encode() + POINTS.tobytes(), FOLLOW_SCAN),
}


def write_samples(folder):
    for name, (content, *_) in SAMPLES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
