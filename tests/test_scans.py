"""The files of a LiDAR rig: scans, calibrations and poses."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import keepsight as ks
from keepsight.io.kitti import from_kitti, to_kitti
from keepsight.io.lzf import decompressed
from keepsight.io.rig_files import read_calibration, read_poses
from keepsight.io.scans import read_scan

POINTS = np.random.default_rng(0).normal(0, 9, (20, 3)).astype(np.float32)
WIDE = np.column_stack([POINTS, np.linspace(0.05, 0.9, 20)]).astype("<f4")
TEXT = "".join(" ".join(map(repr, row)) + "\r\n" for row in WIDE.tolist()).encode()
PCD = "# .PCD v0.7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\nPOINTS {}\nDATA {}\n"
PLY = "ply\nformat {} 1.0\nelement vertex 20\n" + "".join(f"property {{1}} {name}\n" for name in "xyzi")
PLY = PLY.replace("{}", "{0}") + "element face 0\nproperty list uchar int vertex_indices\nend_header\n"


def packed(data):
    """As LZF's literal runs, after the two sizes."""
    runs = b"".join(bytes([len(data[i : i + 32]) - 1]) + data[i : i + 32] for i in range(0, len(data), 32))
    return np.array([len(runs), len(data)], "<u4").tobytes() + runs


FILES = {
    "kitti.bin": WIDE.tobytes(),
    "nuscenes.pcd.bin": np.column_stack([WIDE, np.arange(20)]).astype("<f4").tobytes(),
    "text.PCD": PCD.format(21, "ascii").encode() + b"nan nan nan 0\n" + TEXT,
    "binary.pcd": PCD.format(20, "binary").encode() + WIDE.tobytes(),
    "packed.pcd": PCD.format(20, "binary_compressed").encode() + packed(WIDE.T.tobytes()),
    "text.ply": PLY.format("ascii", "float").replace("\n", "\r\n").encode() + TEXT,
    "little.ply": PLY.format("binary_little_endian", "float32").encode() + WIDE.tobytes(),
    "big.ply": PLY.format("binary_big_endian", "double").encode() + WIDE.astype(">f8").tobytes(),
}


@pytest.fixture(params=[*FILES, "array.npy"])
def scan(request, tmp_path):
    path = tmp_path / request.param
    path.write_bytes(FILES[path.name]) if path.name in FILES else np.save(path, WIDE.astype(float))
    return path


def test_every_format_gives_the_same_points(scan):
    np.testing.assert_array_equal(next(ks.read_video(scan.parent)).points, POINTS)


@pytest.mark.parametrize(("kept", "cause"), [(slice(0), "empty"), (slice(-101), "cut off")])
def test_an_empty_or_cut_off_scan_is_named(scan, kept, cause):
    scan.write_bytes(scan.read_bytes()[kept])
    with pytest.raises(ks.InputError, match=f"{scan.name}: this scan is {cause}"):
        read_scan(scan)


@pytest.mark.filterwarnings("ignore")
def test_damage_gives_points_or_a_message(scan):
    random, whole = np.random.default_rng(0), scan.read_bytes()
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[random.integers(min(len(whole), 250))] = random.choice(list(b"019 \nxF-\xff"))
        scan.write_bytes(damaged)
        try:
            assert read_scan(scan).shape[1] == 3
        except ks.InputError as error:
            assert scan.name in str(error)


def test_a_header_that_claims_too_much_is_refused(tmp_path):
    (tmp_path / "a.pcd").write_text(PCD.format(10**9, "binary_compressed"))
    with pytest.raises(ks.InputError, match="claims 1,000,000,000 points"):
        read_scan(tmp_path / "a.pcd")


def test_lzf_copies_matches_that_overlap_their_own_output():
    assert decompressed(b"\x02abc\x40\x02\xe0\x03\x00", 19).tobytes() == b"abcabca" + b"a" * 12


def test_kittis_boxes_convert_both_ways_exactly():
    # 10 m ahead, 2 m to the right, and facing right.
    ours = from_kitti(np.array([[1.5, 1.8, 4.0, 2, 1.7, 10, 0]]))
    np.testing.assert_allclose(ours, [[10, -2, -0.95, 4, 1.8, 1.5, -np.pi / 2]])
    values = np.random.default_rng(0).uniform([1, 1, 1, -9, -9, -9, -3], [3, 3, 3, 9, 9, 9, 3], (50, 7))
    rig = np.eye(4)
    rig[:3] = np.column_stack(
        [Rotation.from_euler("xyz", [1.55, -1.6, 0.02]).as_matrix(), [0.1, -0.08, -0.27]]
    )
    np.testing.assert_allclose(to_kitti(from_kitti(values, rig), rig), values, atol=1e-12)


def test_both_of_kittis_spellings_give_one_calibration(tmp_path):
    lines = "P2: 700 0 600 45 0 700 170 0 0 0 1 0\n{} 0 1 0 -1 0 0 0 0 1\n\n{} 0 -1 0 0 0 0 -1 0 1 0 0 -0.3\n"
    for names in (("R0_rect:", "Tr_velo_to_cam:"), ("R_rect", "Tr_velo_cam")):
        (tmp_path / "c.txt").write_text(lines.format(*names))
        assert read_calibration(tmp_path / "c.txt").lidar_to_camera[:3].tolist() == [
            [0, 0, -1, 0],
            [0, 1, 0, 0],
            [1, 0, 0, -0.3],
        ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("P0: 1 2 3", "P2 and Tr_velo_to_cam"),
        ('{"intrinsic": 1}', "no 'intrinsic'"),
        ('{"format": 2}', "format 2"),
        ("{", "line 1"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, text, cause):
    (tmp_path / "c.txt").write_text(text)
    with pytest.raises(ks.InputError, match=f"c.txt: .*{cause}"):
        read_calibration(tmp_path / "c.txt")


def test_kittis_poses_keep_a_parked_car_in_its_place(data):
    root = data / "kitti/training"
    poses, rig = (
        read_poses(root / "oxts/0001.txt", root / "calib/0001.txt"),
        read_calibration(root / "calib/0001.txt"),
    )
    rows = np.loadtxt(root / "label_02/0001.txt", usecols=[0, 1, *range(10, 17)])
    rows = rows[rows[:, 1] == 4]
    centres = np.column_stack([from_kitti(rows[:, 2:], rig.lidar_to_camera)[:, :3], np.ones(len(rows))])
    assert np.ptp(centres[:, 0]) > 30
    assert np.ptp(np.einsum("nij,nj->ni", poses[rows[:, 0].astype(int)], centres), axis=0).max() < 1
