"""How far two pictures differ, by measures that motion and light fool in different ways."""

from dataclasses import dataclass

import cv2
import numpy as np

from edgesport import kernels

WIDTH, HEIGHT = 64, 40  # pixels; whole blocks, whatever the picture's shape
THUMBNAIL_PIXELS = 96 * 54  # enough to make a look from
NOISE = 2.0  # grey levels; keeps flat pictures from being blown up into patterns
LEVELLED_SPREAD = 48.0  # grey levels: the deviation that every picture gets before matching
MATCHED = 0.5  # of a block's contrast: the error under which it has been found again
TRAITS = 4  # colours, light, detail, tint

_PIXELS = WIDTH * HEIGHT
_OPPONENT = np.array([[0.114, 0.587, 0.299], [0.5, -0.25, -0.25], [0, -0.5, 0.5]], np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """What is kept of a picture in order to compare it with others."""

    bgr: np.ndarray
    levelled: np.ndarray  # grey, at a fixed brightness and contrast
    detail: np.ndarray  # grey less its blur, flattened
    traits: np.ndarray  # (TRAITS, pixels); no row is longer than 1
    brightness: float  # this and the next two are in grey levels
    contrast: float
    sharpness: float

    @classmethod
    def of(cls, picture: np.ndarray) -> "Look":
        bgr = cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        planes = _OPPONENT @ bgr.reshape(-1, 3).T.astype(np.float32)
        means = planes.mean(axis=1, keepdims=True)
        planes -= means
        grey = planes[0].reshape(HEIGHT, WIDTH)
        traits = np.zeros((TRAITS, _PIXELS), np.float32)
        traits[0, :512] = np.sqrt(kernels.colour_histogram(bgr))
        detail = (grey - cv2.blur(grey, (5, 5))).ravel()
        traits[1], traits[2] = planes[0], detail
        traits[3] = planes[1:, ::2].ravel()
        spreads = np.sqrt(np.einsum("ij,ij->i", traits[1:], traits[1:]) / _PIXELS + NOISE**2 / 16)
        traits[1:] /= spreads[:, np.newaxis] * _PIXELS**0.5
        contrast, sharpness = float(spreads[0]), float(spreads[1])
        gain = LEVELLED_SPREAD / (contrast + NOISE)
        levelled = cv2.addWeighted(grey, gain, grey, 0, 128, dtype=cv2.CV_8U)
        return cls(bgr, levelled, detail, traits, float(means[0, 0]), contrast, sharpness)


def trait_distances(earlier: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """Return the distance, 0 to 2, of each trait from that of one or several earlier looks."""
    gaps = earlier - traits
    return np.sqrt(np.einsum("...j,...j->...", gaps, gaps))


def unexplained(earlier: Look, later: Look, radius: int) -> tuple[float, float, float, float]:
    """Return what motion within `radius` pixels leaves unexplained.

    That is the error against the contrast, over the whole picture and in the usual block; the
    share of the contrast that lies in blocks not found again; and the mean shift against `radius`.
    """
    motion = kernels.block_motion(earlier.levelled, later.levelled, radius)
    error, contrast = motion.error.ravel(), motion.contrast.ravel() + NOISE
    ratios, total = error / contrast, float(contrast.sum())
    return (
        float(error.sum()) / total,
        float(np.sort(ratios)[len(ratios) // 2]),
        float(contrast @ (ratios > MATCHED)) / total,
        float(np.abs(motion.vectors).sum()) / (motion.vectors.size * radius),
    )
