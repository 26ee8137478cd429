import cv2
import numpy as np

from paddock_core.arena.layout import Face
from paddock_core.arena.observation import Observation, Target
from paddock_missions import photo_files
from paddock_missions.photos import Sheet, Snapshot


def snapshot(folder, obstacle):
    jpeg = cv2.imencode(".jpg", np.full((480, 640, 3), 20 * obstacle, np.uint8))[1].tobytes()
    return Snapshot(str(folder), obstacle, Observation(1, 1, 17, 0.9, b"raw", jpeg))


def test_the_sheet_holds_every_photograph_in_order_of_obstacle(tmp_path):
    (tmp_path / "photos").mkdir()
    saved = {
        obstacle: photo_files.save(snapshot(tmp_path, obstacle)) for obstacle in (5, 1, 3, 2, 4)
    }
    targets = tuple(Target(1, key, 17, 0.9, Face.N, photo.file) for key, photo in saved.items())
    photo_files.tile(Sheet(str(tmp_path), targets))
    sheet = cv2.imread(str(tmp_path / "photos" / photo_files.SHEET_NAME), cv2.IMREAD_GRAYSCALE)
    tiles = [tile for row in np.array_split(sheet, 2) for tile in np.array_split(row, 3, axis=1)]
    assert [round(np.median(tile) / 20) for tile in tiles] == [1, 2, 3, 4, 5, 13]
    assert (tmp_path / "photos" / "obstacle-3-raw.jpg").read_bytes() == b"raw"


def test_a_folder_that_cannot_be_written_is_an_answer_and_no_crash(tmp_path):
    saved = photo_files.save(snapshot(tmp_path / "gone", 1))
    assert (saved.file, saved.error) == ("", f"{tmp_path}/gone/photos: No such file or directory")
