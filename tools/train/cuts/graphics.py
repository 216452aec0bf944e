"""Draw the shapes that logos, captions and passers-by are made of."""

import cv2
import numpy as np

from tools.train.cuts.camera import Size

SPRITE = 96  # pixels a side


def blend(under: np.ndarray, over: np.ndarray, cover: float | np.ndarray) -> np.ndarray:
    """Mix two pictures, by one share of `over` or by a share for each pixel."""
    if not isinstance(cover, np.ndarray):
        return cv2.addWeighted(under, 1 - cover, over, cover, 0)
    shares = np.clip(cover, 0, 1).astype(np.float32)
    return cv2.blendLinear(under, over, 1 - shares, shares)


def size_of(picture: np.ndarray) -> Size:
    return picture.shape[1], picture.shape[0]


def artwork(rng: np.random.Generator) -> np.ndarray:
    """Return a square of a few flat colours, shapes and letters, like a broadcaster's logo."""
    palette = rng.integers(0, 256, (3, 3)) * rng.uniform(0.2, 1.3, (3, 1))
    colours = np.clip([*palette, (255, 255, 255)], 0, 255).tolist()
    art = np.full((SPRITE, SPRITE, 3), colours[0], np.uint8)
    for _ in range(rng.integers(1, 8)):
        colour, points = colours[rng.integers(4)], rng.integers(0, SPRITE, (4, 2))
        if rng.random() < 0.5:
            cv2.fillPoly(art, [points.astype(np.int32)], colour)
        else:
            radius, stroke = int(points[1, 0]) // 2, int(rng.choice([-1, 2, 5]))
            cv2.circle(art, points[0].tolist(), radius, colour, stroke)
    word = "".join(map(chr, rng.integers(65, 91, 5)))
    cv2.putText(art, word, (12, 55), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colours[rng.integers(1, 4)], 2)
    return cv2.GaussianBlur(art, (0, 0), rng.choice([0.5, 0.5, 1.5, 6]))


def outline(rng: np.random.Generator) -> np.ndarray:
    """Return how much a sprite covers, 0 to 1: a disc, a box or a ragged shape."""
    mask = np.zeros((SPRITE, SPRITE), np.float32)
    corners = rng.choice([4, 7, 10, 24])
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    radii = SPRITE * 0.47 * (rng.uniform(0.5, 1, corners) if corners in (7, 10) else 1)
    points = SPRITE / 2 + np.stack([radii * np.cos(angles), radii * np.sin(angles)], axis=1)
    cv2.fillPoly(mask, [points.astype(np.int32)], [1.0])
    return cv2.GaussianBlur(mask, (0, 0), rng.choice([0.5, 1, 3]))


def stamp(
    frame: np.ndarray,
    art: np.ndarray,
    mask: np.ndarray,
    centre: tuple[float, float],
    extent: tuple[float, float],
    angle: float = 0.0,
) -> np.ndarray:
    """Lay a sprite on a frame. Its centre and extent are shares of the frame's width and height."""
    size = size_of(frame)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * np.multiply(extent, size) / SPRITE
    matrix = np.column_stack([linear, np.multiply(centre, size) - linear.sum(axis=1) * SPRITE / 2])
    over = cv2.warpAffine(art, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return blend(frame, over, cv2.warpAffine(mask, matrix, size))


def sweep(size: Size, rng: np.random.Generator) -> np.ndarray:
    """Return the order, 0 to 1, in which a wipe reaches each pixel."""
    x, y = np.meshgrid(np.linspace(-1, 1, size[0]), np.linspace(-0.6, 0.6, size[1]))
    angle = rng.choice([0, np.pi / 2, rng.normal(0, 0.4), rng.uniform(0, np.pi)])
    line = x * np.cos(angle) + y * np.sin(angle)
    shapes = [line, line, line, np.abs(line), np.hypot(x, y), np.arctan2(y, x), line * 2.5 % 1]
    order = shapes[rng.integers(len(shapes))] * rng.choice([-1, 1])
    return ((order - order.min()) / np.ptp(order)).astype(np.float32)
