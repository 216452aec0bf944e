"""Train the pack field-svm, or one that it is compared with, on FRAMES/train and views.csv."""

import argparse
import sys
from dataclasses import asdict, dataclass, replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from edgesport.errors import ArgumentError, EdgesportError, OutputError, OutputExistsError
from edgesport.models.pack import MANIFEST, Pack, write_pack
from edgesport.results import VIEWS
from edgesport.shots.field import FEATURES, KIND, field_features
from edgesport.shots.views import TASK
from tools.evaluate.field_svm import FieldModel, judge
from tools.field_frames import SourcedFrames, read_sourced
from tools.train.views.graphics import draw_overlay
from tools.train.views.job import SEED
from tools.train.views.scores import score

CLOSE_UP, OUT_OF_FIELD = VIEWS.index("close_up"), VIEWS.index("out_of_field")
PAIRS = list(combinations(range(OUT_OF_FIELD), 2))  # of the views in the field
GRASS, STRIPS = FEATURES.index("grass_ratio"), FEATURES.index("horizontal_strips")
PAPER_FEATURES = FEATURES[: STRIPS + 1]
FOLDS = 5
KERNEL_SCALE = 0.5  # gamma times the number of features, which are standardised
SHARPNESS = 1.5  # of the softmax on the margins
RATIO_THRESHOLDS = (0.01, 0.02, *np.arange(0.05, 1, 0.05).round(2).tolist())


@dataclass(frozen=True, slots=True)
class Settings:
    least_grass: float  # the ratio above which a frame is in the field
    least_shirt: float  # of the horizontal strips, above which any other frame is a close-up
    penalty: float  # the SVM's C
    first_feature: int = 0  # the SVM is given none before this


# The paper's SVM is not given the grass ratio. It names no C.
PAPER = [Settings(0.05, 0.07, penalty, GRASS + 1) for penalty in (0.1, 0.3)]
SEARCH = [Settings(*row) for row in product((0.01, 0.02, 0.05), (0.07, 0.15), (0.1, 0.3, 1.0))]

# A view's score is its worst margin against another: the winner of both its pairs has the best,
# and a three-way tie is settled too.
SVM_STEPS = """
    sums = Gemm(x, support, one)
    squares = Mul(sums, sums)
    cubes = Mul(squares, sums)
    margins = Gemm(cubes, duals, intercepts)
    contests = Einsum <equation = "np,pvr->nvr"> (margins, sides)
    scores = ReduceMin <axes = [2], keepdims = 0> (contests)
    chances = Softmax(scores)
    inside = MatMul(chances, places)
    grass = Gather <axis = 1> (features, grass_index)
    shirt = Gather <axis = 1> (features, shirt_index)
    in_field = Greater(grass, least_grass)
    near = Greater(shirt, least_shirt)
    outside = Where(near, if_near, if_far)
    shares = Where(in_field, inside, outside)
"""
RATIO_STEPS = """
    above = Greater(features, thresholds)
    passed = Cast <to = 1> (above)
    shares = Gemm(passed, changes, lowest)
"""


