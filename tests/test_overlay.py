import pickle

import numpy as np

from keepsight.core.log import Row
from keepsight.drawing.overlay import Overlay, colour_of


def test_a_box_and_its_trail_are_drawn_and_the_trail_fades():
    overlay = Overlay()
    for step in range(20):
        image = np.zeros((200, 300, 3), np.uint8)
        overlay.draw(image, step / 30, [Row(3, [10 * step, 80, 40, 40], 0.9, "cow", "observed")])
    assert tuple(image[120, 200]) == colour_of(3)
    assert image[100, 60].any()
    image[:] = 0
    overlay.draw(image, 10, [])
    assert not image.any()


def test_trails_of_objects_that_have_gone_are_forgotten():
    overlay, image = Overlay(), np.zeros((40, 40, 3), np.uint8)
    for step in range(2000):
        overlay.draw(image, step / 5, [Row(step + 1, [1e12, -5, 9, 9], 1, None, "observed")])
    assert len(pickle.dumps(overlay)) < 1000
