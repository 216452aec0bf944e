"""A drawn single-camera scene in which a figure leaps at known times."""

import cv2
import numpy as np

from tests.videos import make_video

SIZE, RATE, LEAP_SECONDS = (256, 144), 20, 1.2
MARGIN = 32  # pixels of backdrop beyond the picture, for a shaking camera to show


def backdrop(seed=0):
    rng = np.random.default_rng(seed)
    width, height = SIZE[0] + 2 * MARGIN, SIZE[1] + 2 * MARGIN
    coarse = rng.integers(50, 170, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def scene(leaps=(), *, shake=None, light=None, noise=0.0, x=60):
    """Return a `draw` function. `shake` gives pixels and `light` a gain, each from the time."""
    ground, rng = backdrop(), np.random.default_rng(1)
    figure = np.kron(rng.integers(0, 2, (10, 6, 1)) * 215 + 20, np.ones((4, 4, 3)))

    def draw(number, size):
        time = number / RATE
        picture = ground.copy()
        rise = sum(max(0.0, 1 - abs(time - leap) / (LEAP_SECONDS / 2)) for leap in leaps)
        top = MARGIN + 90 - round(45 * rise)
        picture[top : top + 40, MARGIN + x : MARGIN + x + 24] = figure
        dx, dy = shake(time) if shake else (0, 0)
        picture = cv2.warpAffine(
            picture, np.array([[1, 0, dx - MARGIN], [0, 1, dy - MARGIN]], float), SIZE
        )
        picture = picture * (light(time) if light else 1.0)
        if noise:
            picture += rng.normal(0, noise, (*SIZE[::-1], 1))
        return cv2.resize(np.clip(picture, 0, 255).astype(np.uint8), size)

    return draw


def film(path, seconds, draw, **options):
    options = {"size": SIZE, "rate": RATE, "gop": RATE, "sound": None} | options
    return make_video(path, seconds, draw=draw, **options).path