def svm_graph(features: np.ndarray, targets: np.ndarray, settings: Settings) -> bytes:
    """Fit a cubic SVM to each pair of views in the field (eq. 5), and add both rules (eq. 6)."""
    from sklearn.svm import SVC

    from tools.train.views.classical import feature_graph, standardise

    in_field = features[:, GRASS] > settings.least_grass
    taught = in_field & (targets != OUT_OF_FIELD)
    rows, views = features[taught], targets[taught]
    if missing := [VIEWS[view] for view in range(OUT_OF_FIELD) if view not in views]:
        raise ArgumentError(f"Too few training frames of {', '.join(missing)} show the field.")
    scaled = standardise(rows).astype(float)
    scaled[:, : settings.first_feature] = 0
    gamma = KERNEL_SCALE / (rows.shape[1] - settings.first_feature)
    duals, intercepts = np.zeros((len(rows), len(PAIRS))), np.zeros(len(PAIRS))
    sides = np.zeros((len(PAIRS), OUT_OF_FIELD, OUT_OF_FIELD - 1))
    for index, (first, second) in enumerate(PAIRS):
        own = np.flatnonzero(np.isin(views, (first, second)))
        machine = SVC(C=settings.penalty, kernel="poly", degree=3, gamma=gamma, coef0=1)
        machine.set_params(class_weight="balanced").fit(scaled[own], views[own] == first)
        duals[own[machine.support_], index] = machine.dual_coef_[0]
        intercepts[index] = machine.intercept_[0]
        sides[index, first, second - 1], sides[index, second, first] = SHARPNESS, -SHARPNESS
    support, near = duals.any(1), features[:, STRIPS] > settings.least_shirt
    return feature_graph(
        SVM_STEPS,
        rows,
        support=gamma * scaled[support].T,
        one=np.ones(1),
        duals=duals[support],
        intercepts=intercepts,
        sides=sides,
        places=np.eye(OUT_OF_FIELD, len(VIEWS)),
        grass_index=np.array([GRASS], np.int64),
        shirt_index=np.array([STRIPS], np.int64),
        least_grass=np.array([settings.least_grass]),
        least_shirt=np.array([settings.least_shirt]),
        if_near=_rule_shares(CLOSE_UP, targets[~in_field & near]),
        if_far=_rule_shares(OUT_OF_FIELD, targets[~in_field & ~near]),
    )


def _rule_shares(view: int, targets: np.ndarray) -> np.ndarray:
    """Return a rule's output: its view, tempered by the views of the frames that it caught."""
    counts = np.bincount(targets, minlength=len(VIEWS)).astype(float)
    counts[view] = max(counts[view], np.delete(counts, view).max() + 1)
    return counts / counts.sum()


def readings(frames: SourcedFrames, spec: dict[str, Any]) -> np.ndarray:
    """Return each frame's features three times: in its video, alone, and under drawn captions."""
    random = np.random.default_rng(SEED)

    def caption(picture: np.ndarray) -> np.ndarray:
        layer = draw_overlay(random, picture.shape[1], picture.shape[0])
        opacity = layer[..., 3:] / np.float32(255)
        return (picture * (1 - opacity) + layer[..., :3] * opacity).astype(np.uint8)

    alone = [field_features(picture, spec) for picture in frames.pictures]
    captioned = replace(frames, pictures=list(map(caption, frames.pictures)))
    return np.stack([frames.features(spec), np.array(alone), captioned.features(spec)])


def _fit_readings(features: np.ndarray, targets: np.ndarray, settings: Settings) -> bytes:
    return svm_graph(np.concatenate(features), np.tile(targets, len(features)), settings)


def cross_validate(
    frames: SourcedFrames, features: np.ndarray, settings: Settings
) -> dict[str, Any]:
    """Score frames, as read in their videos, with a graph fitted to other sources' `readings`."""
    from sklearn.model_selection import GroupKFold

    from edgesport.models.runtime import onnxruntime

    if len(set(frames.sources)) < FOLDS:
        raise ArgumentError(f"The training frames must come from at least {FOLDS} sources.")
    answers = np.empty_like(frames.targets)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for fitted, held in GroupKFold(FOLDS).split(answers, groups=frames.sources):
        graph = _fit_readings(features[:, fitted], frames.targets[fitted], settings)
        session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        for index in held:
            answers[index] = session.run(None, {"features": features[0, [index]]})[0].argmax()
    judged = _judged(frames)
    return score(VIEWS, frames.targets[judged], answers[judged])


def _judged(frames: SourcedFrames) -> np.ndarray:
    """Return the frames that choose settings: no press photos, and few of any one video."""
    sampled = np.concatenate(list(frames.samples().values()))
    return sampled[~frames.photos[sampled] | frames.photos.all()]


