"""Sequences of made-up video, as the rows that the cut network reads."""

from dataclasses import replace
from itertools import islice

import numpy as np

from edgesport.shots.boundaries import WITHIN
from edgesport.shots.changes import ChangeMeter
from edgesport.shots.likeness import HEIGHT, WIDTH, Look
from tools.train.cuts.edits import Editor, Style, broadcast
from tools.train.cuts.footage import Footage

LENGTH = 96  # frames a sequence
STYLE = Style(
    (2 * WIDTH, 2 * HEIGHT),
    (3, 130),
    cut_share=0.35,
    still_share=0.3,
    related_share=0.45,
    calm_share=0.4,
)
TIGHT_STYLE = replace(STYLE, shot_frames=(20, 220), still_share=0.15, calm_share=0.5, tight=True)


def make_examples(
    footage: Footage, style: Style, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return rows (count, LENGTH, measures) and kinds (count, LENGTH)."""
    edit = Editor(footage, style, rng).frames()
    rows, kinds = [], np.empty((count, LENGTH), np.int8)
    for labels in kinds:
        pictures, labels[:] = zip(*islice(edit, LENGTH), strict=True)
        frames = list(pictures)
        broadcast(frames, labels, rng)
        labels[0] *= labels[1] != WITHIN  # Nothing comes before it to differ from.
        meter = ChangeMeter()
        rows.append(np.array([meter.measure(Look.of(frame)) for frame in frames], np.float16))
    return np.array(rows), kinds
