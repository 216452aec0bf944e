"""Choose the frames that give the most of a recording for the least decoding."""

import numpy as np

from edgesport.media.recording import Recording


def sample_frames(recording: Recording, shortest_gap: float, longest_gap: float) -> np.ndarray:
    """Return frame numbers: keyframes, thinned where they crowd and filled in where they are few.

    The gaps are in seconds. The first frame is always among them.
    """
    times = recording.times
    samples = [0]
    for key in [*recording.keyframes.tolist(), len(times)]:
        last, time = times[samples[-1]], recording.time_of(key)
        if time - last > longest_gap:
            parts = int(np.ceil((time - last) / longest_gap))
            between = np.searchsorted(times, np.linspace(last, time, parts + 1)[1:-1])
            samples += between[between < key].tolist()
        if key < len(times) and time - times[samples[-1]] >= shortest_gap:
            samples.append(key)
    return np.unique(samples)
