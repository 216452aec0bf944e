"""Tell which view a single picture shows."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from edgesport.errors import ArgumentError, PackError
from edgesport.kernels import check_bgr, lbp_histogram, ltrp_histogram
from edgesport.models.pack import load_pack
from edgesport.models.session import Session
from edgesport.results import ViewLabel
from edgesport.shots import field
from edgesport.shots.view_inputs import grey, pixels

TASK = "views"
DEFAULT_MODEL = "views"

# By a pack's `input["kind"]`. Each takes the picture and that `input`, and returns one sample.
PREPARATIONS: dict[str, Callable[[np.ndarray, Mapping[str, Any]], np.ndarray]] = {
    "pixels": pixels,
    "lbp": lambda bgr, spec: lbp_histogram(grey(bgr, spec)),
    "ltrp": lambda bgr, spec: ltrp_histogram(grey(bgr, spec)),
    field.KIND: field.field_features,
}


class ViewClassifier:
    """Labels pictures with a view pack: a built-in one by name, or a folder.

    `shirts` are the teams' colours, for `field-svm`. Several threads may use one classifier at
    once; each call runs on `threads` cores.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        shirts: field.Shirts | None = None,
        threads: int = 1,
    ) -> None:
        self.pack = load_pack(model, TASK)
        self.labels = self.pack.labels
        kind = str(self.pack.input.get("kind"))
        if kind not in PREPARATIONS:
            raise PackError(
                f"The pack {model} takes input of kind {kind}, "
                f"and this version prepares {', '.join(PREPARATIONS)}."
            )
        self.reads_colours = kind == field.KIND
        if shirts is not None and not self.reads_colours:
            raise ArgumentError(f"Shirt colours are for field-svm; {model} does not use them.")
        self._shirts = None if shirts is None else field.parse_shirts(shirts)
        self._colours: field.Colours | None = None
        self._prepare = self._field_features if self.reads_colours else PREPARATIONS[kind]
        self._session = Session(self.pack, threads=threads)
        self._check_fit()

    def learn_colours(self, pictures: Iterable[np.ndarray]) -> None:
        """Take the field's and shirts' colours from across a video, rather than from each picture.

        It matters only to a model that `reads_colours`.
        """
        self._colours = field.learn_colours(map(check_bgr, pictures), self._shirts)

    def probabilities(self, bgr: np.ndarray) -> np.ndarray:
        """Return the probability of each of `labels`, for an upright BGR picture of any size."""
        sample = self._prepare(check_bgr(bgr, "The picture"), self.pack.input)
        return self._session.run(sample[np.newaxis])[0][0]

    def classify(self, bgr: np.ndarray) -> ViewLabel:
        """Return the likeliest label, with its probability as the confidence."""
        probabilities = self.probabilities(bgr)
        best = int(probabilities.argmax())
        return ViewLabel(self.labels[best], float(probabilities[best]))

    def _field_features(self, bgr: np.ndarray, spec: Mapping[str, Any]) -> np.ndarray:
        colours = self._colours or field.learn_colours([bgr], self._shirts)
        return field.field_features(bgr, spec, colours)

    def _check_fit(self) -> None:
        """Try a blank picture, so that a pack at odds with its graph fails here, not mid-video."""
        mismatch = f"The pack {self.pack.folder} does not match its graph"
        try:
            shape = self.probabilities(np.zeros((1, 1, 3), np.uint8)).shape
        except Exception as error:  # OpenCV's and ONNX Runtime's errors share no narrower base.
            raise PackError(f"{mismatch}: check its input, {dict(self.pack.input)}.") from error
        if shape != (len(self.labels),):
            raise PackError(f"{mismatch}: it has {len(self.labels)} labels for an output {shape}.")
