"""Gaps between the samples of made-up video, under many encoders, as the survey measures them."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

import av
import numpy as np

from edgesport.media.recording import Recording
from edgesport.media.sampling import sample_frames
from edgesport.shots import survey
from edgesport.shots.boundaries import CUT, GRADUAL
from edgesport.shots.likeness import Look
from edgesport.shots.size_clues import SizeClues
from tools.train.cuts.camera import Frames
from tools.train.cuts.edits import Editor, Style, broadcast
from tools.train.cuts.footage import SIZE, Footage

RATE = 25  # frames a second
LENGTH = 1500  # frames a video
STYLE = Style(SIZE, (20, 450), cut_share=0.7, still_share=0.1, related_share=0.25, calm_share=0.85)
BLIND_SHARE = 0.2  # of videos whose gaps are also measured without packet sizes


def make_gaps(
    footage: Footage, videos: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a row for each gap, and whether it holds a boundary."""
    edit = Editor(footage, STYLE, rng).frames()
    gaps: list[tuple[np.ndarray, bool]] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edit.mp4")
        for _ in range(videos):
            pictures, labels = zip(*islice(edit, LENGTH), strict=True)
            frames, kinds = list(pictures), np.array(labels)
            broadcast(frames, kinds, rng)
            encode(frames, path, *draw_encoder(rng))
            gaps += _measure(Recording(path), frames, kinds, rng)
    rows, holds_cut = zip(*gaps, strict=True)
    return np.array(rows), np.array(holds_cut)


def boundary_frames(kinds: np.ndarray) -> np.ndarray:
    """Return the frame of each cut, and the middle frame of each transition."""
    edges = np.flatnonzero(np.diff(kinds == GRADUAL, prepend=False, append=False))
    return np.union1d(np.flatnonzero(kinds == CUT), edges.reshape(-1, 2).sum(axis=1) // 2)


def draw_encoder(rng: np.random.Generator) -> tuple[str, dict[str, str]]:
    """Return a codec and its options, as a broadcaster, a web site or a recorder might set them."""
    options = {"g": str(rng.choice([12, 25, 50, 50, 50, 75, 250]))}
    options["bf"] = str(rng.choice([0, 2, 3]))
    if rng.random() < 0.15:
        return "mpeg4", options | {"b": "300k", "sc_threshold": str(rng.choice([0, 10**9]))}
    options["preset"] = str(rng.choice(["ultrafast", "superfast", "veryfast", "veryfast"]))
    options["sc_threshold"] = str(rng.choice([0, 0, 40]))
    if rng.random() < 0.6:
        return "libx264", options | {"crf": str(rng.integers(18, 30))}
    rate = int(rng.integers(100_000, 400_000))
    buffer = int(rate * rng.choice([0.2, 1, 2]))
    return "libx264", options | {"b": str(rate), "maxrate": str(rate), "bufsize": str(buffer)}


def encode(frames: Iterable[np.ndarray], path: Path, codec: str, options: dict[str, str]) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, options | {"threads": "1"})
        assert isinstance(stream, av.VideoStream)
        for frame in frames:
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode(None))


def _measure(
    recording: Recording, frames: Frames, kinds: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, bool]]:
    clues, blind = SizeClues(recording), SizeClues(recording)
    blind.informative = False
    boundaries = boundary_frames(kinds)
    usual = sample_frames(recording, *survey.USUAL_GAPS)
    samplings = (
        survey.without_steady(usual, recording.times, clues),
        sample_frames(recording, *survey.THOROUGH_GAPS),
        sample_frames(recording, *survey.DENSE_GAPS),
    )
    for own in (clues, blind) if rng.random() < BLIND_SHARE else (clues,):
        for after, last in (gap for samples in samplings for gap in pairwise(samples)):
            holds_cut = bool(((after < boundaries) & (boundaries <= last)).any())
            # The edge of a transition is neither one thing nor the other.
            if holds_cut or GRADUAL not in kinds[after + 1 : last + 1]:
                earlier, later = Look.of(frames[after]), Look.of(frames[last])
                seconds, sizes = (last - after) / RATE, own.row(after, last)
                yield survey.gap_row(earlier, later, seconds, sizes), holds_cut
