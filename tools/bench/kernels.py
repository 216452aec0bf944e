"""Time each kernel beside its peers: python -m tools.bench.kernels [DATA] [--variant NAME]."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import cc3d
import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.feature import local_binary_pattern

from edgesport import kernels
from edgesport.kernels import BgrImage

SIZE = 1280, 720
FRAMES = 8
ROUNDS = 7
SHRINK_FACTOR = 5
GREEN_HSV = np.array([35, 40, 40]), np.array([85, 255, 255])

Call = Callable[[], object]
Contest = tuple[Call, dict[str, Call]]


class Row(TypedDict):
    """Milliseconds of CPU time on one thread. `speedup` is the fastest peer's time over ours."""

    kernel: str
    variant: str
    ms: float
    peer_ms: dict[str, float]
    speedup: float


def measure(data: Path | None = None) -> list[Row]:
    """Time the active variant on long views from the data folder, or else on a drawn pitch."""
    frames = _long_views(data) if data else [_drawn_pitch()]
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        timings = [{name: _race(*c) for name, c in _contests(frame).items()} for frame in frames]
    finally:
        cv2.setNumThreads(threads)
    return [_row(name, [timing[name] for timing in timings]) for name in timings[0]]


def _contests(frame: BgrImage) -> dict[str, Contest]:
    field = kernels.field_colour(frame)
    grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), np.uint8)
    small = kernels.shrink(grey, SHRINK_FACTOR, SHRINK_FACTOR)
    moved, small_moved = np.roll(frame, 3, axis=1), np.roll(small, 3, axis=1)
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    no_flow = np.empty(0, np.float32)
    return {
        "grass_ratio": (
            lambda: kernels.grass_ratio(frame, field),
            {"OpenCV HSV threshold and count": lambda: _count_green(frame)},
        ),
        "components, of what is not grass": _components(~kernels.grass_mask(frame, field)),
        "components, of noise": _components(np.random.default_rng(0).random(grey.shape) < 0.5),
        "lbp_histogram": (
            lambda: kernels.lbp_histogram(grey),
            {"scikit-image, codes only": lambda: local_binary_pattern(grey, 8, 1)},
        ),
        "ltrp_histogram": (
            lambda: kernels.ltrp_histogram(grey),
            {"lbp_histogram": lambda: kernels.lbp_histogram(grey)},
        ),
        "shrink": (
            lambda: kernels.shrink(grey, SHRINK_FACTOR, SHRINK_FACTOR),
            {"OpenCV": lambda: cv2.resize(grey, small.shape[::-1], interpolation=cv2.INTER_AREA)},
        ),
        "block_motion, of the shrunk picture": (
            lambda: kernels.block_motion(small, small_moved),
            {"OpenCV DIS flow, ultrafast": lambda: flow.calc(small, small_moved, no_flow)},
        ),
        "frame_change": (
            lambda: kernels.frame_change(frame, moved),
            {"OpenCV": lambda: cv2.norm(frame, moved, cv2.NORM_L1)},
        ),
        "colour_histogram": (
            lambda: kernels.colour_histogram(frame),
            {"OpenCV": lambda: cv2.calcHist([frame], [0, 1, 2], None, [8] * 3, [0, 256] * 3)},
        ),
    }


def _count_green(frame: BgrImage) -> int:
    return cv2.countNonZero(cv2.inRange(cv2.cvtColor(frame, cv2.COLOR_BGR2HSV), *GREEN_HSV))


def _components(mask: NDArray[np.bool_]) -> Contest:
    def with_cc3d() -> object:
        labels = cc3d.connected_components(mask, connectivity=8, binary_image=True)
        return cc3d.statistics(labels, no_slice_conversion=True)

    return lambda: kernels.components(mask), {
        "OpenCV": lambda: cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8),
        "cc3d": with_cc3d,
    }


def _race(ours: Call, peers: dict[str, Call]) -> tuple[float, dict[str, float]]:
    return _best_ms(ours), {name: _best_ms(call) for name, call in peers.items()}


def _best_ms(call: Call) -> float:
    def once() -> float:
        start = time.thread_time()
        call()
        return 1000 * (time.thread_time() - start)

    return min(once() for _ in range(ROUNDS))


def _row(kernel: str, timings: list[tuple[float, dict[str, float]]]) -> Row:
    ours = statistics.mean(ms for ms, _ in timings)
    peers = {name: statistics.mean(ms[name] for _, ms in timings) for name in timings[0][1]}
    return Row(
        kernel=kernel,
        variant=kernels.active_variant(),
        ms=round(ours, 4),
        peer_ms={name: round(ms, 4) for name, ms in peers.items()},
        speedup=round(min(peers.values()) / ours, 2),
    )


def _long_views(data: Path) -> list[BgrImage]:
    folder = data / "views" / "test" / "long"
    paths = sorted(folder.glob("*.jpg"))
    chosen = [cv2.imread(str(path)) for path in paths[:: max(1, len(paths) // FRAMES)][:FRAMES]]
    frames = [np.asarray(cv2.resize(i, SIZE), np.uint8) for i in chosen if i is not None]
    if not frames:
        raise SystemExit(f"{folder} holds no JPEG pictures.")
    return frames


def _drawn_pitch() -> BgrImage:
    """Draw a crowd above grainy grass, with lines and players."""
    width, height = SIZE
    random = np.random.default_rng(0)
    frame = random.normal((50, 140, 80), 4, (height, width, 3)).astype(np.uint8)
    crowd = random.integers(0, 256, (height // 24, width // 6, 3), np.uint8)
    frame[: height // 4] = cv2.resize(crowd, (width, height // 4))
    cv2.ellipse(frame, (width // 2, height * 5 // 8), (240, 80), 0, 0, 360, (235, 235, 235), 3)
    for x, y in random.integers((0, height // 4), SIZE, (22, 2)).tolist():
        cv2.ellipse(frame, (x, y), (8, 22), 0, 0, 360, (40, 40, 200), cv2.FILLED)
    return frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the data folder, for real frames")
    parser.add_argument("--variant", choices=kernels.variants(), default=kernels.active_variant())
    arguments = parser.parse_args()
    with kernels.use_variant(arguments.variant):
        print(json.dumps(measure(arguments.data), indent=2))


if __name__ == "__main__":
    main()