def fit_svm(
    frames: SourcedFrames, features: np.ndarray, choices: list[Settings]
) -> tuple[bytes, dict[str, Any]]:
    """Return the graph with the settings whose F1 is best in cross-validation, and its recipe."""
    scores = {settings: cross_validate(frames, features, settings) for settings in choices}
    best = max(scores, key=lambda settings: scores[settings]["f1"])
    recipe = {**asdict(best), "cross_validation": scores[best]}
    return _fit_readings(features, frames.targets, best), recipe


def fit_ratio(frames: SourcedFrames, features: np.ndarray) -> tuple[bytes, dict[str, Any]]:
    """Return a graph for which more grass is a wider view, with the thresholds of best F1."""
    from tools.train.views.classical import feature_graph

    judged = _judged(frames)
    ratios, targets = features[0, judged], frames.targets[judged]

    def answers(thresholds: tuple[float, ...]) -> np.ndarray:
        return OUT_OF_FIELD - (ratios > thresholds).sum(1)

    best = max(
        combinations(RATIO_THRESHOLDS, OUT_OF_FIELD),
        key=lambda thresholds: score(VIEWS, targets, answers(thresholds))["f1"],
    )
    views = range(OUT_OF_FIELD, -1, -1)
    bands = np.array([_rule_shares(v, targets[answers(best) == v]) for v in views])
    graph = feature_graph(
        RATIO_STEPS,
        ratios,
        thresholds=np.array(best),
        changes=np.diff(bands, axis=0),
        lowest=bands[0],
    )
    return graph, {"thresholds": best}


# Each method's features, and the way from their `readings` to a graph and its recipe.
METHODS = {
    "field-svm": (FEATURES, lambda frames, values: fit_svm(frames, values, SEARCH)),
    "field-paper": (PAPER_FEATURES, lambda frames, values: fit_svm(frames, values, PAPER)),
    "grass-ratio": (FEATURES[: GRASS + 1], fit_ratio),
}


def train(folder: Path, output: Path, method: str, about: str) -> Pack:
    """Write a pack, with its scores on `folder/test` if there is one."""
    frames = read_sourced(folder, "train")
    test = read_sourced(folder, "test") if (folder / "test").exists() else None
    names, fit = METHODS[method]
    spec = {"kind": KIND, "features": names}
    graph, recipe = fit(frames, readings(frames, spec))
    counts = np.bincount(frames.targets, minlength=len(VIEWS)).tolist()
    training = {"method": method, "data": about, "frames": dict(zip(VIEWS, counts, strict=True))}

    def write(results: dict[str, Any]) -> Pack:
        return write_pack(
            output,
            name=output.resolve().name,
            task=TASK,
            labels=VIEWS,
            graphs={"float": graph},
            input=spec,
            training=training | {"recipe": recipe},
            results=results,
        )

    try:
        pack = write({})
        return write({"float": judge(FieldModel(output), test)}) if test else pack
    except OSError as error:
        raise OutputError(f"{output} cannot be written: {error.strerror}.") from error


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.train.field_svm", description=__doc__)
    add = parser.add_argument
    add("frames", type=Path, metavar="FRAMES")
    add("-o", "--output", type=Path, required=True, metavar="PACK", help="the folder to write")
    add("--method", choices=METHODS, default="field-svm", metavar="NAME", help="%(choices)s")
    add("--about", default="", metavar="TEXT", help="the data's origin and terms, kept in the pack")
    add("--force", action="store_true", help="replace a pack that is already there")
    options = parser.parse_args(arguments)
    try:
        if (options.output / MANIFEST).exists() and not options.force:
            raise OutputExistsError(
                f"{options.output} already holds a pack. Use --force to replace it."
            )
        pack = train(options.frames, options.output, options.method, options.about)
    except EdgesportError as error:
        sys.exit(str(error))
    print(f"Wrote {pack.folder}")


if __name__ == "__main__":
    main()
