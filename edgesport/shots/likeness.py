"""How far two pictures differ, by measures that motion and light fool in different ways."""

from collections.abc import Sequence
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
    traits: np.ndarray  # (TRAITS, pixels); no row is longer than 1
    levels: np.ndarray  # grey levels: the mean, then the spread of light, detail and tint

    @classmethod
    def of(cls, picture: np.ndarray) -> "Look":
        bgr: np.ndarray = cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        planes = _OPPONENT @ bgr.reshape(-1, 3).T.astype(np.float32)
        means = planes.sum(axis=1, keepdims=True) / _PIXELS
        planes -= means
        grey = planes[0].reshape(HEIGHT, WIDTH)
        traits = np.zeros((TRAITS, _PIXELS), np.float32)
        traits[0, :512] = np.sqrt(kernels.colour_histogram(bgr))
        traits[1] = planes[0]
        traits[2] = (grey - cv2.blur(grey, (5, 5))).ravel()
        traits[3] = planes[1:, ::2].ravel()
        spreads = np.sqrt(np.einsum("ij,ij->i", traits[1:], traits[1:]) / _PIXELS + NOISE**2 / 16)
        traits[1:] /= spreads[:, np.newaxis] * _PIXELS**0.5
        gain = LEVELLED_SPREAD / (float(spreads[0]) + NOISE)
        levelled = cv2.addWeighted(grey, gain, grey, 0, 128, dtype=cv2.CV_8U)
        return cls(bgr, levelled, traits, np.concatenate([means[0], spreads]))

    def distances(self, other: "Look") -> np.ndarray:
        """Return how far each trait is from the other look's, 0 to 2."""
        return np.linalg.norm(self.traits - other.traits, axis=1)


def unexplained(earlier: Sequence[Look], later: Look, radius: int) -> np.ndarray:
    """Return, for each earlier look, what motion within `radius` pixels leaves unexplained.

    The columns are the error against the contrast, with and without motion; the share of the
    contrast in blocks not found again; the mean shift, against `radius`; and the blocks' quartiles.
    """
    motions = [kernels.block_motion(look.levelled, later.levelled, radius) for look in earlier]
    blocks = np.array([(m.error, m.still_error, m.contrast) for m in motions])
    blocks = blocks.reshape(len(motions), 3, -1)
    contrast = blocks[:, 2] + NOISE
    ratios, total = blocks[:, 0] / contrast, contrast.sum(axis=1, keepdims=True)
    blocks[:, 2] = contrast * (ratios > MATCHED)
    shifts = np.abs([m.vectors.ravel() for m in motions]).mean(axis=1, keepdims=True)
    quarter = ratios.shape[1] // 4
    ratios.sort(axis=1)
    return np.hstack([blocks.sum(axis=2) / total, shifts / radius, ratios[:, quarter::quarter]])
