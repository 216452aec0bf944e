"""Learn the colours of a video's field and shirts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from edgesport import kernels
from edgesport.errors import ArgumentError
from edgesport.kernels import FieldColour
from edgesport.shots.field.pitch import HEIGHT, find_pitch, fit
from edgesport.shots.field.shirts import SHIRT_TOLERANCE, Shirts, parse_shirts

COLOUR_FRAMES = 30  # spread over a video, are enough to learn its colours
TEAMS = 2
TINGE_TOLERANCE = 0.45  # nearer to the field's colour lie worn patches and players' blurred edges
WEARER_AREAS = (20, 20_000)  # pixels; near players count too, as they show a shirt best
TORSO = (0.15, 0.5)  # shares of a player's height, from the top
TORSO_PIXELS = 64  # the most taken from one player, so that a near one does not outvote the rest


@dataclass(frozen=True, slots=True)
class Colours:
    """What holds for a whole video. There are no shirts if none was given and no player seen."""

    field: FieldColour
    shirts: tuple[FieldColour, ...]


def learn_colours(frames: Iterable[np.ndarray], shirts: Shirts | None = None) -> Colours:
    """Return the colours of a video, given BGR frames from across it, or of a list of one image.

    Without `shirts`, which are read by `parse_shirts`, the shirts' colours are estimated.
    """
    pictures = [fit(frame) for frame in frames]
    if not pictures:
        raise ArgumentError("The field's colour cannot be learnt from no frames.")
    # A sample of the lower halves: above, stands and sky can outnumber the field.
    field = kernels.field_colour(picture[HEIGHT // 2 :: 3, ::3] for picture in pictures)
    if shirts is not None:
        return Colours(field, parse_shirts(shirts))
    torsos = [torso for picture in pictures for torso in _torsos(picture, field)]
    return Colours(field, tuple(_commonest(np.concatenate(torsos))) if torsos else ())


def _torsos(picture: np.ndarray, field: FieldColour) -> Iterator[np.ndarray]:
    """Yield some of the pixels of each player's torso."""
    pitch = find_pitch(picture, field)
    inside = picture[pitch.rectangle]
    tinged = kernels.grass_mask(inside, replace(field, tolerance=TINGE_TOLERANCE))
    grass = tinged | pitch.grass[pitch.rectangle]
    for left, top, width, height in pitch.players(WEARER_AREAS).tolist():
        rows = slice(top + int(TORSO[0] * height), top + int(TORSO[1] * height) + 1)
        pixels = inside[rows, left : left + width][~grass[rows, left : left + width]]
        yield pixels[:: 1 + len(pixels) // TORSO_PIXELS]


def _commonest(pixels: np.ndarray) -> Iterator[FieldColour]:
    """Yield the dominant colour, then that of the pixels which it leaves."""
    for _ in range(TEAMS):
        if len(pixels):
            shirt = replace(kernels.field_colour(pixels[np.newaxis]), tolerance=SHIRT_TOLERANCE)
            pixels = pixels[~kernels.grass_mask(pixels[np.newaxis], shirt)[0]]
            yield shirt
