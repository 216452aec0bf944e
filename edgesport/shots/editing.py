"""Tell edited footage from a single camera's."""

import numpy as np

from edgesport.media.recording import Recording
from edgesport.results import Span
from edgesport.shots.cuts import cuts_in
from edgesport.shots.survey import Survey, survey

WINDOWS, WINDOW_SECONDS = 8, 30.0  # spread over a long recording, and all that is looked at
ENOUGH_CUTS = 3  # in all the windows; a broadcast has about 25
SECONDS_A_CUT = 20.0  # a short clip needs one cut for each so many seconds, up to ENOUGH_CUTS
LEAST_CHANCE = 0.04  # of a cut, for which a gap between samples is decoded
SPARE_GAPS = 2  # decoded in a window, beyond the cuts still missing
MOST_TRIES = 8  # gaps decoded in vain, after which the changes are put down to a moving camera
MARGIN = 0.5  # seconds decoded on either side of a gap
BLANK = 8.0  # grey levels of spread, under which a picture shows nothing
SAME_SCENE = 0.85  # correlation between two pictures, from which only the light has changed


def is_edited(recording: Recording, threads: int) -> bool:
    """Return whether the recording cuts between shots, going by a few minutes of it at most."""
    missing = min(ENOUGH_CUTS, 1 + int(recording.duration / SECONDS_A_CUT))
    tries = MOST_TRIES
    for window in _windows(recording.duration):
        samples = survey(recording, None, threads=threads, span=window)
        if len(samples.times) < 2:
            continue
        chances = samples.cut_chance * _between_scenes(recording, samples)
        likeliest = np.argsort(-chances)[: missing + SPARE_GAPS]
        gaps = [
            Span(samples.times[gap] - MARGIN, samples.times[gap + 1] + MARGIN)
            for gap in likeliest[chances[likeliest] >= LEAST_CHANCE]
        ]
        found = len(cuts_in(recording, gaps, threads=threads)) if gaps else 0
        missing, tries = missing - found, tries - max(0, len(gaps) - found)
        if missing <= 0 or tries <= 0:
            break
    return missing <= 0


def _between_scenes(recording: Recording, samples: Survey) -> np.ndarray:
    """Return which gaps could be a change of camera.

    One camera's footage has boundaries too: at a title, a covered lens, a light switch, a new file.
    """
    greys = samples.pictures.mean(axis=3).reshape(len(samples.times), -1)
    spreads = greys.std(axis=1)
    patterns = (greys - greys.mean(axis=1, keepdims=True)) / np.maximum(spreads, 1)[:, None]
    shown = spreads >= BLANK
    files = np.searchsorted(recording.first_frames, samples.frames, "right")
    differ = (patterns[:-1] * patterns[1:]).mean(axis=1) < SAME_SCENE
    return shown[:-1] & shown[1:] & differ & (np.diff(files) == 0)


def _windows(duration: float) -> list[Span]:
    """Return the windows from the middle outwards, since the ends may be a still or a countdown."""
    count = int(np.clip(duration // WINDOW_SECONDS, 1, WINDOWS))
    reach = max(WINDOW_SECONDS, duration / count if count < WINDOWS else 0) / 2
    middles = (np.arange(count) + 0.5) * duration / count
    middles = middles[np.argsort(np.abs(middles - duration / 2), kind="stable")]
    return [Span(middle - reach, middle + reach) for middle in middles.tolist()]
