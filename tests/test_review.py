"""The review page in Chromium, and its server."""

import http.client
import json
import re
import shutil
import subprocess
import time
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest
from command import COMMAND, keepsight, table
from media import ground, paste, texture, write_video

import keepsight as ks
from keepsight.io.video_file import VideoFile
from keepsight.pipeline.convert import write_tracks
from keepsight.review.desk import Desk
from keepsight.review.pictures import Pictures

FRAMES = 60
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def first_at(number):
    return [30 + 3 * number, 40, 36, 44]


def second_at(number):
    return [260 - 3 * number, 160, 40, 40]


@pytest.fixture
def video(tmp_path):
    images = [
        paste(
            paste(ground(), texture(36, 44, seed=5), *first_at(n)[:2]),
            texture(40, 40, seed=6),
            *second_at(n)[:2],
        )
        for n in range(FRAMES)
    ]
    return write_video(tmp_path / "<b>clip.mp4", images)


@pytest.fixture
def tracks(tmp_path):
    rows = [
        (
            n,
            1 + (n >= 30),
            *first_at(n),
            "<img src=x onerror=alert(1)>",
            "uncertain" if 40 <= n < 45 else "tracked",
        )
        for n in range(FRAMES)
    ]
    lines = [f"{n},{n / 25},{','.join(map(str, rest))}\n" for n, *rest in rows]
    (path := tmp_path / "tracks.csv").write_text("frame,time,id,x,y,w,h,class,status\n" + "".join(lines))
    return path


@contextmanager
def reviewing(*words):
    """It ends with a kill."""
    with subprocess.Popen(
        [*COMMAND, "review", *map(str, words), "--no-browser"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            yield next(
                found[0] for line in process.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+/", line))
            )
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


class Page:
    def __init__(self, browser, address):
        self.page, self.faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog))
        self.page.goto(address)
        self.shows(0)

    def shows(self, frame):
        self.page.wait_for_selector(f"#stage[data-frame='{frame}']")

    def go_to(self, frame):
        self.page.fill("#frame", str(frame))
        self.page.press("#frame", "Tab")
        self.shows(frame)

    def on_screen(self, x, y):
        stage = self.page.locator("#stage").bounding_box()
        scale = min(stage["width"] / 320, stage["height"] / 240)
        return stage["x"] + stage["width"] / 2 + (x - 160) * scale, stage["y"] + stage["height"] / 2 + (
            y - 120
        ) * scale

    def click(self, *points):
        for point in points:
            self.page.mouse.click(*self.on_screen(*point))

    def drag(self, x, y, width, height):
        self.page.mouse.move(*self.on_screen(x, y))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(x + width, y + height), steps=3)
        self.page.mouse.up()

    def has_done(self, what):
        self.page.wait_for_selector(f"#undo[title='Undo: {what}']")
        self.page.wait_for_selector("#stop", state="hidden")

    def exported(self, path):
        self.page.click("#export")
        self.page.wait_for_selector("#toast:has-text('Wrote')")
        assert not self.faults
        return table(path.read_text())


def test_a_box_is_drawn_tracked_corrected_and_exported_and_survives_a_kill(browser, video):
    with reviewing(video) as address:
        page = Page(browser, address)
        page.drag(*first_at(0))
        page.has_done("start track 1")
        page.shows(FRAMES - 1)
        page.go_to(40)
        page.drag(*second_at(40))
        page.has_done("correct track 1")
        page.page.click("#forwards")
        page.has_done("track 1 forwards")
    with reviewing(video) as address:
        rows = Page(browser, address).exported(video.with_suffix(".reviewed.csv"))
    assert [(int(row["frame"]), float(row["time"]), row["id"]) for row in rows] == [
        (n, n / 25, "1") for n in range(FRAMES)
    ]
    expected = [first_at(n) if n < 40 else second_at(n) for n in range(FRAMES)]
    np.testing.assert_allclose([[float(row[name]) for name in "xywh"] for row in rows], expected, atol=2.5)
    assert [number for number, row in enumerate(rows) if row["status"] == "corrected"] == [0, 40]


def test_tracks_are_merged_split_and_deleted_places_are_drawn_and_text_stays_text(browser, video, tracks):
    with reviewing(video, tracks) as address:
        own = Page(browser, address)
        page = own.page
        assert page.inner_text("#name") == "<b>clip.mp4"
        assert "<img src=x" in page.inner_text("#tracks")
        page.keyboard.press("n")
        own.shows(40)
        page.click("#tracks li[data-id='1']")
        page.click("#merge")
        page.click("#tracks li[data-id='2']")
        own.has_done("merge track 2 into 1")
        own.go_to(50)
        page.click("#split")
        own.has_done("split track 1")
        page.click("#delete")
        own.has_done("delete track 1")
        page.keyboard.press("Control+z")
        own.has_done("split track 1")
        own.click((195, 60))
        page.wait_for_selector("#chosen-name:has-text('Track 3')")
        page.fill("#label", "=1+1")
        page.press("#label", "Tab")
        own.has_done("name track 3")
        for key, points, rows in [
            ("l", [(120, 10), (120, 230)], 1),
            ("z", [(10, 10), (90, 10), (90, 99), (10, 99), (10, 10)], 2),
        ]:
            page.keyboard.press(key)
            own.click(*points)
            page.wait_for_selector(f"#drawing li:nth-child({rows}) input")
        page.keyboard.press("s")
        own.click((10, 200), (110, 200))
        page.fill("#length-fields input", "50")
        page.click("#set-lengths")
        page.wait_for_selector("#drawing :text('50 cm')")
        rows = own.exported(reviewed := tracks.with_suffix(".reviewed.csv"))
        assert not page.locator("img").count()
    assert [row["id"] for row in rows] == ["1"] * 50 + ["3"] * 10
    assert rows[-1]["class"] == "'=1+1"
    assert ks.count(reviewed, layout=tracks.with_suffix(".layout.json")).total == 2
    measured = ks.measure(reviewed, layout=tracks.with_suffix(".layout.json"), unit="cm")
    assert measured.objects[0]["length"] == pytest.approx(49 * 3 / 2, rel=0.01)


