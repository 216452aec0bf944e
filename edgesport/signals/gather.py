"""Compute the signals that a scorer asks for, and no others."""

import numpy as np

from edgesport.media.recording import Recording
from edgesport.options import Region
from edgesport.progress import Progress
from edgesport.shots.survey import survey
from edgesport.shots.views import ViewClassifier
from edgesport.signals.activity import motion_signal
from edgesport.signals.edit import edit_signals
from edgesport.signals.grid import Signals
from edgesport.signals.loudness import LoudnessMeter


def gather_signals(
    recording: Recording,
    names: frozenset[str],
    *,
    region: Region | None = None,
    threads: int,
    progress: Progress | None = None,
) -> Signals:
    """Return `motion`, or the edit's `views`, `cuts` and `field`, or both; and `loudness`."""
    signals: dict[str, np.ndarray] = {}
    sound = LoudnessMeter(recording.duration)
    if "motion" in names:
        signals["motion"] = motion_signal(recording, sound, region, threads, progress)
    if names - {"motion", "loudness"}:
        # A crowd swells over seconds, so a little of each step tells enough.
        listener = None if signals else sound.listener(sampled=True)
        samples = survey(
            recording, ViewClassifier(), threads=threads, listener=listener, progress=progress
        )
        signals |= edit_signals(samples, recording.duration)
    return signals | {"loudness": sound.loudness()}
