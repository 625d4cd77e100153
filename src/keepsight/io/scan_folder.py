"""A folder of LiDAR scans as a video."""

from collections.abc import Generator
from pathlib import Path

from keepsight.core.errors import InputError
from keepsight.core.frame import Frame
from keepsight.io.numbered_files import NumberedFiles
from keepsight.io.scans import READERS, read_scan


class ScanFolder(NumberedFiles):
    def __init__(self, folder: Path, fps: float | None, usual_fps: float) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: scans must be a folder, with a file for each")
        super().__init__(folder, "scans", tuple(READERS), fps, usual_fps)
        self.size = (0, 0)

    def frames(self, start: int) -> Generator[Frame]:
        for path, time in self.files_from(start):
            yield Frame(points=read_scan(path), time=time)