def test_the_server_answers_only_its_own_page_and_serves_only_its_own_files(video):
    with reviewing(video) as address:
        port = int(address.split(":")[2][:-1])

        def ask(path, body=None, **headers):
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                headers = {name.replace("_", "-"): each for name, each in headers.items()}
                connection.request(
                    "POST" if body else "GET",
                    path,
                    body and json.dumps(body),
                    {"Content-Type": "application/json"} | headers,
                )
                answer = connection.getresponse()
                return answer.status, answer.read()

        images = [each.rgb.astype(int) for each in ks.read_video(video)]
        for number in (37, 5, 6, 59):
            image = cv2.imdecode(np.frombuffer(ask(f"/frames/{number}")[1], np.uint8), cv2.IMREAD_COLOR_RGB)
            assert np.argmin([np.abs(image - each).mean() for each in images]) == number
        assert (
            ask("/state", Host="evil.example")[0] == ask("/frames/0", Sec_Fetch_Site="cross-site")[0] == 403
        )
        assert ask("/act", {"action": "undo"}, Origin="http://evil.example")[0] == 403
        assert ask("/act", {"action": "undo"}, Origin="http://127.0.0.1:1")[0] == 403
        assert ask("/act", {"action": "undo"}, Content_Type="text/plain")[0] == 400
        assert {ask(path)[0] for path in ("/../desk.py", "/%2e%2e/desk.py", "/frames/-1", "/clip.mp4")} == {
            404
        }
        for body in (
            {"action": "close"},
            {"action": "delete", "id": 9},
            {"action": "start", "frame": 0, "xywh": [999, 0, 5, 5]},
            {"action": "split"},
        ):
            assert ask("/act", body)[0] == 400
        assert ask("/export", {"format": "../x"})[0] == ask("/frames/60")[0] == 400
        assert "another review has it open" in keepsight("review", video, "--no-browser", fails=True).stderr


def finished(desk, action, **given):
    desk.act(action, **given)
    while (job := desk.state()["job"]) and job["running"]:
        time.sleep(0.01)
    assert not (job and job["error"])
    return desk.project.log()


def test_tracking_back_stops_at_a_correction_and_undo_brings_all_back(video, tracks):
    with closing(Desk(video, tracks, None, ks.single_tracker)) as desk:
        before = desk.project.log().columns()
        desk.act("correct", id=1, frame=10, xywh=[5, 5, 9, 9])
        desk.act("correct", id=1, frame=25, xywh=second_at(25))
        log = finished(desk, "retrack", id=1, frame=25, backwards=True)
        np.testing.assert_allclose(
            log.xywh[9:27], [first_at(9), [5, 5, 9, 9], *map(second_at, range(11, 26)), first_at(26)], atol=2
        )
        for _ in range(4):
            desk.act("undo")
        np.testing.assert_equal(desk.project.log().columns(), before)
        desk.act("delete", id=2)
    tracks.write_text(tracks.read_text().replace("tracked", "observed"))
    with pytest.raises(ks.InputError, match="holds edits of another video or other tracks"):
        Desk(video, tracks, None, ks.single_tracker)


def test_new_boxes_keep_the_rate_that_the_tracks_were_timed_by(video, tracks):
    write_tracks(ks.read_tracks(tracks, fps=200), tracks)
    with closing(Desk(video, tracks, None, ks.single_tracker)) as desk:
        log = finished(desk, "start", frame=50, xywh=second_at(50))
    np.testing.assert_allclose(log.times, log.frames / 200)
    assert len(log) == FRAMES + 10


def test_a_click_starts_a_target(video, hub):
    with closing(Desk(video, None, None, ks.single_tracker)) as desk:
        log = finished(desk, "start", frame=50, point=[130, 180])
    np.testing.assert_allclose(log.xywh, list(map(second_at, range(50, FRAMES))), atol=3)


def test_stepping_back_gives_each_frame_with_few_seeks(video, monkeypatch):
    forwards = list(map(Pictures(video).at, range(FRAMES)))
    seeks, frames = [], VideoFile.frames
    monkeypatch.setattr(VideoFile, "frames", lambda self, start: seeks.append(start) or frames(self, start))
    assert list(map(Pictures(video).at, reversed(range(FRAMES)))) == forwards[::-1]
    assert 0 < len(seeks) < FRAMES / 10
