"""Drawn shots, and edits of them whose boundaries are known. They share no code with training."""

from functools import cache

import cv2
import numpy as np

from tests.videos import make_video

WIDTH, HEIGHT = SIZE = (160, 96)
RATE = 25


@cache
def _scenery(seed):
    rng = np.random.default_rng(seed)
    size = (8 * WIDTH, HEIGHT)
    layers = [
        cv2.resize(rng.normal(0, spread, (rows, 13 * rows, 3)), size, interpolation=cv2.INTER_CUBIC)
        for rows, spread in ((3, 22), (12, 16), (48, 10))
    ]
    scenery = np.clip(rng.uniform(60, 170, 3) + sum(layers), 0, 255).astype(np.uint8)
    for x in range(0, size[0], 45):
        centre = (x + int(rng.integers(30)), int(rng.integers(20, 80)))
        cv2.ellipse(scenery, centre, (5, 13), 0, 0, 360, rng.integers(0, 256, 3).tolist(), -1)
    return scenery


def view(seed, left):
    """Return what a camera sees of one scene, when it has panned by so many pixels."""
    matrix = np.array([[1, 0, -left], [0, 1, 0]], float)
    return cv2.warpAffine(_scenery(seed), matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def shot(seed, count, speed=0.7):
    return [view(seed, speed * step) for step in range(count)]


def dissolve(old, new, share):
    return cv2.addWeighted(old, 1 - share, new, share, 0)


def fade(old, new, share):
    return ((old if share < 0.5 else new) * abs(1 - 2 * share)).astype(np.uint8)


def wipe(old, new, share):
    edge = round(share * WIDTH)
    return np.hstack([new[:, :edge], old[:, edge:]])


def logo(old, new, share):
    picture = (old if share < 0.5 else new).copy()
    radius = round(110 * (1 - abs(1 - 2 * share)))
    for part, colour in ((1, (120, 20, 20)), (0.6, (255, 255, 255)), (0.3, (0, 0, 220))):
        cv2.circle(picture, (WIDTH // 2, HEIGHT // 2), round(radius * part), colour, -1)
    return picture


def join(old, new, transition, length):
    """Overlap two shots by `length` frames."""
    pairs = enumerate(zip(old[-length:], new[:length], strict=True), 1)
    return [
        *old[:-length],
        *(transition(a, b, n / (length + 1)) for n, (a, b) in pairs),
        *new[length:],
    ]


def edit(cuts, count):
    """Return `count` frames, in which a new shot starts at each of the cuts."""
    lengths = np.diff([0, *cuts, count])
    return [frame for seed, length in enumerate(lengths) for frame in shot(seed, length)]


def film(path, frames, **options):
    options = {"size": SIZE, "gop": 2 * RATE, "b_frames": 2, "sound": None} | options
    return make_video(path, len(frames) / RATE, draw=lambda n, _: frames[n], **options).path
