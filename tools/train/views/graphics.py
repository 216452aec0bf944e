"""Draw a broadcaster's graphics: full-screen cards, and score overlays."""

import string

import cv2
import numpy as np

LETTERS = list(string.ascii_uppercase * 2 + string.ascii_lowercase + string.digits * 2 + " " * 14)
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX)


def draw_card(random: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Return a title, logo or table on a flat or shaded ground, or the ground alone."""
    corners = random.uniform(0, 255, (*random.integers(1, 5, 2), 3))
    ground = _colour(random)[:3] + random.uniform(0, 0.8) ** 2 * (corners - 128)
    card = cv2.resize(ground.clip(0, 255).astype(np.uint8), (width, height))
    for _ in range(random.choice([0, 0, 1, 3, 8])):
        _draw_shape(card, random)
    rows = random.choice([0, 1, 1, 1, 2, 3, 6, 10])
    row_height = random.uniform(0.25, 0.9) / max(rows, 2)
    left, ground_colour, ink = random.uniform(0.03, 0.35), _colour(random), _colour(random)
    boxed = random.random() < 0.5
    for row in range(rows):
        box = (left, 0.5 + (row - rows / 2) * row_height, 1 - 2 * left, 0.85 * row_height)
        _draw_caption(card, random, box, ground_colour if boxed else None, ink)
    return card


def draw_overlay(random: np.random.Generator, width: int, height: int) -> np.ndarray:
    """Return a BGRA layer with some of: a score box, a channel's logo, a strip, a subtitle."""
    layer = np.zeros((height, width, 4), np.uint8)
    uniform = random.uniform
    margin, strip = uniform(0, 0.2), uniform(0.06, 0.18)
    boxes = [
        (uniform(0.02, 0.4), uniform(0.02, 0.08), uniform(0.15, 0.4), uniform(0.04, 0.1)),
        (uniform(0.78, 0.88), uniform(0.02, 0.08), uniform(0.06, 0.12), uniform(0.05, 0.12)),
        (margin, 1 - strip - uniform(0, 0.08), 1 - 2 * margin, strip),
        (uniform(0.05, 0.4), uniform(0.6, 0.85), uniform(0.2, 0.55), uniform(0.05, 0.1)),
    ]
    for index in random.choice(len(boxes), random.integers(1, 4), replace=False):
        ground = _colour(random) if random.random() < 0.8 else None
        _draw_caption(layer, random, boxes[index], ground, _colour(random))
    return layer


def _colour(random: np.random.Generator) -> np.ndarray:
    """Return an opaque colour: as often near black or white as vivid."""
    grey, vivid = random.choice([0, 255]), random.uniform(0, 255, 3)
    return np.append(grey + random.choice([0.05, 0.4, 1, 1]) * (vivid - grey), 255)


def _draw_shape(image: np.ndarray, random: np.random.Generator) -> None:
    height, width = image.shape[:2]
    points = (random.uniform(-0.2, 1.2, (4, 2)) * (width, height)).astype(np.int32)
    colour = _colour(random).tolist()
    if random.random() < 0.5:
        cv2.fillConvexPoly(image, cv2.convexHull(points), colour, cv2.LINE_AA)
    else:
        centre = (width // 2, height // 2) if random.random() < 0.5 else points[0].tolist()
        radius, thickness = int(random.uniform(0.05, 0.5) * height), int(random.choice([-1, 2, 8]))
        cv2.circle(image, centre, radius, colour, thickness, cv2.LINE_AA)


def _draw_caption(
    image: np.ndarray,
    random: np.random.Generator,
    box: tuple[float, float, float, float],
    ground: np.ndarray | None,
    ink: np.ndarray,
) -> None:
    """Write random letters in a box: left, top, width and height, as shares of the image."""
    left, top, width, height = (np.array(box) * (image.shape[1::-1] * 2)).astype(int).tolist()
    panel = image[top : top + height, left : left + width]
    if ground is not None:
        panel[:] = ground[: image.shape[2]]
    font, thickness = int(random.choice(FONTS)), 1 + height // 16
    scale = cv2.getFontScaleFromHeight(font, max(4, int(0.6 * height)))
    text = "".join(random.choice(LETTERS, 2 + int(random.uniform(1, 2) * width / max(height, 1))))
    cv2.putText(panel, text, (2, int(0.8 * height)), font, scale, ink.tolist(), thickness)
