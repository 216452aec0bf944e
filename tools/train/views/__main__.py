"""Train a view pack on FRAMES/train/LABEL/*.jpg, and judge it on FRAMES/test if that exists."""

import argparse
import math
import sys
from pathlib import Path

from edgesport.errors import ArgumentError, EdgesportError, OutputError, OutputExistsError
from edgesport.models.pack import MANIFEST
from tools.train.views.frames import find_labels, read_frames, read_unlabelled
from tools.train.views.job import Job
from tools.train.views.methods import DEFAULT_METHOD, DISTILLED, METHODS, train_pack


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.train.views", description=__doc__)
    add = parser.add_argument
    add("frames", type=Path, metavar="FRAMES")
    add("-o", "--output", type=Path, required=True, metavar="PACK", help="the folder to write")
    add("--method", choices=METHODS, default=DEFAULT_METHOD, metavar="NAME", help="%(choices)s")
    add("--unlabelled", type=Path, nargs="+", default=[], metavar="FILE", help="videos or images")
    add("--effort", type=float, default=1.0, help="scales a network's training steps (default 1)")
    add("--about", default="", metavar="TEXT", help="the data's origin and terms, kept in the pack")
    add("--force", action="store_true", help="replace a pack that is already there")
    return parser.parse_args(arguments)


def run(options: argparse.Namespace) -> None:
    """Find every fault of the input before the training, which is long."""
    if not 0 < options.effort < math.inf:
        raise ArgumentError(f"--effort must be above 0, not {options.effort}.")
    if options.unlabelled and options.method != DISTILLED:
        raise ArgumentError(f"Only the method {DISTILLED} learns from --unlabelled.")
    if (options.output / MANIFEST).exists() and not options.force:
        raise OutputExistsError(
            f"{options.output} already holds a pack. Use --force to replace it."
        )
    train_folder, test_folder = options.frames / "train", options.frames / "test"
    labels = find_labels(train_folder)
    job = Job(
        read_frames(train_folder, labels), read_unlabelled(options.unlabelled), options.effort
    )
    test = read_frames(test_folder, labels) if test_folder.exists() else None
    try:
        options.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{options.output} cannot be made: {error.strerror}.") from error
    pack = train_pack(options.output, options.method, job, test, options.about)
    for precision, result in pack.results.items():
        recalls = ", ".join(f"{label} {r:.1f}%" for label, r in result["recall_by_label"].items())
        print(f"{precision}: {result['accuracy']:.1f}% of the test frames right; recall: {recalls}")
    print(f"Wrote {pack.folder}")


def main(arguments: list[str] | None = None) -> None:
    try:
        run(parse(arguments))
    except EdgesportError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
