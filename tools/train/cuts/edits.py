"""Make up edited video, with the kind of each frame known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from edgesport import kernels
from edgesport.shots.boundaries import CUT, GRADUAL, WITHIN
from tools.train.cuts import distractions
from tools.train.cuts.camera import Frames, Size, log_uniform, take
from tools.train.cuts.footage import Footage, Reel
from tools.train.cuts.graphics import artwork, blend
from tools.train.cuts.transitions import draw_gradual

LEAST_DIFFERENCE = 7.0  # mean grey levels between two shots; less would be no boundary to see
SHORTEST_DISTRACTED = 16  # frames
SLATE_SHARE = 0.03  # of shots: a black, flat or drawn screen

Chances = dict[Callable[[Frames, np.random.Generator], None], float]
OF_A_SHOT: Chances = {
    distractions.writhe: 0.2,
    distractions.flashes: 0.12,
    distractions.exposure: 0.1,
    distractions.flicker: 0.04,
    distractions.glare: 0.06,
    distractions.focus: 0.05,
}
OF_AN_EDIT: Chances = {
    distractions.grade: 0.4,
    distractions.grain: 0.15,
    distractions.caption: 0.45,
    distractions.bars: 0.15,
}


@dataclass(frozen=True, slots=True)
class Style:
    """How an edit is paced, and what it is made of."""

    size: Size
    shot_frames: tuple[int, int]  # least and most
    cut_share: float  # of boundaries; the others are gradual
    still_share: float  # of shots
    related_share: float  # of shots: from the source of the one before, and often from its reel
    calm_share: float  # of takes
    tight: bool = False  # close-ups of a scrimmage, which are most easily taken for wipes


class Editor:
    """Joins takes of random footage."""

    def __init__(self, footage: Footage, style: Style, rng: np.random.Generator) -> None:
        self._footage, self._style, self._rng = footage, style, rng

    def frames(self) -> Iterator[tuple[np.ndarray, int]]:
        """Yield frames without end, each with its kind."""
        rng, style = self._rng, self._style
        reel, tail = self._footage.draw(rng, style.still_share), list[np.ndarray]()
        transition, lead = draw_gradual(rng)[0], 0
        while True:
            following, trail = draw_gradual(rng)
            trail *= rng.random() >= style.cut_share
            alone = round(rng.triangular(style.shot_frames[0], *style.shot_frames))
            reel, shot = self._next_shot(reel, lead + alone + trail, tail[-1] if tail else None)
            if lead:
                yield from ((f, GRADUAL) for f in transition(tail[-lead:], shot[:lead], rng))
            yield shot[lead], CUT if tail and not lead else WITHIN
            yield from ((frame, WITHIN) for frame in shot[lead + 1 : lead + alone])
            transition, lead, tail = following, trail, shot

    def _next_shot(self, last: Reel, count: int, seen: np.ndarray | None) -> tuple[Reel, Frames]:
        rng, footage, style = self._rng, self._footage, self._style
        while True:
            if rng.random() < SLATE_SHARE and count >= 2 * SHORTEST_DISTRACTED:
                slate = _slate(style.size, rng)
                if seen is None or _difference(slate, seen) > LEAST_DIFFERENCE:
                    return last, [slate] * count
            related = rng.random() < style.related_share
            reel = footage.related(last, rng) if related else footage.draw(rng, style.still_share)
            calm = rng.random() < style.calm_share
            shot = take(reel, count, style.size, rng, calm=calm, tight=style.tight)
            least = LEAST_DIFFERENCE * (2 if reel is last else 1)
            if seen is None or _difference(shot[0], seen) > least:
                break
        for _ in range(rng.poisson(1.0 if len(reel.frames) == 1 else 0.2)):
            distractions.passer_by(shot, footage.draw(rng, 1).frames[0], rng)
        for _ in range(rng.poisson(count / 50) if style.tight else 0):
            distractions.passer_by(shot, footage.related(reel, rng).frames[-1], rng, least=0.35)
        if count >= SHORTEST_DISTRACTED:
            _distract(shot, OF_A_SHOT, rng)
        return reel, shot


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    return 255 * kernels.frame_change(first, second)


def _slate(size: Size, rng: np.random.Generator) -> np.ndarray:
    art = cv2.resize(artwork(rng), size)
    return [art, np.full_like(art, art[0, 0]), np.zeros_like(art), np.zeros_like(art)][
        rng.integers(4)
    ]


def _distract(frames: Frames, chances: Chances, rng: np.random.Generator) -> None:
    for distract, chance in chances.items():
        if rng.random() < chance:
            distract(frames, rng)


def broadcast(frames: Frames, kinds: np.ndarray, rng: np.random.Generator) -> None:
    """Do in place what happens to a finished edit: captions, bars, and another frame rate."""
    _distract(frames, OF_AN_EDIT, rng)
    if rng.random() < 0.06:  # A conversion of the rate that mixes neighbouring frames.
        ghosts = np.arange(len(frames)) / rng.uniform(4, 7) % 1 / 2
        frames[1:] = list(map(blend, frames[1:], frames, ghosts))
    if rng.random() < 0.2:  # One that repeats frames.
        new = np.diff(np.arange(-1, len(frames)) // log_uniform(rng, 1.1, 3.5)) > 0
        for step in np.flatnonzero(~new):
            frames[step] = frames[step - 1]
            if kinds[step] == CUT:
                kinds[step], kinds[step + 1 : step + 2] = WITHIN, CUT
