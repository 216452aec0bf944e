"""Make more out-of-field frames, since real ones are few and alike."""

import cv2
import numpy as np

from edgesport.results import VIEWS
from tools.train.views.frames import LONGEST_SIDE, Frames
from tools.train.views.graphics import draw_card
from tools.train.views.job import SEED

LONG, OUT_OF_FIELD = VIEWS.index("long"), VIEWS.index("out_of_field")
ASPECT = 16 / 9
CARD_SHARE = 0.08  # drawn cards for each labelled frame
GRASS = (np.array([25, 50, 30]), np.array([90, 255, 255]))  # OpenCV's HSV
FIELD_ROW = 0.3  # share of a row that is grass where the field begins
STAND_HEIGHTS = (0.2, 0.7)  # share of a frame above the field: enough to crop, yet with a field


def add_out_of_field(frames: Frames) -> Frames:
    """Add drawn graphics, and the stands of long shots. A user's own labels get neither."""
    if frames.labels != VIEWS:
        return frames
    random = np.random.default_rng(SEED)
    cards = round(CARD_SHARE * len(frames.pictures))
    made = [draw_card(random, LONGEST_SIDE, round(LONGEST_SIDE / ASPECT)) for _ in range(cards)]
    for index in np.flatnonzero(frames.targets == LONG):
        if (stand := crop_stand(frames.pictures[index], random)) is not None:
            made.append(stand)
    targets = np.append(frames.targets, np.full(len(made), OUT_OF_FIELD))
    return Frames(frames.labels, frames.pictures + made, targets)


def crop_stand(picture: np.ndarray, random: np.random.Generator) -> np.ndarray | None:
    """Return a part of what lies above the grass, if enough does."""
    grass = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), *GRASS) > 0
    height = int(np.argmax(grass.mean(1) > FIELD_ROW))
    if not STAND_HEIGHTS[0] <= height / len(picture) <= STAND_HEIGHTS[1]:
        return None
    width = min(picture.shape[1], round(height * ASPECT))
    left = random.integers(picture.shape[1] - width + 1)
    return picture[:height, left : left + width]
