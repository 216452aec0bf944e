"""What changes the picture and is no boundary. Each function alters a list of frames in place."""

import cv2
import numpy as np

from tools.train.cuts.camera import Frames, burst, log_uniform, wander
from tools.train.cuts.graphics import SPRITE, artwork, blend, outline, size_of, stamp, sweep


def flashes(frames: Frames, rng: np.random.Generator) -> None:
    for _ in range(rng.choice([1, 1, 2, 5])):
        start, strength = rng.integers(len(frames)), log_uniform(rng, 0.15, 1.5)
        gain, decay = rng.uniform(0, 2), rng.choice([1, 0.5])
        rows = slice(None) if rng.random() < 0.8 else slice(rng.integers(8, len(frames[0])))
        for step in range(start, min(len(frames), start + rng.choice([1, 1, 2, 3, 4]))):
            frames[step] = frame = frames[step].copy()
            frame[rows] = cv2.convertScaleAbs(
                frame[rows], None, 1 + gain * strength, 170 * strength
            )
            strength *= decay


def exposure(frames: Frames, rng: np.random.Generator) -> None:
    stops = burst(rng, len(frames), 1, 30) * rng.uniform(-0.6, 0.6)
    for step, gain in enumerate(np.exp(stops)):
        frames[step] = cv2.convertScaleAbs(frames[step], None, gain)


def flicker(frames: Frames, rng: np.random.Generator) -> None:
    """Pulse the light, as floodlights do in slow motion."""
    gains = 1 + log_uniform(rng, 0.02, 0.15) * wander(rng, len(frames), rng.uniform(1, 6))
    frames[:] = [cv2.convertScaleAbs(f, None, gain) for f, gain in zip(frames, gains, strict=True)]


def glare(frames: Frames, rng: np.random.Generator) -> None:
    """Let light or shade come over one side of the picture."""
    cover = sweep(size_of(frames[0]), rng) * rng.uniform(0.1, 0.45)
    light = np.full_like(frames[0], rng.choice([0, 255]))
    for step, share in enumerate(np.abs(burst(rng, len(frames), 2, 25) - rng.integers(2))):
        frames[step] = blend(frames[step], light, cover * share)


def writhe(frames: Frames, rng: np.random.Generator) -> None:
    """Move the parts of the picture against each other, as limbs and crowds move."""
    (width, height), cells = size_of(frames[0]), int(rng.integers(3, 8))
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    reach, pace = width * rng.uniform(0.05, 0.35) / cells, rng.uniform(4, 20)
    flows = np.array([wander(rng, len(frames), pace) for _ in range(2 * cells**2)], np.float32)
    for step, flow in enumerate(flows.T * reach):
        places = grid + cv2.resize(flow.reshape(cells, cells, 2), (width, height))
        frames[step] = cv2.remap(
            frames[step], places[..., 0], places[..., 1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT
        )


def grain(frames: Frames, rng: np.random.Generator) -> None:
    noise = rng.normal(0, rng.uniform(1, 6), (2 * len(frames[0]), *frames[0].shape[1:]))
    noise = noise.round().astype(np.int16)
    for step, top in enumerate(rng.integers(len(frames[0]), size=len(frames))):
        frames[step] = cv2.add(frames[step], noise[top : top + len(frames[0])], dtype=cv2.CV_8U)


def focus(frames: Frames, rng: np.random.Generator) -> None:
    softness = np.abs(burst(rng, len(frames), 5, 30) - burst(rng, len(frames), 5, 30))
    soft = int(rng.integers(3, 9))
    for step, share in enumerate(softness):
        frames[step] = blend(frames[step], cv2.blur(frames[step], (soft, soft)), share)


def passer_by(
    frames: Frames, picture: np.ndarray, rng: np.random.Generator, least: float = 0.12
) -> None:
    """Walk a piece of another picture across the frames, at `least` this share of their width."""
    side = int(rng.integers(16, 90))
    top, left = (rng.integers(length - side) for length in picture.shape[:2])
    art = cv2.resize(picture[top : top + side, left : left + side], (SPRITE, SPRITE))
    mask, width, count = outline(rng), log_uniform(rng, least, 0.8), len(frames)
    speed = log_uniform(rng, 0.01, 0.14) * rng.choice([-1, 1])
    across = 0.5 + speed * (np.arange(count) - rng.integers(count)) + 0.03 * wander(rng, count, 8)
    down, lean = rng.uniform(0.5, 0.9) + 0.04 * wander(rng, count, 5), 0.2 * wander(rng, count, 7)
    extent = (width, width * rng.uniform(2, 4))
    for step in np.flatnonzero(np.abs(across - 0.5) < 0.6 + width / 2):
        frames[step] = stamp(
            frames[step], art, mask, (across[step], down[step]), extent, lean[step]
        )


def caption(frames: Frames, rng: np.random.Generator) -> None:
    """Show a score or a name over part of the picture: throughout, or coming and going."""
    (width, height), count = size_of(frames[0]), len(frames)
    wide, high = int(width * rng.uniform(0.15, 1)), int(height * log_uniform(rng, 0.06, 0.33))
    left, top = rng.integers(width - wide + 1), rng.choice([2, height - high - 2])
    art = cv2.resize(artwork(rng), (wide, high), interpolation=cv2.INTER_AREA)
    shown = np.ones(count)
    if rng.random() < 0.5:
        shown = np.abs(burst(rng, count, 1, int(rng.choice([2, 15]))) - rng.integers(2))
    for step in np.flatnonzero(shown):
        frames[step] = frames[step].copy()
        area = frames[step][top : top + high, left : left + wide]
        area[:] = blend(area, art, shown[step])


def bars(frames: Frames, rng: np.random.Generator) -> None:
    """Letterbox or pillarbox the frames."""
    width, height = size = size_of(frames[0])
    x, y = (0, int(height * rng.uniform(0.05, 0.34))), (int(width * rng.uniform(0.05, 0.34)), 0)
    side, top = x if rng.random() < 0.5 else y
    for step, frame in enumerate(frames):
        inner = cv2.resize(frame, (size[0] - 2 * side, size[1] - 2 * top))
        frames[step] = cv2.copyMakeBorder(inner, top, top, side, side, cv2.BORDER_CONSTANT)


def grade(frames: Frames, rng: np.random.Generator) -> None:
    """Give the frames other colours, brightness and contrast."""
    mix = np.eye(3)[rng.permutation(3) if rng.random() < 0.3 else np.arange(3)]
    grey = rng.uniform(-0.3, 0.7)
    mix = (mix * (1 - grey) + grey / 3 + rng.normal(0, 0.04, (3, 3))) * log_uniform(rng, 0.4, 1.3)
    matrix = np.column_stack([mix, np.full(3, rng.uniform(-10, 30))])
    frames[:] = [cv2.transform(frame, matrix) for frame in frames]
