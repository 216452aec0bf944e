"""Ways to get from one shot to the next. Each takes both shots' frames for its own length."""

from collections.abc import Callable

import cv2
import numpy as np

from tools.train.cuts.camera import Frames, log_uniform
from tools.train.cuts.graphics import SPRITE, artwork, blend, outline, size_of, stamp, sweep

Transition = Callable[[Frames, Frames, np.random.Generator], Frames]


def _progress(count: int) -> np.ndarray:
    return np.arange(1, count + 1) / (count + 1)


def _bell(count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a curve that rises to 1 in the middle, and may stay there a while."""
    peak = 1 - np.abs(2 * _progress(count) - 1)
    return np.minimum(1, peak / peak.max() * rng.uniform(1, 1.8))


def dissolve(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    shares = _progress(len(old)) ** log_uniform(rng, 0.8, 1.25)
    if rng.random() < 0.25:
        shares = (shares + (1 - np.cos(np.pi * shares)) / 2) / 2
    return [blend(a, b, share) for a, b, share in zip(old, new, shares, strict=True)]


def _switch(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    """Cut or dissolve near the middle, as happens beneath a graphic."""
    count = len(old)
    half = int(rng.choice([0, int(rng.integers(count // 2 + 1))]))
    start, stop = count // 2 - half, count // 2 + half
    return old[:start] + dissolve(old[start:stop], new[start:stop], rng) + new[stop:]


def fade(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    colours = [np.zeros(3), np.zeros(3), np.full(3, 255), rng.integers(0, 256, 3)]
    flat = np.full_like(old[0], colours[rng.integers(4)])
    depths = _bell(len(old), rng)
    if rng.random() < 0.25:  # One side is a cut.
        depths = _progress(len(old))
        if rng.random() < 0.5:
            return [blend(a, flat, depth) for a, depth in zip(old, depths, strict=True)]
        return [blend(flat, b, depth) for b, depth in zip(new, depths, strict=True)]
    return [blend(f, flat, d) for f, d in zip(_switch(old, new, rng), depths, strict=True)]


def wipe(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    order, soft = sweep(size_of(old[0]), rng), log_uniform(rng, 0.01, 0.4)
    band = rng.choice([0, rng.uniform(0.02, 0.2), rng.uniform(0.2, 1.2)])
    art, opacity = artwork(rng), rng.choice([1, rng.uniform(0.5, 1)])
    art, drift = cv2.resize(art, size_of(old[0])), rng.choice([0, 1]) * old[0].shape[1]
    frames = []
    for a, b, share in zip(old, new, _progress(len(old)), strict=True):
        behind = share * (1 + band) - band / 2 - order
        frame = blend(a, b, behind / soft + 0.5)
        if band:
            cover = np.clip((band / 2 - np.abs(behind)) / soft + 0.5, 0, 1) * opacity
            frame = blend(frame, np.roll(art, int(share * drift), axis=1), cover)
        frames.append(frame)
    return frames


def push(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    """Slide the new picture in over the old one."""
    axis, sign = int(rng.integers(2)), int(rng.choice([-1, 1]))
    frames = []
    for a, b, share in zip(old, new, _progress(len(old)), strict=True):
        a, b = a.swapaxes(0, axis)[::sign], b.swapaxes(0, axis)[::sign]
        edge = max(1, round(share * len(a)))
        frames.append(np.concatenate([b[-edge:], a[edge:]])[::sign].swapaxes(0, axis).copy())
    return frames


def sting(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    """Fly a logo in and out, over a backdrop or not, while the shot changes beneath it."""
    count, size = len(old), size_of(old[0])
    art, mask, backdrop = artwork(rng), outline(rng), artwork(rng)
    veil = _bell(count, rng) * rng.choice([0, rng.uniform(0.4, 1), 1])
    order = sweep(size, rng) if rng.random() < 0.5 else None
    shares, bell = _progress(count), _bell(count, rng)
    path = np.sign(shares - 0.5) * (1 - bell)
    extents = log_uniform(rng, 0.4, 1.8) * np.exp(
        rng.uniform(-2, 2) * path + rng.uniform(-2, 1) * (1 - bell)
    )
    travel = rng.choice([0, 1]) * rng.normal(0, (0.9, 0.3))
    spin, flip = rng.choice([0, rng.normal(0, 1.5)]), rng.choice([0, 0, 1.4])
    opacity = np.minimum(1, bell * rng.uniform(1, 4))
    frames = []
    for step, frame in enumerate(_switch(old, new, rng)):
        if veil[step]:
            moved = cv2.resize(np.roll(backdrop, step * SPRITE // 30, axis=1), size)
            frame = blend(
                frame, moved, veil[step] if order is None else (veil[step] * 1.2 - order) * 5
            )
        x, y = 0.5 + travel * path[step]
        extent = (extents[step] * np.cos(flip * path[step]), extents[step] * 1.6)
        cover = mask * np.float32(opacity[step])
        frames.append(stamp(frame, art, cover, (x, y), extent, spin * path[step]))
    return frames


def flare(old: Frames, new: Frames, rng: np.random.Generator) -> Frames:
    """Zoom, blur and overexpose on the way to the change, as editing programs offer."""
    size = size_of(old[0])
    zoom, glow, haze = rng.uniform(0.3, 1, 3) * rng.permutation([1, *rng.integers(0, 2, 2)])
    frames = []
    for frame, depth in zip(_switch(old, new, rng), _bell(len(old), rng) ** 2, strict=True):
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), 0, 1 + 2 * zoom * depth)
        width = 1 + int(haze * depth * size[0] / 6)
        blurred = cv2.blur(cv2.warpAffine(frame, matrix, size), (width, width))
        frames.append(cv2.convertScaleAbs(blurred, None, 1 + 2 * glow * depth, 60 * glow * depth))
    return frames


# Each with its weight, and its least and most frames.
GRADUAL: list[tuple[Transition, float, int, int]] = [
    (dissolve, 2.0, 1, 5),
    (dissolve, 5.0, 4, 30),
    (dissolve, 0.6, 25, 55),
    (fade, 1.2, 5, 45),
    (wipe, 2.0, 5, 35),
    (push, 0.3, 5, 25),
    (sting, 3.0, 7, 40),
    (flare, 0.8, 5, 25),
]


def draw_gradual(rng: np.random.Generator) -> tuple[Transition, int]:
    """Return a gradual transition and its length in frames."""
    weights = np.array([entry[1] for entry in GRADUAL])
    transition, _, least, most = GRADUAL[rng.choice(len(GRADUAL), p=weights / weights.sum())]
    return transition, round(log_uniform(rng, least, most))
