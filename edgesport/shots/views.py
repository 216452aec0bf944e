"""Tell which view a single picture shows."""

import os

import numpy as np

from edgesport.errors import ArgumentError, PackError
from edgesport.models.pack import load_pack
from edgesport.models.session import Session
from edgesport.results import ViewLabel
from edgesport.shots.view_inputs import PREPARATIONS

TASK = "views"
DEFAULT_MODEL = "views"


class ViewClassifier:
    """Labels pictures with a view pack: a built-in one by name, or a folder.

    Several threads may use one classifier at once; each call runs on `threads` cores.
    """

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL, *, threads: int = 1) -> None:
        self.pack = load_pack(model, TASK)
        self.labels = self.pack.labels
        kind = str(self.pack.input.get("kind"))
        if kind not in PREPARATIONS:
            raise PackError(
                f"The pack {model} takes input of kind {kind}, "
                f"and this version prepares {', '.join(PREPARATIONS)}."
            )
        self._prepare = PREPARATIONS[kind]
        self._session = Session(self.pack, threads=threads)

    def probabilities(self, bgr: np.ndarray) -> np.ndarray:
        """Return the probability of each of `labels`, for an upright BGR picture of any size."""
        _check_picture(bgr)
        return self._session.run(self._prepare(bgr, self.pack.input)[np.newaxis])[0][0]

    def classify(self, bgr: np.ndarray) -> ViewLabel:
        """Return the likeliest label, with its probability as the confidence."""
        probabilities = self.probabilities(bgr)
        best = int(probabilities.argmax())
        return ViewLabel(self.labels[best], float(probabilities[best]))


def _check_picture(bgr: object) -> None:
    wanted = "A picture must be a BGR uint8 array of shape (height, width, 3)"
    if not isinstance(bgr, np.ndarray):
        raise ArgumentError(f"{wanted}, not {type(bgr).__name__}.")
    if bgr.dtype != np.uint8 or bgr.shape[2:] != (3,) or not bgr.size:
        raise ArgumentError(f"{wanted}, not {bgr.dtype} of shape {bgr.shape}.")
