"""Film a reel again, with another framing, speed and camera work."""

from collections.abc import Iterator

import cv2
import numpy as np

from tools.train.cuts.footage import SIZE, Reel

Frames = list[np.ndarray]
Size = tuple[int, int]  # width and height


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: np.random.Generator, count: int, pace: float) -> np.ndarray:
    """Return a smooth random curve of about unit size, which turns every `pace` frames."""
    phases = np.arange(count)[:, np.newaxis] * rng.uniform(0.3, 1.5, 3) * np.pi / pace
    return np.sin(phases + rng.uniform(0, 2 * np.pi, 3)).sum(axis=1) / 2


def burst(rng: np.random.Generator, count: int, shortest: int, longest: int) -> np.ndarray:
    """Return a curve that eases from 0 to 1 at some point."""
    start, length = rng.integers(-3, count), rng.integers(shortest, longest)
    return (1 - np.cos(np.pi * np.clip((np.arange(count) - start) / length, 0, 1))) / 2


def take(
    reel: Reel, count: int, size: Size, rng: np.random.Generator, *, calm: bool, tight: bool
) -> Frames:
    """Return `count` frames of a reel.

    A calm take keeps to the reel's own camera work. A tight one closes in on the middle, where the
    players are, so that they fill the picture and rush through it.
    """
    still = len(reel.frames) == 1
    zooms, across, down = _camera_work(rng, count, moves=still or not calm)
    if tight:
        zooms *= rng.uniform(1.8, 4.5) / zooms.min()
        across += rng.normal(0.5, 0.08) - across.mean() + 0.08 * wander(rng, count, 15)
        down += rng.normal(0.5, 0.1) - down.mean() + 0.06 * wander(rng, count, 15)
    mirror = rng.choice([-1, 1]) if not calm else 1
    shutter = rng.uniform(0, 1)
    frames = []
    for step, picture in enumerate(_play(reel, count, rng, calm)):
        x_scale, y_scale = np.divide(SIZE, size) / zooms[step] * (mirror, 1)
        left = across[step] * SIZE[0] - x_scale * size[0] / 2
        top = down[step] * SIZE[1] - y_scale * size[1] / 2
        frame = cv2.warpAffine(
            picture,
            np.array([[x_scale, 0, left], [0, y_scale, top]]),
            size,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )
        smear = int(abs(across[step] - across[max(0, step - 1)]) * zooms[step] * size[0] * shutter)
        frames.append(cv2.blur(frame, (smear, 1)) if smear > 1 else frame)
    return frames


def _play(reel: Reel, count: int, rng: np.random.Generator, calm: bool) -> Iterator[np.ndarray]:
    """Yield a reel's frames back and forth, with slow motion, freezes and dropped frames."""
    speeds = [1, 1, 1, 0.5] if calm else [1, 1, 1, 1, 1, 2, 2, 3, 0.5, 0.3]
    steps = np.full(count, rng.choice(speeds), float)
    if rng.random() < 0.1:
        steps[rng.integers(count) :][: rng.integers(3, 60)] = 0
    if rng.random() < 0.1:
        steps[rng.integers(count)] += rng.integers(1, 4)
    loop, mixed = reel.frames + reel.frames[-2:0:-1], rng.random() < 0.5
    for place in rng.integers(len(loop)) + np.cumsum(steps):
        before, after = loop[int(place) % len(loop)], loop[int(place + 1) % len(loop)]
        share = place % 1 * mixed
        yield cv2.addWeighted(before, 1 - share, after, share, 0) if share else before


def _camera_work(
    rng: np.random.Generator, count: int, moves: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the zoom, and the centre as shares of the reel's width and height, for each frame."""
    zoom = log_uniform(rng, 1, 3) if moves and rng.random() < 0.6 else rng.uniform(1, 1.15)
    zooms = np.full(count, zoom)
    across, down = np.tile(0.5 + rng.uniform(-0.5, 0.5, (2, 1)) * (1 - 1 / zoom), count)
    if not moves:
        return zooms, across, down
    if rng.random() < 0.5:
        reach, pace = log_uniform(rng, 0.01, 0.5) / zoom, rng.uniform(20, 90)
        across += reach * wander(rng, count, pace)
        down += reach / 3 * wander(rng, count, pace)
        zooms *= np.exp(reach * wander(rng, count, pace))
    if rng.random() < 0.15:
        whip = burst(rng, count, 6, 30) * rng.choice([-1, 1]) / zoom
        across += whip * rng.uniform(0.3, 1.6)
        down += whip * rng.normal(0, 0.25)
    if rng.random() < 0.12:
        crash = burst(rng, count, 6, 35)
        zooms *= rng.uniform(1.3, 3) ** (crash if rng.random() < 0.5 else 1 - crash)
    if rng.random() < 0.12:
        shake = log_uniform(rng, 0.003, 0.04) / zoom
        across += shake * wander(rng, count, 3)
        down += shake * wander(rng, count, 3)
    return zooms, across, down
