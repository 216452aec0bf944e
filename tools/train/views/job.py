"""What every method is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgesport.shots.views import PREPARATIONS
from tools.train.views.frames import Frames

SEED = 0


@dataclass(frozen=True, slots=True)
class Job:
    """The training frames. `effort` scales the number of a network's training steps."""

    frames: Frames
    unlabelled: Sequence[np.ndarray] = ()
    effort: float = 1.0

    def steps(self, usual: int) -> int:
        return max(1, round(usual * self.effort))


@dataclass(frozen=True, slots=True)
class Model:
    """ONNX graphs by precision, which take one prepared picture and give its probabilities."""

    graphs: Mapping[str, bytes]
    input: Mapping[str, Any]
    recipe: Mapping[str, Any]


def prepare(pictures: Sequence[np.ndarray], spec: Mapping[str, Any]) -> np.ndarray:
    """Return the pictures as a pack with this `input` is given them, one a row."""
    return np.stack([PREPARATIONS[spec["kind"]](picture, spec) for picture in pictures])
